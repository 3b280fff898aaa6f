"""What birds and creatures share: the settings and defaults of their curves, the faint colour of the crowd, and the
limit on a generation's limbs.

In a locomotion task, such as birds or creatures, a genome moves some limbs for a fixed number of ticks. It is a set
of curves, or a brain.
"""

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
from ecosim.genetics.networks import NetworkGenome
from ecosim.genetics.periodic import PeriodicGenome, Range
from ecosim.genetics.population import Population
from ecosim.genetics.task_and_strategy import CompiledTask, Results
from ecosim.kernels import Array, kernel, unsigned

MAX_LIMBS = 1_000_000
FAINT_COLOUR = "#9fc4e824"

Systems = Sequence[ecosim.SystemFunction]
Period = Annotated[float, setting("A period", min=1e-3, max=1e6)]
Count = Annotated[int, setting("Points", min=1, max=1000)]


class CurveSettings(Settings):
    """These settings describe a periodic genome in a world file, as in `[birds.curves]`."""

    periods: Annotated[tuple[Period, Period], setting("The shortest and the longest period that a curve can have")]
    most_points: Annotated[int, setting("Maximum number of points in one curve", min=2, max=1000)] = 10
    start_periods: Annotated[
        tuple[Period, Period], setting("The shortest and the longest period of a founder's curves")
    ]
    start_points: Annotated[
        tuple[Count, Count], setting("The minimum and maximum number of points in a founder's curve")
    ] = (2, 10)
    start_in_step: Annotated[bool, setting("Whether all of a founder's curves have the same period")] = False
    changes: Annotated[
        float, setting("Average number of changes that the mutation 'reshape' makes to a child", min=1, max=100)
    ] = 2.0

    @pydantic.model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if not self.periods[0] <= self.start_periods[0] <= self.start_periods[1] <= self.periods[1]:
            raise ValueError("periods and start_periods should each be [minimum, maximum], with start_periods inside")
        if not self.start_points[0] <= self.start_points[1] <= self.most_points:
            raise ValueError(f"start_points should be [minimum, maximum], up to most_points: {self.most_points}")
        return self

    def genome_spec(self, curves: dict[str, Range], traits: dict[str, Range], steps_per_unit: float) -> PeriodicGenome:
        """Make the genome spec with these settings, given the range of each curve and each trait by name."""
        return PeriodicGenome(
            curves=curves, traits=traits, steps_per_unit=steps_per_unit, **self.model_dump(exclude={"changes"})
        )


class TrialState(enum.IntEnum):
    """The state of a trial. An `ELITE` is an unchanged parent, and a `BROKEN` body has stopped and scores worst."""

    NEW = 0
    ELITE = 1
    BROKEN = 2


@component
class Trial:
    """The progress of a bird or a creature through its trial, which is the time in which its genome is tried."""

    genome: int = field(-1, "The index of its genome in the generation")
    state: TrialState = field(TrialState.NEW, "An elite is an unchanged parent. A broken body scores worst")
    peak: float = field(0.0, "Its greatest height so far", unit="tiles")


@component
class Limb:
    """A limb is a rod with round ends. The task writes its position in each tick, so a mod cannot move it."""

    position: Vector = field((0.0, 0.0), "The end that is nearer the body", unit="tiles")
    end: Vector = field((0.0, 0.0), "The other end", unit="tiles")
    radius: float = field(0.0, "Half its thickness", min=0, unit="tiles")
    genome: int = field(-1, "The index of its owner's genome in the generation")
    part: int = field(0, "Which of its owner's limbs it is, counted from 0")


@kernel
def _rows_by_genome(genome: Array, state: Array, count: int) -> Array:
    """The row of each genome's body, or -1 if that is broken or gone."""
    rows = np.full(count, -1)
    for row in range(len(genome)):
        if 0 <= genome[row] < count and state[row] != TrialState.BROKEN.value:
            rows[genome[row]] = row
    return rows


