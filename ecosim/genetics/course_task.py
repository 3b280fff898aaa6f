"""What dots, maze walkers and robots share: the default fitness, and the colours of the walkers, start, goal, walls and
champion's path.
"""

import enum
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import xxhash
from numpy.typing import ArrayLike

import ecosim
from ecosim import App, Body, Canvas, Context, Fixtures, Goal, Obstacle, Query, Start, Vector, component, field, shared
from ecosim.genetics.genomes import GenomeBatch, GenomeSpec
from ecosim.genetics.population import Population
from ecosim.genetics.task_and_strategy import BehaviourSpace, CompiledTask, Results
from ecosim.kernels import Array, kernel, no_allocation, unsigned

# Trails that are kept only because a mod may move the walkers are dropped past this many points.
MAX_TRAIL_POINTS = 8_000_000


class WalkState(enum.IntEnum):
    """A walker moves while its state is `LIVING` or `ELITE` (an unchanged parent), and has stopped otherwise."""

    LIVING = 0
    ELITE = 1
    DEAD = 2
    REACHED = 3


@component
class Walk:
    """The progress of a dot, a maze walker or a robot."""

    genome: int = field(-1, "The index of its genome in the generation")
    state: WalkState = field(
        WalkState.LIVING, "Only living and elite walkers move. One that has run out of genes or steps is dead"
    )
    steps: int = field(0, "Steps taken so far", min=0)
    nearest: float = field(0.0, "Its smallest distance from the goal so far", unit="tiles")


def lay_course(app: App, walls: Array, starts: ArrayLike, goals: ArrayLike, radii: tuple[float, float]) -> None:
    """Add the prefabs `wall`, `start` and `goal` to a world, and their entities.

    `walls` has a row for each obstacle, as `Fixtures.obstacles` takes them. `starts` and `goals` are rows of x and y,
    and `radii` are the sizes at which a start and a goal are drawn.
    """
    app.add_prefab("wall", look={"shape": "obstacle", "colour": "#77839a"})
    app.add_prefab("start", look={"colour": "#e8ecf4", "radius": radii[0]})
    app.add_prefab("goal", look={"shape": "square", "colour": "#ff4d4d", "radius": radii[1]})
    for prefab, part in {"wall": Obstacle, "start": Start, "goal": Goal}.items():
        app.add_component(part, to=prefab)
    for fixtures in (Fixtures.obstacles("wall", walls), Fixtures("start", starts), Fixtures("goal", goals)):
        app.add_system(fixtures, phase="sense", reseed=False)


@no_allocation
def _by_genome(
    genome: Array,
    state: Array,
    walk_steps: Array,
    walk_position: Array,
    walk_nearest: Array,
    max_steps: int,
    lost: Array,
    reached: Array,
    steps: Array,
    position: Array,
    nearest: Array,
) -> None:
    """Copy the walkers' columns into the order of their genomes. One is lost if a mod has removed its walker."""
    for index in range(len(lost)):
        lost[index] = True
    for row, index in enumerate(genome):
        if 0 <= index < len(lost):
            lost[index], reached[index] = False, state[row] == WalkState.REACHED.value
            steps[index], nearest[index] = min(max(walk_steps[row], 0), max_steps), walk_nearest[row]
            position[index, 0], position[index, 1] = walk_position[row, 0], walk_position[row, 1]


@kernel
def _shortest(reached: Array, steps: Array, distance: Array, max_steps: int) -> Array:
    fitness = np.empty(len(steps))
    for index in range(len(steps)):
        closeness = 1 / (2 + distance[index])
        fitness[index] = max_steps - steps[index] + closeness if reached[index] else -distance[index]
    return fitness


