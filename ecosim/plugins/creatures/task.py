"""Creatures as a task: a generation's entities, and the physics behind them."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import ecosim
from ecosim.genetics import Limb, LocomotionTask, TrialState
from ecosim.kernels import Array
from ecosim.plugins.creatures import terrain
from ecosim.plugins.creatures.batch import NO_PUSHES, Conditions, CreatureBatch
from ecosim.plugins.creatures.stepping import BROKEN, EFFORT, PEAK, TILT, TURN, X, Y

# Handing a creature to a thread takes about as long as this many steps of its physics.
STEPS_WORTH_A_THREAD = 30
EARTH = "#24483f"


@ecosim.component
class Push:
    """A force on the middle of a limb, which a mod may set. It lasts until it is changed."""

    force: ecosim.Vector = ecosim.field((0.0, 0.0), "Newtons, with y downwards", unit="N")


class Creatures(LocomotionTask):
    """Joints and contacts keep state that pymunk does not show, so a resumed run tries its generation again."""

    prefab, limb_prefab = "creature", "limb"
    fitness = "goal"
    ruled, length_unit, time_unit = "xy", " m", " s"
    transient = (*LocomotionTask.transient, "conditions", "troupe", "threads", "bumps")

    # The rods of the ground, as they are drawn.
    bumps: Array = ecosim.shared(np.empty((0, 4)))

    def __init__(self, conditions: Conditions, world: ecosim.World, settings: str) -> None:
        colours = [limb.colour for limb in conditions.anatomy.limbs]
        super().__init__(conditions.kind, conditions.ticks, world.dt, conditions.radii, colours)
        self.conditions, self.settings = conditions, settings
        self.view = 3 * float(CreatureBatch(conditions, self.kind.limits[1:]).sizes[0])
        if conditions.ground.bumps:
            self.bumps = conditions.rods[1:-1] * (1, -1, 1, -1)
        self.troupe: CreatureBatch | None = None
        self.threads = ThreadPoolExecutor(world.threads)
        # The ticks of this generation in which mods changed the pushes, and the force on every limb from then on.
        self.pushes: list[tuple[int, Array]] = []

    def first_poses(self, genes: Array) -> tuple[Array, Array]:
        self.troupe, self.pushes = CreatureBatch(self.conditions, genes), []
        return self.troupe.starts, self.troupe.poses

    def process(self, dt: float) -> None:
        """It stays in Python, which makes each creature's pymunk space and shares the creatures between threads."""
        (body, trial), ticks = self.bodies(), self.ticks_within(self.world.leap)
        troupe = self.troupe = self.troupe or self._caught_up()
        self._note_pushes()
        self._run(troupe, self.elapsed, self.elapsed + ticks, self.pushes[-1][1] if self.pushes else None)
        rows = np.flatnonzero((trial.genome >= 0) & (trial.genome < len(troupe.genes)))
        progress = troupe.progress[trial.genome[rows]]
        body.position[rows], trial.peak[rows] = progress[:, [X, Y]], progress[:, PEAK]
        trial.state[rows[progress[:, BROKEN] > 0]] = TrialState.BROKEN
        self.poses = troupe.poses

    def _note_pushes(self) -> None:
        limb, push = self.world.columns_of(self.limb_prefab, Limb, Push)
        if self.pushes or push.force.any():
            forces = np.zeros((len(self.genes), len(self.radii), 2))
            own = (limb.genome >= 0) & (limb.genome < len(forces)) & (limb.part >= 0) & (limb.part < len(self.radii))
            forces[limb.genome[own], limb.part[own]] = push.force[own]
            if not self.pushes or not np.array_equal(forces, self.pushes[-1][1], equal_nan=True):
                self.pushes.append((self.elapsed, forces))

    def _caught_up(self) -> CreatureBatch:
        troupe = CreatureBatch(self.conditions, self.held)
        firsts = [0, *(tick for tick, _ in self.pushes), self.elapsed]
        for first, stop, forces in zip(firsts, firsts[1:], [None, *(each for _, each in self.pushes)], strict=False):
            self._run(troupe, first, stop, forces)
        return troupe

    def _run(self, troupe: CreatureBatch, first: int, stop: int, forces: Array | None) -> None:
        # A fork may have shortened the try, or changed the body that the forces were for.
        stop, fits = min(stop, self.ticks), forces is not None and forces.shape == (*troupe.poses.shape[:2], 2)

        def advance(who: int) -> None:
            troupe.advance(who, first, stop, forces[who] if forces is not None and fits else NO_PUSHES)

        if first < stop:
            shared = self.world.threads > 1 and (stop - first) * self.conditions.rules.substeps > STEPS_WORTH_A_THREAD
            list((self.threads.map if shared else map)(advance, range(len(troupe.genes))))

    def film(self, genes: Array) -> tuple[Array, Array]:
        troupe = CreatureBatch(self.conditions, genes[None])
        centres, poses = [troupe.starts[0]], [troupe.poses[0].copy()]
        for tick in range(self.ticks):
            troupe.advance(0, tick, tick + 1)
            centres.append(troupe.progress[0, [X, Y]])
            poses.append(troupe.poses[0].copy())
        return np.array(centres), np.array(poses)

    def measures(self, rows: Array, body: Any, trial: Any) -> dict[str, Array]:
        assert self.troupe
        # A broken one's figures may not be finite, and would make a fitness function warn.
        progress = np.where(self.troupe.progress[:, BROKEN, None], 0.0, self.troupe.progress)
        starts, distance = self.troupe.starts, progress[:, X] - self.troupe.starts[:, 0]
        return {
            "distance": distance,
            "body_lengths": distance / self.troupe.sizes,
            "height": starts[:, 1] - progress[:, Y],
            "peak": starts[:, 1] + progress[:, PEAK],
            "turn": progress[:, TURN],
            "tilt": progress[:, TILT],
            "effort": progress[:, EFFORT],
        }

    def setup(self) -> str:
        return self.settings

    def paint_ground(self, sketch: ecosim.Sketch, left: float, right: float) -> None:
        for bump in self.bumps:
            if bump[2] > left and bump[0] < right:
                sketch.rod((bump[0], bump[1]), (bump[2], bump[3]), terrain.RADIUS, EARTH)
