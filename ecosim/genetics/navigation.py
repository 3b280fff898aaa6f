"""What dots and maze walkers share: a genome is a list of steps from a start, and the aim is to reach a goal."""

import enum
from typing import Any, ClassVar

import numpy as np
import xxhash
from numpy.typing import ArrayLike

import ecosim
from ecosim import App, Body, Canvas, Context, Fixtures, Goal, Obstacle, Query, Start, Vector, component, field, shared
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec, random_gene
from ecosim.genetics.task_and_strategy import CompiledTask, Results
from ecosim.kernels import Array, kernel, no_allocation, unsigned

# Trails that only a mod's meddling calls for are not kept past this many points.
MAX_TRAIL_POINTS = 8_000_000


class WalkState(enum.IntEnum):
    LIVING = 0
    ELITE = 1
    DEAD = 2
    REACHED = 3


@component
class Walk:
    """How a genome's try is going."""

    genome: int = field(-1, "Its place in the generation")
    state: WalkState = field(
        WalkState.LIVING, "Only the living and the elite move. One that has run out of genes is dead"
    )
    steps: int = field(0, "Taken so far", min=0)
    nearest: float = field(0.0, "The least distance from the goal so far", unit="tiles")


def lay_course(app: App, walls: Array, starts: ArrayLike, goals: ArrayLike, radii: tuple[float, float]) -> None:
    """Put up walls, as `Fixtures.obstacles` takes them, and the starts and goals, which are drawn with these radii."""
    app.add_prefab("wall", look={"shape": "obstacle", "colour": "#77839a"})
    app.add_prefab("start", look={"colour": "#e8ecf4", "radius": radii[0]})
    app.add_prefab("goal", look={"shape": "square", "colour": "#ff4d4d", "radius": radii[1]})
    for prefab, kind in {"wall": Obstacle, "start": Start, "goal": Goal}.items():
        app.add_component(kind, to=prefab)
    for fixtures in (Fixtures.obstacles("wall", walls), Fixtures("start", starts), Fixtures("goal", goals)):
        app.add_system(fixtures, phase="sense", reseed=False)


@no_allocation
def _by_genome(
    genome: Array,
    state: Array,
    taken: Array,
    place: Array,
    least: Array,
    most_steps: int,
    lost: Array,
    reached: Array,
    steps: Array,
    position: Array,
    nearest: Array,
) -> None:
    """Copy the walkers' columns into the order of their genomes. One is lost if a mod has removed its walker."""
    for who in range(len(lost)):
        lost[who] = True
    for row, who in enumerate(genome):
        if 0 <= who < len(lost):
            lost[who], reached[who] = False, state[row] == WalkState.REACHED.value
            steps[who], nearest[who] = min(max(taken[row], 0), most_steps), least[row]
            position[who, 0], position[who, 1] = place[row, 0], place[row, 1]


@kernel
def _shortest(reached: Array, steps: Array, distance: Array, most_steps: int) -> Array:
    fitness = np.empty(len(steps))
    for who in range(len(steps)):
        closeness = 1 / (2 + distance[who])
        fitness[who] = most_steps - steps[who] + closeness if reached[who] else -distance[who]
    return fitness