class CourseTask(CompiledTask):
    """In a course task, each genome should lead a walker from the start to a goal.

    A subclass sets `prefab`, and defines `hold`, `retrace`, `is_in_arena`, `prepare_course` and `distance`. It gives
    `install` a system function that moves one walker, as `move_dot` in `ecosim/plugins/generational/dots.py` does. The
    measures are `reached`, `steps`, `position`, `distance`, `nearest` and `lost`. The `behaviour` is the position.
    """

    prefab: str
    """The name of the walkers' prefab."""
    population: Population
    fitness = "shortest"
    has_goal = True
    transient: ClassVar[tuple[str, ...]] = (
        *CompiledTask.transient,
        *("cached_drawing", "lengths", "most_steps"),
        *("goals", "walls_version", "ticks_used", "steps_taken", "still_walking"),
    )

    # `brood` is the generation as a plain tuple, which replays save. `hold` gives its parts to compiled code.
    lengths: Array = shared(np.empty(0, np.int64))
    trails: Array = shared(np.empty((0, 0, 2)))
    most_steps: int = shared(0)
    # The course as `watch_course` last saw it.
    goals: Array = shared(np.empty((0, 2)))
    walls_version: int = shared(-1)
    # What the walkers have done within the running tick.
    ticks_used: int = shared(0)
    steps_taken: int = shared(0)
    still_walking: int = shared(0)

    def __init__(self, spec: GenomeSpec, most_steps: int) -> None:
        super().__init__(spec)
        self.most_steps = most_steps
        self.brood: tuple[Array, Array, int] = np.empty((0, 0), spec.dtype), self.lengths, 0
        self.followed = np.empty((0, 2))  # the champion's path
        self.cached_drawing: tuple[Array | None, Canvas] = None, Canvas()

    def hold(self, genomes: GenomeBatch) -> None:
        """Set `lengths`, and keep the generation's genes where the system function finds them."""
        raise NotImplementedError

    def retrace(self, genome: int, path: Array) -> None:
        """Fill in `path` with the points that a genome leads its walker to. Its first row already holds the start."""
        raise NotImplementedError

    def is_in_arena(self, position: Vector) -> bool:
        """Whether a walker may stand at this position."""
        raise NotImplementedError

    def prepare_course(self) -> None:
        """Work out whatever a step needs to know of the goals and the walls.

        It is called whenever they have changed.
        """
        raise NotImplementedError

    def may_walk(self, body: Body, walk: Walk) -> bool:
        """Whether a walker is still walking. One that a mod has put outside the arena dies."""
        if walk.state > WalkState.ELITE or not 0 <= walk.genome < len(self.lengths):
            return False
        if walk.steps < 0 or not self.is_in_arena(body.position):
            walk.state = WalkState.DEAD
            return False
        return True

    def length_of(self, genome: int) -> int:
        """The maximum number of steps that this genome can take."""
        return self.most_steps

    def last_step(self, walk: Walk, ctx: Context) -> int:
        """The count of steps at which a walker stops in this call: one more for each tick, up to its maximum."""
        return min(walk.steps + ctx.leap, self.length_of(walk.genome))

    def record_trail(self, genome: int, steps: int, position: Vector) -> None:
        """Note where a walker is after `steps` steps, if trails are being kept."""
        if len(self.trails):
            point = self.trails[unsigned(genome), unsigned(steps)]
            point[0], point[1] = position

    def finish_move(self, walk: Walk, steps: int) -> None:
        """Call this last in the system function, with the number of steps that the walker has now taken in all.

        A step that killed it took a tick, but is not counted.
        """
        taken, walk.steps = steps - walk.steps, steps
        self.ticks_used = max(self.ticks_used, taken + (walk.state == WalkState.DEAD))
        self.steps_taken += taken
        if walk.state <= WalkState.ELITE and steps >= self.length_of(walk.genome):
            walk.state = WalkState.DEAD
        self.still_walking += walk.state <= WalkState.ELITE

    @ecosim.in_python
    def find_goals(self) -> None:
        """Note where the goals are now, and call `prepare_course`."""
        self.goals = np.concatenate([goal.position for goal in self.columns(Goal)])
        self.prepare_course()

    def distance(self, position: Array) -> Array:
        """The distance from each row of x and y to the goal, ignoring walls."""
        raise NotImplementedError

    def position_of(self, component: type) -> Array:
        """The position of the first entity with this component, which is `Start` or `Goal`."""
        for found in self.columns(component):
            if len(found.ids):
                return found.position[0]
        raise ecosim.InputError(f"the world has no {component.__name__}")

    def _walkers(self) -> Any:
        return self.world.columns_of(self.prefab, Body, Walk)

    def _max_steps(self, genomes: GenomeBatch) -> int:
        return self.most_steps

    def begin(self, genomes: GenomeBatch, elites: int) -> None:
        """Replace the walkers with one for each genome, at the start."""
        count, origin, points = len(genomes.genes), self.position_of(Start), self._max_steps(genomes) + 1
        self.brood, self.over = (genomes.genes, genomes.lengths, genomes.key), False
        self.hold(genomes)
        mod_may_move_them = not self.world.all_leap and count * points <= MAX_TRAIL_POINTS
        if not (self.keeps_trails or mod_may_move_them):
            self.trails = np.empty((0, 1, 2))
        elif count * points > 16 * MAX_TRAIL_POINTS:
            problem = f"{count:,} trails of {points:,} steps are too many to keep"
            raise ecosim.InputError(f"{problem}; lower evolve.population")
        elif len(self.trails) != count or self.trails.shape[1] < points:
            self.trails = np.zeros((count, points + 32, 2))
        self.trails[:, 0] = origin
        slots = np.arange(count)
        fields = {"walk.genome": slots, "walk.nearest": self.distance(origin[None])[0], **self.starting_fields()}
        if elites:
            fields["walk.state"] = slots < elites
        self.population.replace(genomes, origin, fields)

    def starting_fields(self) -> dict[str, Any]:
        """Values of further fields, by column, with which each walker sets out."""
        return {}

    def resumed(self) -> None:
        """Check the genomes and trails that a replay has restored."""
        genomes = GenomeBatch(*self.brood)
        genomes.check(self.kind, len(genomes.lengths))
        count, points, axes = self.trails.shape
        if count and not (count == len(genomes.lengths) and points > self._max_steps(genomes) and axes == 2):
            raise ValueError("the trails do not fit the genomes")
        self.hold(genomes)

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], Array | None]:
        """Return the genomes, their measures, and the trails if they were kept."""
        (body, walk), genomes = self._walkers(), GenomeBatch(*self.brood)
        count = len(genomes.lengths)
        (lost, reached), steps = np.zeros((2, count), bool), np.zeros(count, np.int64)
        position, nearest = np.zeros((count, 2)), np.zeros(count)
        seen = walk.genome, walk.state, walk.steps, body.position, walk.nearest
        _by_genome(*seen, self._max_steps(genomes), lost, reached, steps, position, nearest)
        measures = {"lost": lost, "reached": reached, "steps": steps, "position": position, "nearest": nearest}
        measures["distance"], measures["behaviour"] = self.distance(position), position
        return genomes, measures, self.trails if len(self.trails) else None

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        """Say whether the champion reached the goal, in how many steps, and by which path."""
        steps, trails = int(results.measures["steps"][index]), results.trails
        described = {"reached": bool(results.measures["reached"][index]), "steps": steps}
        if trails is None:
            self.retrace(index, path := np.tile(self.position_of(Start), (steps + 1, 1)))
        else:
            path = trails[index, : steps + 1].copy()
        if (path[-1] != results.measures["position"][index]).any() and trails is None:
            return described  # a mod moved it, and there were too many to keep their trails
        self.followed = path
        return described | {"path": self.path_for_report(path)}

    def forget(self) -> None:
        """Stop drawing the champion's path."""
        self.followed = np.empty((0, 2))

    def path_for_report(self, path: Array) -> Array:
        """The champion's path as the summary gives it."""
        return path

    def setup(self) -> str:
        """A hash of the starts, the goals and the walls."""
        digest = xxhash.xxh3_64()
        for place in (*self.columns(Start), *self.columns(Goal)):
            digest.update(place.position)
        for wall in self.columns(Obstacle):
            for column in (wall.position, wall.end, wall.radius):
                digest.update(column)
        return digest.hexdigest()

    def paint(self, world: ecosim.World, canvas: Canvas) -> None:
        """Draw the champion's path."""
        if self.cached_drawing[0] is not self.followed:
            self.cached_drawing = self.followed, Canvas()
            self.cached_drawing[1].lines(self.followed[:-1], self.followed[1:], "#ffde65c0")
        canvas.paste(self.cached_drawing[1])

    def install(
        self, app: App, move_system: ecosim.SystemFunction, radius: float, then: Sequence[ecosim.SystemFunction] = ()
    ) -> None:
        """Add the task to a world, with its prefab, its painters and the system function that moves one walker.

        That function takes the task as its parameter `task`. `radius` is the size at which a walker is drawn.
        Any systems in `then` run for the walkers after it, and take the task in the same way.
        """
        self.behaviour = BehaviourSpace(("x", "y"), (0.0, 0.0), app.world.size)
        app.add_prefab(self.prefab, body={"radius": radius}, look={"colour": "#4cc191"})
        app.add_component(Walk, to=self.prefab)
        app.add_colouring("state", Walk, "state", colours=("#4cc191", "#4d71e3", "#5b6270", "#ffde65"))
        app.add_system(self, phase="move", reseed=False)
        for system in (watch_course, *(each.only(self.prefab) for each in (move_system, *then)), count_steps):
            app.add_system(system.bind(task=self), phase="move")
        self.population = Population(app, self, self.prefab)
        app.add_painter(self.paint, steady=True)
        app.add_painter(count_walkers.bind(walks=ecosim.only(self.prefab)))
        app.offer("task", self.prefab, self)
        app.offer("fitness", "shortest", self.shortest)

    def shortest(self, measures: Any) -> Array:
        """The default fitness. Any genome that arrives beats all that do not, which are ranked by distance.

        Among those that arrive, fewer steps are better, and then ending nearer to the goal's centre.
        """
        return _shortest(measures["reached"], measures["steps"], measures["distance"], self.most_steps)


@ecosim.system(leaps=True)
def watch_course(goals: Query[Goal], ctx: Context, task: CourseTask) -> None:
    """Prepare the course again if a mod has moved a goal or a wall, and reset the tick's counters."""
    is_same, number = ctx.walls_version == task.walls_version and len(goals) == len(task.goals), 0
    for goal in goals:
        is_same = is_same and goal.position.x == task.goals[number, 0] and goal.position.y == task.goals[number, 1]
        number += 1  # noqa: SIM113 (compiled code cannot enumerate a query)
    if not is_same:
        task.walls_version = ctx.walls_version
        task.find_goals()
    task.ticks_used = task.steps_taken = task.still_walking = 0


@ecosim.system(leaps=True)
def count_steps(ctx: Context, task: CourseTask) -> None:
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
