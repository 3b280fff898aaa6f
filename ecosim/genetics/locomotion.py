"""What birds and jointed creatures share: a periodic genome moves some limbs for a fixed number of ticks."""

import enum
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
import pydantic

import ecosim
from ecosim import (
    App,
    Body,
    Canvas,
    Card,
    Context,
    Query,
    SettingError,
    Settings,
    Vector,
    World,
    component,
    field,
    setting,
    shared,
)
from ecosim.genetics import curve_mutation
from ecosim.genetics.genomes import GenomeBatch
from ecosim.genetics.periodic import PeriodicGenome, Range
from ecosim.genetics.task_and_strategy import CompiledTask, Results
from ecosim.kernels import Array, kernel, unsigned

MAX_LIMBS = 1_000_000
GHOST = "#9fc4e824"

Systems = Sequence[ecosim.SystemFunction]
Period = Annotated[float, setting("A period", min=1e-3, max=1e6)]
Count = Annotated[int, setting("Points", min=1, max=1000)]


class CurveSettings(Settings):
    """The periodic genome, as a world file gives it."""

    periods: Annotated[tuple[Period, Period], setting("The shortest and the longest")]
    most_points: Annotated[int, setting("In one curve", min=2, max=1000)] = 10
    start_periods: Annotated[tuple[Period, Period], setting("A founder's")]
    start_points: Annotated[tuple[Count, Count], setting("The fewest and the most in a founder's curve")] = (2, 10)
    start_in_step: Annotated[bool, setting("Whether all of a founder's curves have one period")] = False
    changes: Annotated[float, setting("The mutation reshape: the mean number in a child", min=1, max=100)] = 2.0

    @pydantic.model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if not self.periods[0] <= self.start_periods[0] <= self.start_periods[1] <= self.periods[1]:
            raise ValueError("periods and start_periods should be [least, most], and the second within the first")
        if not self.start_points[0] <= self.start_points[1] <= self.most_points:
            raise ValueError(f"start_points should be [least, most], and at most most_points, {self.most_points}")
        return self

    def kind(self, curves: dict[str, Range], traits: dict[str, Range], grain: float) -> PeriodicGenome:
        return PeriodicGenome(curves=curves, traits=traits, grain=grain, **self.model_dump(exclude={"changes"}))


class TrialState(enum.IntEnum):
    NEW = 0
    ELITE = 1
    BROKEN = 2


@component
class Trial:
    """How a genome's try is going."""

    genome: int = field(-1, "Its place in the generation")
    state: TrialState = field(TrialState.NEW, "An elite is an unchanged parent. A broken one scores worst")
    peak: float = field(0.0, "The greatest height so far", unit="tiles")


@component
class Limb:
    """A rod with round ends. The task writes where it is in each tick, and never reads that back."""

    position: Vector = field((0.0, 0.0), "The end that is nearer the body", unit="tiles")
    end: Vector = field((0.0, 0.0), "The other end", unit="tiles")
    radius: float = field(0.0, "Half its thickness", min=0, unit="tiles")
    genome: int = field(-1, "Its owner's place in the generation")
    part: int = field(0, "Which of its owner's limbs it is, counted from 0")


@kernel
def _rows_by_genome(genome: Array, state: Array, count: int) -> Array:
    """It gives -1 for one whose body is broken or gone."""
    rows = np.full(count, -1)
    for row in range(len(genome)):
        if 0 <= genome[row] < count and state[row] != TrialState.BROKEN.value:
            rows[genome[row]] = row
    return rows


