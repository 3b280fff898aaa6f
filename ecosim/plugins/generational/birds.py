"""Birds evolve to flap, in deliberately crude physics: their lift, sinking, wing length, colours and length of flight,
and the limit on their number.

A hand that moves down lifts the body, and more so the further out it is. One tick is one frame, whatever the world's
`dt`. The genome has a curve for the angle of the shoulder, and one for that of the elbow.
"""

import math
from functools import partial
from typing import Annotated, Any

import numpy as np

import ecosim
from ecosim import Body, Context, Vector, setting, shared
from ecosim.genetics import (
    PERIOD,
    ChampionPainter,
    CurveSettings,
    LocomotionTask,
    Trial,
    TrialState,
    curve_at,
    curve_mutation,
)
from ecosim.kernels import Array, no_allocation, sine_and_cosine, span, subroutine, unsigned

MAX_BIRDS = 200_000
# The most frames of wing strokes that are worked out ahead: for one bird, and for all of them together.
MAX_PLANNED_FRAMES, MAX_PLANNED_FRAMES_IN_ALL = 320, 4_000_000
BODY, ELBOW, HAND, BONE = "#4cc191", "#4d71e3", "#ef2f32", "#e8eef6"

# How far out from the body the elbow is, and how far below it; and the same for the hand.
Wing = tuple[float, float, float, float]
# The height that a bird gains in a frame, and its minimum height after that frame.
WingStroke = tuple[float, float]


@subroutine
def wing(shoulder: float, elbow: float, limb: float) -> Wing:
    (sin_a, cos_a), (sin_e, cos_e) = sine_and_cosine(shoulder), sine_and_cosine(elbow)
    # The forearm points along shoulder + 180 - elbow.
    out, down = sin_a + cos_a * sin_e - sin_a * cos_e, cos_a - cos_a * cos_e - sin_a * sin_e
    return limb * sin_a, limb * cos_a, limb * out, limb * down


@subroutine
def height_after(height: float, stroke: WingStroke) -> float:
    return max(height + stroke[0], stroke[1])


@subroutine
def write_pose(pose: Array, x: float, y: float, wing: Wing) -> None:
    """Write the left and the right arm, and then the forearms, of a bird whose body is at x, y."""
    elbow_out, elbow_down, out, down = wing
    for side in range(2):
        arm, forearm, outwards = pose[side], pose[2 + side], 2 * side - 1
        elbow = x + outwards * elbow_out, y + elbow_down
        arm[0], arm[1], arm[2], arm[3] = x, y, *elbow
        forearm[0], forearm[1], forearm[2], forearm[3] = *elbow, x + outwards * out, y + down