class NavigationTask(CompiledTask):
    """A system function moves the walkers. `cell` is the side of the squares that a strategy may tell apart."""

    prefab: str
    cell: float
    fitness = "shortest"
    has_goal = True
    transient: ClassVar[tuple[str, ...]] = (
        *CompiledTask.transient,
        *("painted", "genes", "lengths", "key", "symbols", "grows_to"),
        *("goals", "walls_version", "ticks_used", "steps_taken", "still_walking"),
    )

    # The parts of `brood`.
    genes: Array = shared(np.empty((0, 0), np.int16))
    lengths: Array = shared(np.empty(0, np.int64))
    key: int = shared(0)
    trails: Array = shared(np.empty((0, 0, 2)))
    # From the kind of genome. Genomes that do not grow have a `grows_to` of 0.
    symbols: int = shared(0)
    grows_to: int = shared(0)
    # The course as `watch_course` last saw it.
    goals: Array = shared(np.empty((0, 2)))
    walls_version: int = shared(-1)
    # What the walkers have done within the running tick.
    ticks_used: int = shared(0)
    steps_taken: int = shared(0)
    still_walking: int = shared(0)

    def __init__(self, kind: GenomeSpec) -> None:
        super().__init__(kind)
        self.symbols, self.grows_to = kind.symbols, kind.longest * kind.grows
        self.brood = self.genes, self.lengths, self.key
        self.followed = np.empty((0, 2))
        self.painted: tuple[Array | None, Canvas] = None, Canvas()

    def retrace(self, genome: int, path: Array) -> None:
        """Fill in the points that a genome's steps lead to, from the path's first."""
        raise NotImplementedError

    def is_on_field(self, position: Vector) -> bool:
        raise NotImplementedError

    def survey(self) -> None:
        """Work out again whatever a step needs to know of the goals and the walls, which may have changed."""
        raise NotImplementedError

    def may_walk(self, body: Body, walk: Walk) -> bool:
        """Whether its walk goes on. One that a mod has put off the arena dies."""
        if walk.state > WalkState.ELITE or not 0 <= walk.genome < len(self.lengths):
            return False
        if walk.steps < 0 or not self.is_on_field(body.position):
            walk.state = WalkState.DEAD
            return False
        return True

    def length_of(self, genome: int) -> int:
        return int(self.grows_to or self.lengths[unsigned(genome)])

    def last_step(self, walk: Walk, ctx: Context) -> int:
        """A walker takes a step for each tick of a leap, as long as it has genes."""
        return min(walk.steps + ctx.leap, self.length_of(walk.genome))

    def gene(self, genome: int, step: int) -> int:
        if step < self.lengths[unsigned(genome)]:
            return int(self.genes[unsigned(genome), unsigned(step)])
        return int(random_gene(self.key, genome, step, self.symbols, 0.0, 0.0))

    def mark_trail(self, genome: int, steps: int, position: Vector) -> None:
        if len(self.trails):
            point = self.trails[unsigned(genome), unsigned(steps)]
            point[0], point[1] = position

    def end_turn(self, walk: Walk, steps: int) -> None:
        """It has now taken `steps` in all. A step that it died of took a tick too, but does not count."""
        taken, walk.steps = steps - walk.steps, steps
        self.ticks_used = max(self.ticks_used, taken + (walk.state == WalkState.DEAD))
        self.steps_taken += taken
        if walk.state <= WalkState.ELITE and steps >= self.length_of(walk.genome):
            walk.state = WalkState.DEAD
        self.still_walking += walk.state <= WalkState.ELITE

    @ecosim.in_python
    def find_goals(self) -> None:
        self.goals = np.concatenate([goal.position for goal in self.columns(Goal)])
        self.survey()

    def distance(self, position: Array) -> Array:
        """To the goal, as the crow flies."""
        raise NotImplementedError

    def place_of(self, component: type) -> Array:
        """Where the first Start or Goal is."""
        for found in self.columns(component):
            if len(found.ids):
                return found.position[0]
        raise ecosim.InputError(f"the world has no {component.__name__}")

    def _walkers(self) -> Any:
        return self.world.columns_of(self.prefab, Body, Walk)

    def _most_steps(self, brood: GenomeBatch) -> int:
        return self.kind.longest if self.kind.grows else brood.genes.shape[1]

    def begin(self, brood: GenomeBatch, elites: int) -> None:
        count, origin, room = len(brood.genes), self.place_of(Start), self._most_steps(brood) + 1
        self.brood = self.genes, self.lengths, self.key = brood.genes, brood.lengths, brood.key
        self.over = False
        meddled = not self.world.all_leap and count * room <= MAX_TRAIL_POINTS
        if not (self.keeps_trails or meddled):
            self.trails = np.empty((0, 1, 2))
        elif count * room > 16 * MAX_TRAIL_POINTS:
            problem = f"{count:,} trails of {room:,} steps are too many to keep"
            raise ecosim.InputError(f"{problem}; lower evolve.population")
        elif len(self.trails) != count or self.trails.shape[1] < room:
            self.trails = np.zeros((count, room + 32, 2))
        self.trails[:, 0] = origin
        slots = np.arange(count)
        fields = {"walk.genome": slots, "walk.state": slots < elites, "walk.nearest": self.distance(origin[None])[0]}
        self.despawn(self._walkers()[0].ids, "replaced")
        self.spawn(self.prefab, count, at=origin, fields=fields)

    def resumed(self) -> None:
        brood = GenomeBatch(*self.brood)
        brood.check(self.kind, len(brood.lengths))
        count, room, axes = self.trails.shape
        if count and not (count == len(brood.lengths) and room > self._most_steps(brood) and axes == 2):
            raise ValueError("the trails do not fit the genomes")
        self.genes, self.lengths, self.key = brood

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], Array | None]:
        (body, walk), brood = self._walkers(), GenomeBatch(*self.brood)
        count = len(brood.lengths)
        (lost, reached), steps = np.zeros((2, count), bool), np.zeros(count, np.int64)
        position, nearest = np.zeros((count, 2)), np.zeros(count)
        seen = walk.genome, walk.state, walk.steps, body.position, walk.nearest
        _by_genome(*seen, self._most_steps(brood), lost, reached, steps, position, nearest)
        measures = {"lost": lost, "reached": reached, "steps": steps, "position": position, "nearest": nearest}
        return brood, measures | {"distance": self.distance(position)}, self.trails if len(self.trails) else None

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        steps, trails = int(results.measures["steps"][index]), results.trails
        described = {"reached": bool(results.measures["reached"][index]), "steps": steps}
        if trails is None:
            self.retrace(index, path := np.tile(self.place_of(Start), (steps + 1, 1)))
        else:
            path = trails[index, : steps + 1].copy()
        if (path[-1] != results.measures["position"][index]).any() and trails is None:
            return described  # a mod moved it, and there were too many to keep their trails
        self.followed = path
        return described | {"path": self.reported(path)}

    def forget(self) -> None:
        self.followed = np.empty((0, 2))

    def reported(self, path: Array) -> Array:
        return path

    def setup(self) -> str:
        places = [each.position for component in (Start, Goal) for each in self.columns(component)]
        walls = [column for each in self.columns(Obstacle) for column in (each.position, each.end, each.radius)]
        return xxhash.xxh3_64_hexdigest(b"".join(column.tobytes() for column in [*places, *walls]))

    def paint(self, world: ecosim.World, canvas: Canvas) -> None:
        if self.painted[0] is not self.followed:
            self.painted = self.followed, Canvas()
            self.painted[1].lines(self.followed[:-1], self.followed[1:], "#ffde65c0")
        canvas.paste(self.painted[1])

    def install(self, app: App, rule: ecosim.SystemFunction, radius: float) -> None:
        """Add this task, its prefab, the `rule` that moves one walker and what there is to see to a world."""
        app.add_prefab(self.prefab, genome={}, body={"radius": radius}, look={"colour": "#4cc191"})
        app.add_component(Walk, to=self.prefab)
        app.add_colouring("state", Walk, "state", colours=("#4cc191", "#4d71e3", "#5b6270", "#ffde65"))
        app.add_system(self, phase="move", reseed=False)
        for system in (watch_course, rule.only(self.prefab), count_steps):
            app.add_system(system.bind(task=self), phase="move")
        app.add_painter(self.paint, steady=True)
        app.add_painter(count_walkers.bind(walks=ecosim.only(self.prefab)))
        app.offer("task", self.prefab, self)
        app.offer("fitness", "shortest", self.shortest)

    def shortest(self, measures: Any) -> Array:
        """Any that arrives beats all that do not. Then fewer steps are better, and then ending nearer the centre."""
        return _shortest(measures["reached"], measures["steps"], measures["distance"], self.kind.longest)


@ecosim.system(leaps=True)
def watch_course(goals: Query[Goal], ctx: Context, task: NavigationTask) -> None:
    """A mod may have moved a goal or a wall."""
    is_same, number = ctx.walls_version == task.walls_version and len(goals) == len(task.goals), 0
    for goal in goals:
        is_same = is_same and goal.position.x == task.goals[number, 0] and goal.position.y == task.goals[number, 1]
        number += 1  # noqa: SIM113 (compiled code cannot enumerate a query)
    if not is_same:
        task.walls_version = ctx.walls_version
        task.find_goals()
    task.ticks_used = task.steps_taken = task.still_walking = 0


@ecosim.system(leaps=True)
def count_steps(ctx: Context, task: NavigationTask) -> None:
    """The generation is over once nobody walks."""
    ctx.leapt(task.ticks_used, task.steps_taken)
    task.end_tick(is_over=not task.still_walking)


@ecosim.system
def count_walkers(walks: Query[Walk], sketch: ecosim.Sketch) -> None:
    alive = reached = 0
    for walk in walks:
        alive += walk.state <= WalkState.ELITE
        reached += walk.state == WalkState.REACHED
    sketch.counter("alive", alive)
    sketch.counter("reached", reached)