class LocomotionTask(CompiledTask):
    """In a locomotion task, each genome moves the limbs of a body for a fixed number of ticks, its *trial*.

    A subclass sets `prefab`, `limb_prefab`, `fitness` and `view`, and defines `first_poses`, `trajectory` and
    `measures`. `ecosim/plugins/generational/birds.py` is an example.

    The ground is at y = 0, so heights are negative y. A *pose* is an array with a row of x1, y1, x2, y2 for each limb.
    A trial lasts `ticks`, each of which is `tick` long in the unit of the genome's periods. `radii` and `colours` have
    an item for each limb.
    """

    transient = (*CompiledTask.transient, "radii", "colours", "clamped", "poses")

    kind: PeriodicGenome | NetworkGenome
    population: Population
    prefab: str
    """The name of the bodies' prefab."""
    limb_prefab: str
    """The name of the limbs' prefab."""
    view: float
    """The side of the square that the camera shows."""
    # For the window: the axes that have a ruler, and the units that follow its numbers.
    ruled_axes = "y"
    length_unit = time_unit = ""

    # The ticks in a trial, and those that have passed.
    ticks: int = shared(0)
    elapsed: int = shared(0)
    # The generation's `genes` clamped to the genome spec. After a fork they may have been bred for another body.
    clamped: Array = shared(np.empty((0, 0)))
    # Each genome's pose, which a subclass keeps up to date for `place_limbs`.
    poses: Array = shared(np.empty((0, 0, 4)))

    def __init__(
        self, spec: PeriodicGenome | NetworkGenome, ticks: int, tick: float, radii: Array, colours: Sequence[str]
    ) -> None:
        super().__init__(spec)
        self.ticks, self.tick, self.radii, self.colours = ticks, tick, radii, colours
        self.genes = np.empty((0, 0))
        self.elapsed = self.elites = 0
        # The generation, fitness and genes of the champion as it stood after 1, 3, 7, 15... generations, and now.
        self.champions: list[tuple[int, float, Array]] = []
        self.champions_setup = ""

    def first_poses(self, genes: Array) -> tuple[Array, Array]:
        """Return the x and y at which each genome's body starts, and each one's pose."""
        raise NotImplementedError

    def ticks_within(self, leap: int) -> int:
        """The number of ticks by which the trial advances in a leap of this length."""
        return max(min(leap, self.ticks - self.elapsed), 1)

    def trajectory(self, genes: Array) -> tuple[Array, Array]:
        """Try one genome without changing the world. Return its body's position and its pose at each tick, from 0."""
        raise NotImplementedError

    def measures(self, rows: Array, body: Any, trial: Any) -> dict[str, Array]:
        """Return each measure by name, in the genomes' order. `rows` has each genome's row in `body` and `trial`."""
        raise NotImplementedError

    def paint_ground(self, sketch: ecosim.Sketch, left: float, right: float) -> None:
        """Draw whatever lies on the flat ground between these x coordinates. This method is compiled."""

    def paint_details(self, sketch: ecosim.Sketch, centre: Vector, pose: Array) -> None:
        """Draw whatever a champion has besides its limbs. This method is compiled."""

    def bodies(self) -> Any:
        """The `Body` and `Trial` columns of the generation's bodies."""
        return self.world.columns_of(self.prefab, Body, Trial)

    def limbs(self) -> Any:
        """The `Limb` columns of the generation's limbs."""
        return self.world.columns_of(self.limb_prefab, Limb)

    def clamp(self, genes: Array) -> Array:
        """Copy rows of genes into valid genomes. A brain that was bred for another network loses all its weights."""
        if isinstance(self.kind, PeriodicGenome):
            return self.kind.clamped(genes).genes
        return (
            np.array(genes, float) if genes.shape[1] == self.kind.length else np.zeros((len(genes), self.kind.length))
        )

    def set_genes(self, genes: Array) -> None:
        """Clamp a generation's genes to the genome spec, and keep them as `clamped`."""
        self.clamped = self.clamp(genes)

    def resumed(self) -> None:
        """Clamp the genes that a replay has restored."""
        self.set_genes(self.genes)

    def begin(self, genomes: GenomeBatch, elites: int) -> None:
        """Replace the bodies and limbs with those of these genomes, in their first poses."""
        self.set_genes(genomes.genes)
        self.genes, self.elapsed, self.elites, self.over = self.clamped, 0, elites, False
        centres, self.poses = self.first_poses(self.genes)
        slots, poses = np.arange(len(centres)), self.poses.reshape(-1, 4)
        genome, part = np.divmod(np.arange(len(poses)), len(self.radii))
        self.despawn(self.limbs().ids, "replaced")
        fields = {"trial.genome": slots, "trial.state": slots < elites, "trial.peak": -centres[:, 1]}
        self.population.replace(GenomeBatch(self.genes, genomes.lengths), centres, fields)
        fields = {"limb.end": poses[:, 2:], "limb.radius": self.radii[part], "limb.genome": genome, "limb.part": part}
        self.spawn(self.limb_prefab, len(poses), at=poses[:, :2], fields=fields)

    def latest(self) -> GenomeBatch:
        """The generation's genomes, clamped to the genome spec."""
        return GenomeBatch(self.clamped, np.full(len(self.clamped), self.kind.length))

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], None]:
        """Return the genomes and their measures. There are no trails."""
        (body, trial), genomes = self.bodies(), self.latest()
        rows = _rows_by_genome(trial.genome, trial.state, len(genomes.genes))
        return genomes, {"lost": rows < 0, **self.measures(rows, body, trial)}, None

    @staticmethod
    def by_genome(column: Array, rows: Array) -> Array:
        """Put a column in the genomes' order. The value for a lost genome means nothing."""
        return column[rows] if len(column) else np.zeros((len(rows), *column.shape[1:]))

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        """Give the champion's measures and DNA, and add it to the champions that the window shows."""
        generation, fitness, genes = self.world.generations, float(results.fitness[index]), results.brood.genes[index]
        earlier, self.champions_setup = self.champions if self.champions_setup == self.setup() else [], self.setup()
        self.champions = [each for each in earlier if each[0].bit_length() < generation.bit_length()]
        self.champions.append((generation, fitness, genes.copy()))
        columns = results.measures.items()
        measured = {name: float(column[index]) for name, column in columns if name not in ("lost", "behaviour")}
        return {**({} if results.measures["lost"][index] else measured), "dna": self.written(genes)}

    def describe_limb(self, world: World, entity: int, card: Card) -> None:
        """Link a limb to its body in the inspector."""
        body, trial = self.bodies()
        card.links("belongs to", body.ids[trial.genome == world.get(entity, Limb).genome])

    def paint_limbs(self, world: World, entity: int, canvas: Canvas) -> None:
        """Highlight the selected body's limbs, which are otherwise as faint as all the others."""
        limb = self.limbs()
        own = limb.genome == world.get(entity, Trial).genome
        canvas.rods(limb.position[own], limb.end[own], limb.radius[own], "#ffffffb0")

    def forget(self) -> None:
        """Drop the earlier champions."""
        self.champions = []

    def written(self, genes: Array) -> list[Any]:
        """Convert a genome to its DNA."""
        genes = self.clamp(genes[None])[0]
        return self.kind.written(genes) if isinstance(self.kind, PeriodicGenome) else super().written(genes)

    def read(self, written: list[Any]) -> Array:
        """Convert a DNA to a genome. If it is not a valid one, raise ValueError with the reason."""
        return self.kind.read(written) if isinstance(self.kind, PeriodicGenome) else super().read(written)

    @staticmethod
    def breeds_without(app: App, mutation: str) -> bool:
        """Whether the world breeds without this mutation.

        A population of one is a champion on trial, and is not bred.
        """
        return app.world.generation_size > 1 and mutation not in app.offers.chosen("mutation")

    def install(
        self,
        app: App,
        curves: CurveSettings | None,
        radius: float,
        max_population: int,
        move_systems: Systems = (),
        pose_systems: Systems = (),
    ) -> None:
        """Add the task and its prefabs to a world. `radius` is the size at which a body is drawn. A brain has no
        `curves`.

        In each tick the `move_systems` move the bodies on from the tick `elapsed`. Once that has been counted up, the
        `pose_systems` write `poses`. All of them take the task as their parameter `task`.
        """
        app.require("evolve")
        if app.world.generation_size > (limit := min(max_population, MAX_LIMBS // len(self.radii))):
            raise SettingError("evolve.population", f"found {app.world.generation_size:,}, but the limit is {limit:,}")
        app.add_prefab(self.prefab, body={"radius": radius}, look={"colour": FAINT_COLOUR})
        app.add_prefab(self.limb_prefab, look={"colour": FAINT_COLOUR})
        app.add_component(Trial, to=self.prefab)
        app.add_component(Limb, to=self.limb_prefab)
        app.manage(self.limb_prefab)
        app.add_colouring("state", Trial, "state", colours=("#9fc4e850", "#ffde65", "#ef2f32"))
        app.add_inspector(self.describe_limb, Limb)
        app.add_highlight(self.paint_limbs, Trial)
        app.length_unit = self.length_unit.strip() or "units"
        app.add_system(self, phase="move", reseed=False)
        for system in (
            *move_systems,
            count_ticks.bind(trials=ecosim.only(self.prefab)),
            *pose_systems,
            place_limbs.only(self.limb_prefab),
        ):
            app.add_system(system.bind(task=self), phase="move")
        self.population = Population(app, self, self.prefab)
        app.offer("task", self.prefab, self)
        if curves:
            self._offer_reshape(app, curves)

    def _offer_reshape(self, app: App, curves: CurveSettings) -> None:
        app.without_dials("curves.start_*", "curves.most_points")
        if "reshape" not in app.settings["evolve"]["mutation"]:
            app.without_dials("curves.changes")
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
