"""The task of robots: their component and systems, the course as the world has it now, and the champion's trial."""

import math
from typing import Any

import numpy as np

import ecosim
from ecosim import Body, Context, Goal, Start, Vector, component, field, mazes, shared
from ecosim.genetics import CourseTask, GenomeBatch, NetworkGenome, Results, Walk, WalkState, new_key
from ecosim.kernels import Array, NetworkShape, Walls, neuron_count, unsigned
from ecosim.plugins.generational.robots.driving import (
    NO_COURSE,
    Course,
    RobotState,
    Rules,
    at_start,
    drive,
    has_arrived,
    make_course,
)
from ecosim.plugins.generational.robots.episode import RobotEpisode
from ecosim.plugins.generational.robots.random_courses import random_course
from ecosim.plugins.generational.robots.training import Training


@component
class Steering:
    """The direction that a robot faces, and how fast it is turning and driving."""

    heading: float = field(0.0, "The direction that it faces: 0 is right, and 90 is down", unit="degrees")
    turn: float = field(0.0, "How far it turned to its right in the last step", unit="degrees")
    speed: float = field(0.0, "How far it tried to drive in the last step; below 0 is backwards", unit="tiles")


class Robots(CourseTask):
    """This task lets each genome, which is a brain, drive a robot."""

    prefab = "robot"
    kind: NetworkGenome
    transient = (
        *CourseTask.transient,
        *("rules", "shape", "heading", "course", "walls", "brains", "steps_after", "no_trail", "training"),
    )

    rules: Rules = shared(Rules())
    shape: NetworkShape = shared(NetworkShape(0, 0, 0))
    course: Course = shared(NO_COURSE)
    # A row for each genome: its genes, the values of its neurons, and its count of steps after the running tick.
    brains: Array = shared(np.empty((0, 0)))
    neurons: Array = shared(np.empty((0, 0)))
    steps_after: Array = shared(np.empty(0, np.int64))
    no_trail: Array = shared(np.empty((0, 2)))
    # The champion's x, y and heading at the start and after each step, on the course as it is now.
    champion_poses: Array = shared(np.empty((0, 3)))

    def __init__(
        self, spec: NetworkGenome, rules: Rules, most_steps: int, heading: float, training: Training | None
    ) -> None:
        super().__init__(spec, most_steps)
        self.rules, self.shape, self.heading = rules, spec.shape, heading
        self.champion = np.empty(0)
        self.walls: Walls = None
        self.training, self.is_noisy = training, bool(training and not training.settings.numbers)
        self.fitness = "arrivals" if training else "shortest"
        # The champion's test on random courses: the share that it solved, and their numbers from the hardest on.
        self.solved, self.hardest = math.nan, np.empty(0, np.int64)

    def hold(self, genomes: GenomeBatch) -> None:
        self.brains, self.lengths = genomes.genes, genomes.lengths
        self.steps_after = np.zeros(len(genomes.lengths), np.int64)
        self.prepare_course()

    def begin(self, genomes: GenomeBatch, elites: int) -> None:
        super().begin(genomes, elites)
        self.neurons = np.zeros((len(genomes.lengths), neuron_count(self.shape)))

    def starting_fields(self) -> dict[str, Any]:
        return {"steering.heading": self.heading, "body.radius": self.rules.radius}

    def resumed(self) -> None:
        super().resumed()
        if self.neurons.shape != (len(self.lengths), neuron_count(self.shape)):
            raise ValueError("the neurons do not fit the brains")
        if self.champion.shape not in ((0,), (self.kind.length,)) or self.champion_poses.shape[1] != 3:
            raise ValueError("the champion does not fit the brains")
        if self.hardest.ndim != 1 or self.hardest.dtype != np.int64:
            raise ValueError("the hardest courses are no list of numbers")

    def latest(self) -> GenomeBatch:
        return GenomeBatch(*self.brood)

    def outcome(self) -> tuple[GenomeBatch, dict[str, Array], Array | None]:
        genomes, measures, trails = super().outcome()
        if self.training:
            measures |= self.training.measures(self.world, genomes.genes, genomes.key, self.hardest)
        return genomes, measures, trails

    def is_in_arena(self, position: Vector) -> bool:
        return 0 <= position.x <= self.course.size[0] and 0 <= position.y <= self.course.size[1]

    def prepare_course(self) -> None:
        walls, course = self.world.walls, self.course
        start, goal = (Vector(*self.position_of(place).tolist()) for place in (Start, Goal))
        if walls is not self.walls or (course.size, course.start, course.goal) != (self.world.size, start, goal):
            shapes = np.empty((0, 6)) if walls is None else walls[0]
            self.walls, self.course = walls, make_course(shapes, self.world.size, start, self.heading, goal)

    def distance(self, position: Array) -> Array:
        return np.sqrt(np.square(position - self.position_of(Goal)).sum(axis=1))

    def poses_of(self, genes: Array) -> Array:
        """The x, y and heading of this brain's robot, at the start of the course and after each step."""
        self.prepare_course()
        poses, start = np.empty((self.most_steps + 1, 3)), at_start(self.course)
        neurons, poses[0] = np.zeros(neuron_count(self.shape)), start[:3]
        _, steps, _ = drive(self.rules, self.course, self.shape, genes, neurons, start, self.most_steps, poses[1:])
        return poses[: steps + 1].copy()

    def describe(self, results: Results, index: int) -> dict[str, Any]:
        self.champion = results.brood.genes[index].copy()
        self.champion_poses = self.poses_of(self.champion)
        if not self.training:
            return super().describe(results, index)
        self.solved, self.hardest = self.training.test(self.world, self.champion, results.brood.key)
        return super().describe(results, index) | {"solved": self.solved}

    def retrace(self, genome: int, path: Array) -> None:
        """`describe` has just traced this genome. Its path is of another length if a mod has meddled."""
        path[: len(self.champion_poses)] = self.champion_poses[: len(path), :2]

    def forget(self) -> None:
        """Show how the last champion copes with the changed course, until there is a new one."""
        if len(self.champion):
            self.champion_poses = self.poses_of(self.champion)
            self.followed = self.champion_poses[:, :2].copy()

    def episode(self, random: np.random.Generator) -> RobotEpisode:
        """Begin the trial of one robot that is steered from Python, on a random course if the world has those."""
        self.prepare_course()
        course = random_course(self.training.design, new_key(random)) if self.training else self.course
        return RobotEpisode(self.rules, course, self.most_steps, self.kind.inputs)

    def warnings(self, world: ecosim.World) -> list[str]:
        walls, size, start, _, goal = self.course
        return mazes.course_warnings(walls, size, np.array(start), np.array(goal), self.rules.reach, self.rules.radius)


