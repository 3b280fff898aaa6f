"""The creatures task: each generation's ground, the behaviour space, and the `Push` that a mod can give a limb.

It keeps a generation's entities in step with the physics behind them.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import ecosim
from ecosim.genetics import BehaviourSpace, GenomeBatch, Limb, LocomotionTask, Trial, TrialState
from ecosim.kernels import Array, uniform
from ecosim.plugins.creatures import terrain
from ecosim.plugins.creatures.batch import NO_PUSHES, CreatureBatch, TrialConditions
from ecosim.plugins.creatures.episode import CreatureEpisode
from ecosim.plugins.creatures.goal import GoalWeights, measures_of
from ecosim.plugins.creatures.senses import RAY_COLOUR, eye_of
from ecosim.plugins.creatures.stepping import BROKEN, PEAK, X, Y

# Handing a creature to a thread takes about as long as this many steps of its physics.
STEPS_WORTH_A_THREAD = 30


@ecosim.component
class Push:
    """A push is a force on the middle of a creature's limb, which a mod may set. It lasts until it is changed."""

    force: ecosim.Vector = ecosim.field((0.0, 0.0), "The force in newtons, with y downwards", unit="N")


class Creatures(LocomotionTask):
    """This task tries a jointed creature for each genome.

    Joints and contacts keep state that pymunk does not show, so a resumed run simulates its generation again.
    """

    prefab, limb_prefab = "creature", "limb"
    fitness = "goal"
    ruled_axes, length_unit, time_unit = "xy", " m", " s"
    transient = (*LocomotionTask.transient, "conditions", "batch", "threads", "goal", "rods", "rays", "reach")

    # The rods of this generation's ground.
    rods: Array = ecosim.shared(np.empty((0, 4)))
    # The directions of the rays that are drawn, and their greatest length.
    rays: Array = ecosim.shared(np.empty((0, 2)))
    reach: float = ecosim.shared(0.0)

    def __init__(self, conditions: TrialConditions, goal: GoalWeights, world: ecosim.World, settings: str) -> None:
        colours = [limb.colour for limb in conditions.anatomy.limbs]
        super().__init__(conditions.spec, conditions.ticks, world.dt, conditions.radii, colours)
        self.conditions, self.goal, self.settings = conditions, goal, settings
        self.is_noisy = conditions.ground.fresh and conditions.ground.bumps > 0
        self.behaviour = BehaviourSpace(("tilt", "effort"), (0.0, 0.0), (180.0, conditions.most_effort or 1.0))
        self.pattern = conditions.ground.pattern
        self.rods = conditions.ground.rods(self.pattern)
        self.view = 3 * float(CreatureBatch(conditions, self.kind.limits[1:], self.rods).sizes[0])
        if conditions.brain:
            self.rays, self.reach = conditions.senses.directions, conditions.senses.reach
        self.batch: CreatureBatch | None = None
        self.threads = ThreadPoolExecutor(world.threads)
        # The ticks of this generation in which mods changed the pushes, and the force on every limb from then on.
        self.pushes: list[tuple[int, Array]] = []

    def begin(self, genomes: GenomeBatch, elites: int) -> None:
        """Fresh ground depends only on the seed and the generation's number, so every strategy meets the same."""
        ground, world = self.conditions.ground, self.world
        self.pattern = ground.pattern_for(uniform(world.lasting_key("ground"), world.generations, 0))
        self.rods = ground.rods(self.pattern)
        super().begin(genomes, elites)

    def resumed(self) -> None:
        super().resumed()
        ground = self.conditions.ground
        self.rods = ground.rods(int(self.pattern) if ground.fresh else ground.pattern)

    def first_poses(self, genes: Array) -> tuple[Array, Array]:
        self.batch, self.pushes = CreatureBatch(self.conditions, genes, self.rods), []
        return self.batch.starts, self.batch.poses

    def process(self, dt: float) -> None:
        """This runs in Python, which makes each creature's pymunk space and shares the creatures between threads."""
        (body, trial), ticks = self.bodies(), self.ticks_within(self.world.leap)
        batch = self.batch = self.batch or self._rebuild_batch()
        self._note_pushes()
        self._run(batch, self.elapsed, self.elapsed + ticks, self.pushes[-1][1] if self.pushes else None)
        rows = np.flatnonzero((trial.genome >= 0) & (trial.genome < len(batch.genes)))
        progress = batch.progress[trial.genome[rows]]
        body.position[rows], trial.peak[rows] = progress[:, [X, Y]], progress[:, PEAK]
        trial.state[rows[progress[:, BROKEN] > 0]] = TrialState.BROKEN
        self.poses = batch.poses

    def _note_pushes(self) -> None:
        limb, push = self.world.columns_of(self.limb_prefab, Limb, Push)
        if self.pushes or push.force.any():
            forces = np.zeros((len(self.genes), len(self.radii), 2))
            own = (limb.genome >= 0) & (limb.genome < len(forces)) & (limb.part >= 0) & (limb.part < len(self.radii))
            forces[limb.genome[own], limb.part[own]] = push.force[own]
            if not self.pushes or not np.array_equal(forces, self.pushes[-1][1], equal_nan=True):
                self.pushes.append((self.elapsed, forces))

    def _rebuild_batch(self) -> CreatureBatch:
        """After a resume, simulate the generation again up to the present tick, with the same pushes."""
        batch = CreatureBatch(self.conditions, self.clamped, self.rods)
        firsts = [0, *(tick for tick, _ in self.pushes), self.elapsed]
        for first, stop, forces in zip(firsts, firsts[1:], [None, *(each for _, each in self.pushes)], strict=False):
            self._run(batch, first, stop, forces)
        return batch

    def _run(self, batch: CreatureBatch, first: int, stop: int, forces: Array | None) -> None:
        # A fork may have shortened the trial, or changed the body that the forces were for.
        stop, fits = min(stop, self.ticks), forces is not None and forces.shape == (*batch.poses.shape[:2], 2)

        def advance(creature: int) -> None:
            batch.advance(creature, first, stop, forces[creature] if forces is not None and fits else NO_PUSHES)

        if first < stop:
            use_threads = (
                self.world.threads > 1
                and (stop - first) * self.conditions.step_settings.substeps > STEPS_WORTH_A_THREAD
            )
            list((self.threads.map if use_threads else map)(advance, range(len(batch.genes))))

    def trajectory(self, genes: Array) -> tuple[Array, Array]:
        batch = CreatureBatch(self.conditions, genes[None], self.rods)
        centres, poses = [batch.starts[0]], [batch.poses[0].copy()]
        for tick in range(self.ticks):
            batch.advance(0, tick, tick + 1)
            centres.append(batch.progress[0, [X, Y]])
            poses.append(batch.poses[0].copy())
        return np.array(centres), np.array(poses)

    def measures(self, rows: Array, body: Any, trial: Any) -> dict[str, Array]:
        assert self.batch
        # A broken one's figures may not be finite, and would make a fitness function warn.
        progress = np.where(self.batch.progress[:, BROKEN, None], 0.0, self.batch.progress)
        measures = measures_of(progress, self.batch.starts, self.batch.sizes)
        return measures | {"behaviour": np.column_stack([measures["tilt"], measures["effort"]])}

    def episode(self, random: np.random.Generator) -> CreatureEpisode:
        ground = self.conditions.ground
        return CreatureEpisode(self.conditions, self.goal, ground.rods(ground.pattern_for(random.random())))

    def describe_brain(self, world: ecosim.World, entity: int, card: ecosim.Card) -> None:
        """Show a creature's network in the inspector."""
        batch = self.batch = self.batch or self._rebuild_batch()
        if self.conditions.brain and 0 <= (genome := world.get(entity, Trial).genome) < len(batch.genes):
            self.conditions.brain.describe(card, batch.genes[genome], batch.neurons[genome])

    def setup(self) -> str:
        return self.settings

    def paint_ground(self, sketch: ecosim.Sketch, left: float, right: float) -> None:
        for bump in self.rods[1:-1]:
            if bump[2] > left and bump[0] < right:
                sketch.rod((bump[0], bump[1]), (bump[2], bump[3]), terrain.RADIUS, terrain.COLOUR)

    def paint_details(self, sketch: ecosim.Sketch, centre: ecosim.Vector, pose: Array) -> None:
        x, y = eye_of(pose)
        for ray in self.rays:
            length = terrain.distance_to_ground(self.rods, x, y, ray[0], ray[1], self.reach)
            sketch.line((x, y), (x + length * ray[0], y + length * ray[1]), RAY_COLOUR)