class LocomotionTask(CompiledTask):
    """The ground is at y = 0, so heights are negative y. A pose has a row of x1, y1, x2, y2 for each limb."""

    transient = (*CompiledTask.transient, "radii", "colours", "held", "poses")

    kind: PeriodicGenome
    prefab: str
    limb_prefab: str
    # For the window: how much of the world is in view, along which axes it is ruled, and what the units are.
    view: float
    ruled = "y"
    length_unit = time_unit = ""

    # The ticks in a try, and those that have passed.
    ticks: int = shared(0)
    elapsed: int = shared(0)
    # The generation's `genes` within the limits of `kind`. After a fork they may have been bred for another body.
    held: Array = shared(np.empty((0, 0)))
    # Each genome's pose, which a subclass keeps up to date for `place_limbs`.
    poses: Array = shared(np.empty((0, 0, 4)))

    def __init__(self, kind: PeriodicGenome, ticks: int, tick: float, radii: Array, colours: Sequence[str]) -> None:
        """A try lasts `ticks`, each of which is `tick` long in the unit of the genome's periods."""
        super().__init__(kind)
        self.ticks, self.tick, self.radii, self.colours = ticks, tick, radii, colours
        self.genes = np.empty((0, 0))
        self.elapsed = self.elites = 0
        # The generation, fitness and genes of the champion as it stood after 1, 3, 7, 15... generations, and now.
        self.champions: list[tuple[int, float, Array]] = []
        self.champions_setup = ""

    def first_poses(self, genes: Array) -> tuple[Array, Array]:
        """Where each genome's body starts, and its pose."""
        raise NotImplementedError

    def ticks_within(self, leap: int) -> int:
        """By how many ticks the try goes on in a leap of this length."""
        return max(min(leap, self.ticks - self.elapsed), 1)

    def film(self, genes: Array) -> tuple[Array, Array]:
        """Where one genome's body is at each tick of a try, from 0, and its poses. It leaves the world alone."""
        raise NotImplementedError

    def measures(self, rows: Array, body: Any, trial: Any) -> dict[str, Array]:
        """What each genome did, given its row in the columns."""
        raise NotImplementedError

    def paint_ground(self, sketch: ecosim.Sketch, left: float, right: float) -> None:
        """Draw whatever lies on the flat ground. This and `paint_trimmings` are compiled."""

    def paint_trimmings(self, sketch: ecosim.Sketch, centre: Vector, pose: Array) -> None:
        """Draw whatever a champion has besides its limbs."""

    def bodies(self) -> Any:
        return self.world.columns_of(self.prefab, Body, Trial)

    def limbs(self) -> Any:
        return self.world.columns_of(self.limb_prefab, Limb)

    def hold(self, genes: Array) -> None:
        self.held = self.kind.held(genes).genes

    def resumed(self) -> None:
        self.hold(self.genes)

    def begin(self, brood: GenomeBatch, elites: int) -> None:
        self.hold(brood.genes)
        self.genes, self.elapsed, self.elites, self.over = self.held, 0, elites, False
        centres, self.poses = self.first_poses(self.genes)
        slots, poses = np.arange(len(centres)), self.poses.reshape(-1, 4)
        genome, part = np.divmod(np.arange(len(poses)), len(self.radii))
        self.despawn(self.bodies()[0].ids, "replaced")
        self.despawn(self.limbs().ids, "replaced")
        fields = {"trial.genome": slots, "trial.state": slots < elites, "trial.peak": -centres[:, 1]}
        self.spawn(self.prefab, len(slots), at=centres, fields=fields)
        fields = {"limb.end": poses[:, 2:], "limb.radius": self.radii[part], "limb.genome": genome, "limb.part": part}
        self.spawn(self.limb_prefab, len(poses), at=poses[:, :2], fields=fields)

    def latest(self) -> GenomeBatch:
        return GenomeBatch(self.held, np.full(len(self.held), self.kind.length))

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], None]:
        (body, trial), brood = self.bodies(), self.latest()
        rows = _rows_by_genome(trial.genome, trial.state, len(brood.genes))
        return brood, {"lost": rows < 0, **self.measures(rows, body, trial)}, None

    @staticmethod
    def by_genome(column: Array, rows: Array) -> Array:
        """A column in the genomes' order. What it gives for a lost one means nothing."""
        return column[rows] if len(column) else np.zeros((len(rows), *column.shape[1:]))

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        generation, fitness, genes = self.world.generations, float(results.fitness[index]), results.brood.genes[index]
        earlier, self.champions_setup = self.champions if self.champions_setup == self.setup() else [], self.setup()
        self.champions = [each for each in earlier if each[0].bit_length() < generation.bit_length()]
        self.champions.append((generation, fitness, genes.copy()))
        seen = {name: float(column[index]) for name, column in results.measures.items() if name != "lost"}
        return {**({} if results.measures["lost"][index] else seen), "dna": self.written(genes)}

    def describe_limb(self, world: World, entity: int, card: Card) -> None:
        body, trial = self.bodies()
        card.links("belongs to", body.ids[trial.genome == world.get(entity, Limb).genome])

    def paint_limbs(self, world: World, entity: int, canvas: Canvas) -> None:
        """The selected one would be a ghost among many."""
        limb = self.limbs()
        own = limb.genome == world.get(entity, Trial).genome
        canvas.rods(limb.position[own], limb.end[own], limb.radius[own], "#ffffffb0")

    def forget(self) -> None:
        self.champions = []

    def written(self, genes: Array) -> list[Any]:
        return self.kind.written(self.kind.held_alone(genes))

    def read(self, written: list[Any]) -> Array:
        return self.kind.read(written)

    @staticmethod
    def breeds_without(app: App, mutation: str) -> bool:
        """A population of one is taken to be a champion on trial, which is not bred at all."""
        return app.world.generation_size > 1 and mutation not in app.offers.chosen("mutation")

    def install(
        self, app: App, curves: CurveSettings, radius: float, most: int, rules: Systems = (), posing: Systems = ()
    ) -> None:
        """Add this task and its prefabs to a world, in which a generation may have `most` genomes.

        The `rules` move the bodies on from `elapsed`. Once that has been counted up, `posing` writes the `poses`.
        """
        app.require("evolve")
        app.without_dials("curves.start_*", "curves.most_points")
        if "reshape" not in app.settings["evolve"]["mutation"]:
            app.without_dials("curves.changes")
        if app.world.generation_size > (most := min(most, MAX_LIMBS // len(self.radii))):
            raise SettingError("evolve.population", f"found {app.world.generation_size:,}, but the limit is {most:,}")
        app.add_prefab(self.prefab, genome={}, body={"radius": radius}, look={"colour": GHOST})
        app.add_prefab(self.limb_prefab, look={"colour": GHOST})
        app.add_component(Trial, to=self.prefab)
        app.add_component(Limb, to=self.limb_prefab)
        app.add_colouring("state", Trial, "state", colours=("#9fc4e850", "#ffde65", "#ef2f32"))
        app.add_inspector(self.describe_limb, Limb)
        app.add_highlight(self.paint_limbs, Trial)
        app.length_unit = self.length_unit.strip() or "units"
        app.add_system(self, phase="move", reseed=False)
        for rule in (
            *rules,
            count_ticks.bind(trials=ecosim.only(self.prefab)),
            *posing,
            place_limbs.only(self.limb_prefab),
        ):
            app.add_system(rule.bind(task=self), phase="move")
        app.offer("task", self.prefab, self)
        if curves.changes != CurveSettings.model_fields["changes"].default:
            warning = "curves.changes has no effect, because no mutation is 'reshape'."
            app.add_warnings(lambda world: [warning] if self.breeds_without(app, "reshape") else [])
        app.offer("mutation", "reshape", partial(curve_mutation.reshape, changes=curves.changes))


@ecosim.system(leaps=True, on_demand=True)
def place_limbs(limb: Limb, task: LocomotionTask) -> None:
    genome, part, poses = unsigned(limb.genome), unsigned(limb.part), task.poses
    if genome < unsigned(poses.shape[0]) and part < unsigned(poses.shape[1]):
        x1, y1, x2, y2 = poses[genome, part, 0], poses[genome, part, 1], poses[genome, part, 2], poses[genome, part, 3]
        limb.position, limb.end = Vector(x1, y1), Vector(x2, y2)


@ecosim.system(leaps=True)
def count_ticks(trials: Query[Trial], ctx: Context, task: LocomotionTask) -> None:
    ticks = task.ticks_within(ctx.leap)
    ctx.leapt(ticks, ticks * len(trials))
    task.elapsed += ticks
    task.end_tick(is_over=task.elapsed >= task.ticks)
