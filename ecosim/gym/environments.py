"""The Gymnasium environments: their spaces and seeds, the errors for a bad action, and the size of a picture."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from ecosim.common.errors import InputError, suggest
from ecosim.files.mods.discovery import Mod, listed_mods
from ecosim.genetics import Episode
from ecosim.gym.episode_scene import EpisodeScene
from ecosim.gym.forager import ForagerEpisode
from ecosim.kernels import Array
from ecosim.run.loading import load
from ecosim.run.simulation import Simulation

PICTURE_SIZE = 640, 480
RENDER_MODES = ["rgb_array"]
SEEDS = 10**9


class EpisodeEnv(gymnasium.Env[Array, Array]):
    """This environment plays one `Episode` after another. A subclass says how one begins."""

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 30}  # noqa: RUF012 (Gymnasium declares it so)

    simulation: Simulation
    """The world in which the present episode takes place."""
    inputs: tuple[str, ...]
    """The name of each number of an observation."""
    outputs: tuple[str, ...]
    """The name of each number of an action."""

    def __init__(
        self,
        world: str | Path,
        overrides: Mapping[str, Any] | None = None,
        mods: Iterable[Mod] = (),
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode: found {render_mode!r}; {suggest(str(render_mode), RENDER_MODES)}")
        self.render_mode = render_mode
        self._world, self._overrides, self._mods = world, dict(overrides or {}), listed_mods(mods)
        # The spaces must be known before the first `reset`.
        self._episode = episode = self._first_episode()
        self._is_running = False
        self._picture: Any = None
        self.inputs, self.outputs = episode.inputs, episode.outputs
        self.observation_space = gymnasium.spaces.Box(episode.low, episode.high, dtype=np.float64)
        self.action_space = gymnasium.spaces.Box(-1, 1, (len(episode.outputs),), np.float32)

    def _load(self, seed: int) -> None:
        self.simulation = load(self._world, seed=seed, overrides=self._overrides, mods=self._mods)

    def _first_episode(self) -> Episode:
        raise NotImplementedError

    def _next_episode(self) -> Episode:
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._episode, self._is_running = self._next_episode(), True
        return self._episode.observe().copy(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        actions = self._checked(action)
        if not self._is_running:
            raise gymnasium.error.ResetNeeded("no episode is under way, so call reset before step")
        reward, terminated, truncated = self._episode.step(actions)
        self._is_running = not (terminated or truncated)
        return self._episode.observe().copy(), reward, terminated, truncated, {}

    def _checked(self, action: Any) -> Array:
        """The action as a new array, with each number held from -1 to 1. For so few, Python is quicker than NumPy."""
        try:
            given = np.asarray(action)
        except ValueError:
            given = np.array(None)
        if given.shape != (len(self.outputs),) or given.dtype.kind not in "biuf":
            found = f"the shape {given.shape}" if given.dtype.kind in "biuf" else reprlib.repr(action)
            wanted = f"a number for each of {', '.join(self.outputs)}: the shape ({len(self.outputs)},)"
            raise InputError(f"action: found {found}, but it should have {wanted}")
        numbers = given.tolist()
        for name, number in zip(self.outputs, numbers, strict=True):
            if not math.isfinite(number):
                raise InputError(f"action: '{name}' is {number}, but it should be a number from -1 to 1")
        return np.array([1.0 if number > 1 else -1.0 if number < -1 else number for number in numbers], float)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from ecosim.view.arena_picture import ArenaPicture

        if self._picture is None or self._picture.source.episode is not self._episode:
            self._picture = ArenaPicture(EpisodeScene(self.simulation, self._episode), PICTURE_SIZE)
        return self._picture.pixels()


class TaskEnv(EpisodeEnv):
    """In this environment a policy steers one body of a generational world's task, such as a robot or a walker."""

    def _first_episode(self) -> Episode:
        self._load(seed=self._overrides.get("seed", 0))
        if not (tasks := self.simulation.app.offers.of("task")):
            raise InputError(f"{self._world}: it has no task, such as [robots] or [creatures], whose body to steer")
        (self._task,) = tasks.values()
        try:
            return self._task.episode(np.random.default_rng(0))
        except InputError as error:
            raise InputError(f"{self._world}: {error}") from None

    def _next_episode(self) -> Episode:
        return self._task.episode(self.np_random)


class ForagerEnv(EpisodeEnv):
    """In this environment a policy takes the place of one organism's brain, in an ecosystem that has `[brains]`.

    The organism is a founder of the prefab `species`, or else of the first that has brains.
    """

    def __init__(
        self,
        world: str | Path,
        overrides: Mapping[str, Any] | None = None,
        mods: Iterable[Mod] = (),
        render_mode: str | None = None,
        species: str | None = None,
    ) -> None:
        self._species = species
        super().__init__(world, overrides, mods, render_mode)

    @property
    def forager(self) -> int:
        """The id of the organism that is steered."""
        assert isinstance(self._episode, ForagerEpisode)
        return self._episode.entity

    def _first_episode(self) -> Episode:
        self._load(seed=0)
        return ForagerEpisode(self.simulation, self._species)

    def _next_episode(self) -> Episode:
        self._load(seed=int(self.np_random.integers(SEEDS)))
        return ForagerEpisode(self.simulation, self._species)