@ecosim.system(leaps=True, parallel=True)
def drive_robot(body: Body, walk: Walk, steering: Steering, ctx: Context, task: Robots) -> None:
    if not task.may_walk(body, walk):
        return
    genome, steps = unsigned(walk.genome), task.last_step(walk, ctx) - walk.steps
    (x, y), (dx, dy) = body.position, body.velocity
    robot = RobotState(x, y, steering.heading, steering.turn, steering.speed, dx, dy)
    trail = task.trails[genome, walk.steps + 1 :] if len(task.trails) else task.no_trail
    robot, steps, nearest = drive(
        task.rules, task.course, task.shape, task.brains[genome], task.neurons[genome], robot, steps, trail
    )
    body.position, body.velocity = Vector(robot.x, robot.y), Vector(robot.dx, robot.dy)
    steering.heading, steering.turn, steering.speed = robot.heading, robot.turn, robot.speed
    walk.nearest, task.steps_after[genome] = min(walk.nearest, nearest), walk.steps + steps
    if has_arrived(task.rules, task.course, robot):
        walk.state = WalkState.REACHED


@ecosim.system(leaps=True)
def finish_driving(walk: Walk, task: Robots) -> None:
    """The robots drive on several threads, so their steps are counted afterwards."""
    if 0 <= walk.genome < len(task.steps_after) and task.steps_after[walk.genome]:
        task.finish_move(walk, task.steps_after[walk.genome])
        task.steps_after[walk.genome] = 0
