"""What there is to see of a moving task, besides the generation itself: its champions."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

import ecosim
from ecosim import PALETTE, App, Body, Canvas, Query, Sketch, Struct, Vector, World, shared
from ecosim.genetics.locomotion import Limb, LocomotionTask, Trial
from ecosim.genetics.periodic import PERIOD, curve_at
from ecosim.kernels import Array

PANES = 4
_CURVE_SAMPLES = 120
# The ground is drawn this many views to each side, which covers the widest window.
_VIEWS_OF_GROUND = 4


class _Named(Struct):
    """A limb, a curve or a ruler. `number` is its place in a pose or in the genes."""

    name: str = shared("")
    colour: str = shared("")
    number: int = shared(0)

    def __init__(self, name: str, colour: str = "", number: int = 0) -> None:
        self.name, self.colour, self.number = name, colour, number


class _Film(Struct):
    """Where a champion's body is in each tick of a try, and its pose."""

    title: str = shared("")
    centres: Array = shared(np.empty((0, 2)))
    poses: Array = shared(np.empty((0, 0, 4)))

    def __init__(self, title: str, centres: Array, poses: Array) -> None:
        self.title, self.centres, self.poses = title, np.ascontiguousarray(centres), poses


class ChampionPainter(Struct):
    """Earlier champions are tried again only when somebody looks, so a headless run pays nothing."""

    # Of the square that the camera shows.
    side: float = shared(0.0)
    rulers: tuple[_Named, ...] = shared([_Named])
    length_unit: str = shared("")
    # In the order in which they are drawn.
    limbs: tuple[_Named, ...] = shared([_Named])
    radii: Array = shared(np.empty(0))
    films: tuple[_Film, ...] = shared([_Film])

    # The first of a generation is the last one's best, or else a founder: a pasted DNA, if there is one.
    first_genes: Array = shared(np.empty(0))
    first_pose: Array = shared(np.empty((0, 4)))

    # The chart of its curves: the time that it spans and that a tick takes, and the range of the angles.
    title: str = shared("")
    curves: tuple[_Named, ...] = shared([_Named])
    time_unit: str = shared("")
    span: float = shared(0.0)
    tick: float = shared(0.0)
    low: float = shared(0.0)
    high: float = shared(0.0)

    def __init__(self, task: LocomotionTask) -> None:
        self._task, kind = task, task.kind
        self.side, self.tick, self.radii = task.view, task.tick, np.array(task.radii, float)
        self.length_unit, self.time_unit = task.length_unit, task.time_unit
        self.rulers, self.first_pose = tuple(map(_Named, task.ruled)), np.empty((len(task.radii), 4))
        colours = [*dict.fromkeys(reversed(task.colours))]
        limbs = (_Named("", colour, part) for part, colour in enumerate(task.colours))
        self.limbs = tuple(sorted(limbs, key=lambda limb: colours.index(limb.colour)))
        coloured = zip(kind.curves, PALETTE, strict=False)
        self.curves = tuple(_Named(*each, number * kind.stride) for number, each in enumerate(coloured))
        self.low, self.high = min(low for low, _ in kind.curves.values()), max(high for _, high in kind.curves.values())
        self._film: Callable[[bytes], tuple[Array, Array]] = lru_cache(2 * PANES)(
            lambda genes: task.film(kind.held_alone(np.frombuffer(genes)))
        )
        self._genes: Array | None = None
        self._champions: object = None

    def install(self, app: App) -> None:
        task = self._task
        app.add_painter(self._follow_generation, steady=True)
        trials, limbs = ecosim.only(task.prefab), ecosim.only(task.limb_prefab)
        app.add_painter(paint_parade.bind(parade=self, task=task, trials=trials, limbs=limbs))

    def _follow_generation(self, world: World, canvas: Canvas) -> None:
        """It draws nothing, but prepares what `paint_parade` does."""
        task, kind = self._task, self._task.kind
        if task.genes is not self._genes:
            self._genes, self.first_genes = task.genes, kind.held_alone(task.genes[0])
            longest = self.first_genes[PERIOD : len(kind.curves) * kind.stride : kind.stride].max()
            whose = "The champion's" if task.elites else "The first one's"
            self.title = f"{whose} angles" + ("" if task.time_unit else ", by frame")
            self.span = min(longest, task.ticks * task.tick)
        if task.champions is not self._champions:
            places = np.linspace(0, len(task.champions) - 1, min(len(task.champions), PANES)).tolist()
            self.films = tuple(self._film_of(*task.champions[round(place)]) for place in places)
            self._champions = task.champions

    def _film_of(self, generation: int, fitness: float, genes: Array) -> _Film:
        score = f"{fitness:,.0f}" if abs(fitness) >= 100 else f"{fitness:.1f}"
        return _Film(f"Generation {generation:,}: fitness {score}", *self._film(genes.tobytes()))

    def paint_figure(self, sketch: Sketch, task: LocomotionTask, centre: Vector, pose: Array) -> None:
        # In whole views, so that the ground seldom changes from one frame of a replay to the next.
        middle, reach = np.rint(centre.x / self.side) * self.side, _VIEWS_OF_GROUND * self.side
        sketch.rect((middle - reach, 0.0), (2 * reach, 20 * self.side), "#24483f")
        task.paint_ground(sketch, middle - reach, middle + reach)
        for ruler in self.rulers:
            sketch.ruler(ruler.name, self.length_unit)
        for limb in self.limbs:
            ends = pose[limb.number]
            sketch.rod((ends[0], ends[1]), (ends[2], ends[3]), self.radii[limb.number], limb.colour)
        task.paint_trimmings(sketch, centre, pose)

    def paint_curves(self, sketch: Sketch, elapsed: int) -> None:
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
def paint_parade(
    sketch: Sketch, trials: Query[Body, Trial], limbs: Query[Limb], parade: ChampionPainter, task: LocomotionTask
) -> None:
    centre, pose = Vector(0, 0), parade.first_pose
    pose[:] = np.nan
    for body, trial in trials:
        if trial.genome == 0:
            centre = body.position
            break
    for limb in limbs:
        if limb.genome == 0 and 0 <= limb.part < len(pose):
            ends = pose[limb.part]
            (ends[0], ends[1]), (ends[2], ends[3]) = limb.position, limb.end
    sketch.follow(centre - Vector(0, parade.side / 8), parade.side)
    parade.paint_figure(sketch, task, centre, pose)
    parade.paint_curves(sketch, task.elapsed)
    tick = max(min(task.elapsed, task.ticks), 0)
    for film in parade.films:
        centre = Vector(film.centres[tick, 0], film.centres[tick, 1])
        sketch.pane(film.title, centre, parade.side / 2)
        parade.paint_figure(sketch, task, centre, film.poses[tick])
        sketch.close()
