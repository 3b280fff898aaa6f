"""Gymnasium environments, in which a policy steers a robot, a walker, or one forager in a living ecosystem.

Importing this package registers them, as `gymnasium.make("ecosim.gym:ecosim/Robot-v0")` does.
"""

from ecosim.common.shell_quoting import how_to_install

try:
    import gymnasium
except ImportError as error:
    raise ImportError(f"ecosim.gym needs Gymnasium, which is not installed; {how_to_install('gym')}") from error

from ecosim.gym.environments import ForagerEnv, TaskEnv

__all__ = ["ForagerEnv", "TaskEnv"]

gymnasium.register("ecosim/Robot-v0", "ecosim.gym:TaskEnv", kwargs={"world": "robots"})
gymnasium.register("ecosim/Walker-v0", "ecosim.gym:TaskEnv", kwargs={"world": "hikers"})
gymnasium.register("ecosim/Forager-v0", "ecosim.gym:ForagerEnv", kwargs={"world": "brains"})
