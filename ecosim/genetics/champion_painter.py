"""Drawing the champions of birds and creatures: the camera on the leader, the chart of its curves, and how many earlier
champions get a pane.

It serves any locomotion task.
"""

from functools import lru_cache

import numpy as np

import ecosim
from ecosim import PALETTE, App, Body, Canvas, Query, Sketch, Struct, Vector, World, shared
from ecosim.genetics.locomotion import Limb, LocomotionTask, Trial
from ecosim.genetics.periodic import PERIOD, PeriodicGenome, curve_at
from ecosim.kernels import Array

MAX_PANES = 4
_CURVE_SAMPLES = 120
# The ground is drawn this many views to each side, which covers the widest window.
_VIEWS_OF_GROUND = 4


class _Item(Struct):
    """An item is a limb, a curve or a ruler. `number` is its index in a pose or in the genes."""

    name: str = shared("")
    colour: str = shared("")
    number: int = shared(0)

    def __init__(self, name: str, colour: str = "", number: int = 0) -> None:
        self.name, self.colour, self.number = name, colour, number


class _Trajectory(Struct):
    """A trajectory has the position and the pose of a champion's body in each tick of its trial."""

    title: str = shared("")
    centres: Array = shared(np.empty((0, 2)))
    poses: Array = shared(np.empty((0, 0, 4)))

    def __init__(self, title: str, centres: Array, poses: Array) -> None:
        self.title, self.centres, self.poses = title, np.ascontiguousarray(centres), poses