class Birds(LocomotionTask):
    """This task flies a bird for each genome, and measures its `peak` and final `height`."""

    prefab, limb_prefab = "bird", "wing"
    fitness = "peak"
    transient = (*LocomotionTask.transient, "stride", "plans", "planned_from", "planned_to", "flown", "hands")

    # The settings `limb`, `lift` and `sink`.
    rules: tuple[float, float, float] = shared((0.0, 0.0, 0.0))
    # The genes from one of a genome's curves to the next.
    stride: int = shared(0)
    # `plans[genome, n]` is the `WingStroke` after the frame `planned_from + n`. They last until the frame `planned_to`.
    plans: Array = shared(np.empty((0, 0, 2)))
    planned_from: int = shared(0)
    planned_to: int = shared(0)
    # For each genome: the x and y that its bird last flew to, and the frame in which it arrived.
    flown: Array = shared(np.empty((0, 3)))
    # Working space for how far out and down a hand is, in each frame of a plan.
    hands: Array = shared(np.empty((2, MAX_PLANNED_FRAMES + 1)))

    def __init__(self, curves: CurveSettings, frames: int, height: float, rules: tuple[float, float, float]) -> None:
        spec, limb = curves.genome_spec({"shoulder": (0, 180), "elbow": (0, 180)}, {}, steps_per_unit=1.0), rules[0]
        super().__init__(spec, frames, 1.0, np.full(4, limb / 20), [BONE] * 4)
        self.height, self.rules, self.view, self.stride = height, rules, 12 * limb, spec.stride

    def wing_at(self, genes: Array, frame: float) -> Wing:
        return wing(curve_at(genes, 0, frame), curve_at(genes, self.stride, frame), self.rules[0])

    def stroke_of(self, down_before: float, out: float, down: float) -> WingStroke:
        """The stroke that a hand's movement in one frame gives. Neither the body nor the hand goes below the ground."""
        _, lift, sink = self.rules
        return (down - down_before) * abs(out) * lift - sink, max(down, 0.0)

    def plan(self, genome: int) -> None:
        """Work out a bird's strokes for many frames at once, so the processor can compute several sines together."""
        genes, plan, outs, downs = self.clamped[genome], self.plans[genome], self.hands[0], self.hands[1]
        first, frames = float(self.planned_from), self.planned_to - self.planned_from
        stride, limb, period = self.stride, self.rules[0], genes[PERIOD]
        # If both curves have one whole period, the strokes of a single period serve for all the others.
        repeats = period == genes[stride + PERIOD] and period == math.floor(period) < frames
        count = int(period) if repeats else frames
        for n in span(0, count + 1):
            outs[n], downs[n] = curve_at(genes, 0, first + n), curve_at(genes, stride, first + n)
        for n in span(0, count + 1):
            _, _, outs[n], downs[n] = wing(outs[n], downs[n], limb)
        for n in range(count):
            plan[n, 0], plan[n, 1] = self.stroke_of(downs[n], outs[n + 1], downs[n + 1])
        for n in span(count, frames):
            plan[n, 0], plan[n, 1] = plan[n - unsigned(count), 0], plan[n - unsigned(count), 1]

    def ticks_within(self, leap: int) -> int:
        """A leap ends where the plans do."""
        return min(leap, self.planned_to - self.elapsed)

    def set_genes(self, genes: Array) -> None:
        """Also drop the plans of the last generation."""
        super().set_genes(genes)
        if len(self.plans) != (count := len(genes)):
            self.plans = np.empty((count, min(MAX_PLANNED_FRAMES, MAX_PLANNED_FRAMES_IN_ALL // max(count, 1)), 2))
            self.flown, self.poses = np.empty((count, 3)), np.empty((count, 4, 4))
        self.planned_to = 0
        self.flown.fill(0)

    def first_poses(self, genes: Array) -> tuple[Array, Array]:
        self._fill_poses(genes, self.height, 2.4 * self.view / len(genes), poses := np.empty((len(genes), 1, 4, 4)))
        return poses[:, 0, 0, :2], poses[:, 0]

    def trajectory(self, genes: Array) -> tuple[Array, Array]:
        self._fill_poses(genes[None], self.height, 0.0, poses := np.empty((1, self.ticks + 1, 4, 4)))
        return poses[0, :, 0, :2], poses[0]

    @no_allocation
    def _fill_poses(self, genes: Array, start_height: float, gap: float, poses: Array) -> None:
        """Fill in `poses[genome, frame]`. The first bird is in the middle, and the others on either side in turn."""
        for genome in range(len(genes)):
            x, height, down_before = ((genome + 1) >> 1) * (genome % 2 - 0.5) * gap, start_height, 0.0
            for frame in range(poses.shape[1]):
                pose = _, _, out, down = self.wing_at(genes[genome], float(frame))
                if frame:
                    height = height_after(height, self.stroke_of(down_before, out, down))
                down_before = down
                write_pose(poses[genome, frame], x, -height, pose)

    def measures(self, rows: Array, body: Any, trial: Any) -> dict[str, Array]:
        return {"peak": self.by_genome(trial.peak, rows), "height": -self.by_genome(body.position[:, 1], rows)}

    def setup(self) -> str:
        return str((self.ticks, self.height, self.rules))

    def paint_details(self, sketch: ecosim.Sketch, centre: Vector, pose: Array) -> None:
        limb = self.rules[0]
        sketch.circle(centre, limb / 4, BODY)
        for part in range(4):
            sketch.circle((pose[part, 2], pose[part, 3]), limb / 9, ELBOW if part < 2 else HAND)


@ecosim.system(leaps=True)
def plan_strokes(task: Birds) -> None:
    if not task.planned_from <= task.elapsed < task.planned_to:
        frames = max(min(task.plans.shape[1], task.ticks - task.elapsed), 1)
        task.planned_from, task.planned_to = task.elapsed, task.elapsed + frames
        for genome in range(len(task.clamped)):
            task.plan(genome)


@ecosim.system(leaps=True)
def fly(body: Body, trial: Trial, ctx: Context, task: Birds) -> None:
    x, height, peak = body.position.x, -body.position.y, trial.peak
    if not abs(x) + abs(height) + abs(peak) < math.inf:
        trial.state = TrialState.BROKEN
    if trial.state == TrialState.BROKEN or not 0 <= trial.genome < len(task.clamped):
        return
    genome, first, frames = unsigned(trial.genome), task.elapsed - task.planned_from, task.ticks_within(ctx.leap)
    for n in span(first, first + frames):
        height = height_after(height, (task.plans[genome, n, 0], task.plans[genome, n, 1]))
        peak = max(peak, height)
    body.position, trial.peak = Vector(x, -height), peak
    task.flown[genome, 0], task.flown[genome, 1], task.flown[genome, 2] = x, -height, task.elapsed + frames


@ecosim.system(leaps=True, on_demand=True)
def spread_wings(task: Birds) -> None:
    """Write each bird's pose. That of a bird that is broken or gone is NaN, so that it is not drawn."""
    for genome in range(len(task.flown)):
        x, y, frame = task.flown[genome]
        if frame == task.elapsed:
            write_pose(task.poses[genome], x, y, task.wing_at(task.clamped[genome], frame))
        else:
            task.poses[genome].fill(np.nan)


class DriftSettings(ecosim.Settings):
    """These settings give the size of each change that the mutation 'drift' makes."""

    point_step: Annotated[float, setting("Largest change to each point of a curve, in degrees", min=0)] = 10.0
    shared_step: Annotated[float, setting("Largest change that is made to both periods together, in frames", min=0)] = (
        10.0
    )
    own_step: Annotated[float, setting("Largest further change to each period alone, in frames", min=0)] = 1.0
    resize_chance: Annotated[float, setting("Probability that a curve gains or loses a point", min=0, max=1)] = 0.2


DEFAULT_DRIFT = DriftSettings.model_construct()


def plugin(
    app: ecosim.App,
    curves: Annotated[
        CurveSettings, setting("The genome's curves, for the shoulder and the elbow. Periods are in frames")
    ],
    frames: Annotated[int, setting("Length of a flight, in frames. A frame is one tick", min=1, max=100_000)] = 300,
    height: Annotated[float, setting("Height at which a bird starts", min=0, max=1e6)] = 200.0,
    limb: Annotated[float, setting("Length of the upper arm, and also of the forearm", min=1, max=1e4)] = 100.0,
    lift: Annotated[
        float,
        setting(
            "Strength of a wingbeat. A bird gains lift x how far out its hand is x how far the hand moves down",
            min=0,
            max=1e3,
        ),
    ] = 0.005,
    sink: Annotated[float, setting("Height that a bird loses in each frame", min=0, max=1e6)] = 1.0,
    drift: Annotated[DriftSettings, setting("Sizes of the changes that the mutation 'drift' makes")] = DEFAULT_DRIFT,
) -> None:
    task = Birds(curves, frames, height, (limb, lift, sink))
    moving = plan_strokes, fly.only(task.prefab)
    task.install(
        app, curves, radius=limb / 5, max_population=MAX_BIRDS, move_systems=moving, pose_systems=[spread_wings]
    )
    ChampionPainter(task).install(app)
    app.offer("mutation", "drift", partial(curve_mutation.drift, **drift.model_dump()))
    if "drift" not in app.settings["evolve"]["mutation"]:
        app.without_dials("drift.*")
    app.warn_if_set("drift", because="no mutation is 'drift'", when=lambda world: task.breeds_without(app, "drift"))
    app.offer("fitness", "peak", lambda measures: measures["peak"])
    app.offer("fitness", "height", lambda measures: measures["height"])
