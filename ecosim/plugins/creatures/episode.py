"""One creature whose motors are aimed from Python, a tick at a time."""

import numpy as np

from ecosim import Canvas
from ecosim.genetics import Episode
from ecosim.kernels import Array
from ecosim.plugins.creatures import terrain
from ecosim.plugins.creatures.batch import NO_PUSHES, CreatureBatch, TrialConditions
from ecosim.plugins.creatures.control import follow_actions
from ecosim.plugins.creatures.goal import GoalWeights, measures_of
from ecosim.plugins.creatures.senses import RAY_COLOUR, eye_of, sense
from ecosim.plugins.creatures.stepping import BROKEN, X, Y


class CreatureEpisode(Episode):
    """The creature has its limbs' given lengths. Its rewards add up to its fitness, and it ends early if it breaks."""

    def __init__(self, conditions: TrialConditions, goal: GoalWeights, rods: Array) -> None:
        self.inputs = tuple(conditions.sense_settings.names(conditions.anatomy))
        self.outputs = tuple(conditions.anatomy.curves)
        self.low, self.high = -np.ones(len(self.inputs)), np.ones(len(self.inputs))
        self._conditions, self._batch, self._tick = conditions, CreatureBatch(conditions, np.empty((1, 0)), rods), 0
        self._space, self._rig = self._batch.build(0)
        self._sensed = np.zeros(len(self.inputs))
        sense(self._rig, conditions.senses, rods, 0, self._sensed)
        # The fitness is linear in the progress, so scoring one unit of each column gives that column's weight.
        weights = goal.score(measures_of(np.eye(BROKEN), np.zeros((1, 2)), self._batch.sizes))
        self._arguments = self._rig, NO_PUSHES, conditions.step_settings, conditions.senses, rods, self._sensed, weights

    def observe(self) -> Array:
        return self._sensed

    def step(self, actions: Array) -> tuple[float, bool, bool]:
        reward = follow_actions(*self._arguments, self._tick, actions)
        self._tick += 1
        return reward, bool(self._rig.progress[BROKEN]), self._tick >= self._conditions.ticks

    def paint(self, canvas: Canvas) -> None:
        conditions, rods, pose, side = self._conditions, self._batch.rods, self._rig.pose, 4 * self._batch.sizes[0]
        x, y = self._rig.progress[[X, Y]]
        canvas.follow((x, y), side)
        canvas.rects((x - 4 * side, 0), (8 * side, 4 * side), terrain.COLOUR)
        canvas.rods(rods[1:-1, :2], rods[1:-1, 2:], terrain.RADIUS, terrain.COLOUR)
        canvas.ruler("x", " m")
        canvas.rods(pose[:, :2], pose[:, 2:], conditions.radii, [limb.colour for limb in conditions.anatomy.limbs])
        senses, eye = conditions.senses, eye_of(pose)
        for share, direction in zip(self._sensed[senses.rays :], senses.directions, strict=False):
            canvas.lines(eye, eye + share * senses.reach * direction, RAY_COLOUR)