class ChampionPainter(Struct):
    """This painter shows a `LocomotionTask`: its leading genome, a chart of that one's curves, and earlier champions.

    Add it with `ChampionPainter(task).install(app)`. Earlier champions are tried again only when they are drawn, so a
    headless run pays nothing for them.
    """

    # The side of the square that the camera shows.
    side: float = shared(0.0)
    rulers: tuple[_Item, ...] = shared([_Item])
    length_unit: str = shared("")
    # In the order in which they are drawn.
    limbs: tuple[_Item, ...] = shared([_Item])
    radii: Array = shared(np.empty(0))
    trajectories: tuple[_Trajectory, ...] = shared([_Trajectory])

    # The first genome of a generation is the last one's best, or else a founder: a pasted DNA, if there is one.
    first_genes: Array = shared(np.empty(0))
    first_pose: Array = shared(np.empty((0, 4)))

    # The chart of its curves: the time that it spans and that a tick takes, and the range of the angles.
    title: str = shared("")
    curves: tuple[_Item, ...] = shared([_Item])
    time_unit: str = shared("")
    span: float = shared(0.0)
    tick: float = shared(0.0)
    low: float = shared(0.0)
    high: float = shared(0.0)

    def __init__(self, task: LocomotionTask) -> None:
        self._task = task
        self.side, self.tick, self.radii = task.view, task.tick, np.array(task.radii, float)
        self.length_unit, self.time_unit = task.length_unit, task.time_unit
        self.rulers, self.first_pose = tuple(map(_Item, task.ruled_axes)), np.empty((len(task.radii), 4))
        colours = [*dict.fromkeys(reversed(task.colours))]
        limbs = (_Item("", colour, part) for part, colour in enumerate(task.colours))
        self.limbs = tuple(sorted(limbs, key=lambda limb: colours.index(limb.colour)))
        if isinstance(spec := task.kind, PeriodicGenome):
            coloured, (lows, highs) = zip(spec.curves, PALETTE, strict=False), zip(*spec.curves.values(), strict=True)
            self.curves = tuple(_Item(*each, number * spec.stride) for number, each in enumerate(coloured))
            self.low, self.high = min(lows), max(highs)
        self._trajectory = lru_cache(2 * MAX_PANES)(
            lambda genes: task.trajectory(task.clamp(np.frombuffer(genes)[None])[0])
        )
        self._genes: Array | None = None
        self._champions: object = None

    def install(self, app: App) -> None:
        """Add the painter to a world. Call it after the task's own `install`."""
        task = self._task
        app.add_painter(self._follow_generation, steady=True)
        trials, limbs = ecosim.only(task.prefab), ecosim.only(task.limb_prefab)
        app.add_painter(paint_champions.bind(painter=self, task=task, trials=trials, limbs=limbs))

    def _follow_generation(self, world: World, canvas: Canvas) -> None:
        """Prepare what `paint_champions` draws. This painter itself draws nothing."""
        task = self._task
        if task.genes is not self._genes:
            self._genes = task.genes
            if isinstance(task.kind, PeriodicGenome):
                self._prepare_chart(task.kind)
            if task.is_noisy:  # earlier champions are tried on this generation's ground
                self._trajectory.cache_clear()
                self._champions = None
        if task.champions is not self._champions:
            places = np.linspace(0, len(task.champions) - 1, min(len(task.champions), MAX_PANES)).tolist()
            self.trajectories = tuple(self._trajectory_of(*task.champions[round(place)]) for place in places)
            self._champions = task.champions

    def _prepare_chart(self, spec: PeriodicGenome) -> None:
        task = self._task
        self.first_genes = spec.clamped_one(task.genes[0])
        longest = self.first_genes[PERIOD : len(spec.curves) * spec.stride : spec.stride].max()
        whose = "The champion's" if task.elites else "The first one's"
        self.title = f"{whose} angles" + ("" if task.time_unit else ", by frame")
        self.span = min(longest, task.ticks * task.tick)

    def _trajectory_of(self, generation: int, fitness: float, genes: Array) -> _Trajectory:
        score = f"{fitness:,.0f}" if abs(fitness) >= 100 else f"{fitness:.1f}"
        return _Trajectory(f"Generation {generation:,}: fitness {score}", *self._trajectory(genes.tobytes()))

    def paint_body(self, sketch: Sketch, task: LocomotionTask, centre: Vector, pose: Array) -> None:
        """Draw one body in this pose, with the ground and the rulers around it."""
        # In whole views, so that the ground seldom changes from one frame of a replay to the next.
        middle, reach = np.rint(centre.x / self.side) * self.side, _VIEWS_OF_GROUND * self.side
        sketch.rect((middle - reach, 0.0), (2 * reach, 20 * self.side), "#24483f")
        task.paint_ground(sketch, middle - reach, middle + reach)
        for ruler in self.rulers:
            sketch.ruler(ruler.name, self.length_unit)
        for limb in self.limbs:
            ends = pose[limb.number]
            sketch.rod((ends[0], ends[1]), (ends[2], ends[3]), self.radii[limb.number], limb.colour)
        task.paint_details(sketch, centre, pose)

    def paint_curves(self, sketch: Sketch, elapsed: int) -> None:
        """Chart the first genome's curves, with a line at the present time."""
        now, low, high = elapsed * self.tick, self.low, self.high
        start = now // self.span * self.span
        sketch.plot(self.title, (start, -high - 10), (self.span, high - low + 20))
        sketch.ruler("x", self.time_unit)
        sketch.ruler("y", "\N{DEGREE SIGN}")
        for curve in self.curves:
            before = start, -curve_at(self.first_genes, curve.number, start)
            for sample in range(1, _CURVE_SAMPLES + 1):
                time = start + sample * (self.span / _CURVE_SAMPLES)
                after = time, -curve_at(self.first_genes, curve.number, time)
                sketch.line(before, after, curve.colour)
                before = after
            sketch.caption(curve.name, curve.colour)
        sketch.line((now, -low), (now, -high), "#ffffffa0")
        sketch.close()


@ecosim.system
def paint_champions(
    sketch: Sketch, trials: Query[Body, Trial], limbs: Query[Limb], painter: ChampionPainter, task: LocomotionTask
) -> None:
    centre, pose = Vector(0, 0), painter.first_pose
    pose[:] = np.nan
    for body, trial in trials:
        if trial.genome == 0:
            centre = body.position
            break
    for limb in limbs:
        if limb.genome == 0 and 0 <= limb.part < len(pose):
            ends = pose[limb.part]
            (ends[0], ends[1]), (ends[2], ends[3]) = limb.position, limb.end
    sketch.follow(centre - Vector(0, painter.side / 8), painter.side)
    painter.paint_body(sketch, task, centre, pose)
    if len(painter.curves):
        painter.paint_curves(sketch, task.elapsed)
    tick = max(min(task.elapsed, task.ticks), 0)
    for trajectory in painter.trajectories:
        centre = Vector(trajectory.centres[tick, 0], trajectory.centres[tick, 1])
        sketch.pane(trajectory.title, centre, painter.side / 2)
        painter.paint_body(sketch, task, centre, trajectory.poses[tick])
        sketch.close()
