"""When a run moves on, and by how much."""

import math
import time
from functools import partial
from typing import cast

from ecosim.protocols.controls import TIME_LAPSE_TICKS, ControllableRun
from ecosim.protocols.scene import Recording, SceneSource
from ecosim.view.desktop.frame_timer import FRAMES_A_SECOND
from ecosim.view.playback.background_jobs import BackgroundJobs

SPEEDS = (*(2.0**power for power in range(-4, 7)), math.inf)  # ticks a frame

# An event waits for the frame in hand and then for its own, and the two must take less than 100 ms.
_SECONDS_A_FRAME = 0.015  # for the source
_SECONDS_A_SLOW_TICK = 0.006
_SECONDS_WHILE_ANSWERING = 0.004
_FRAMES_A_SKIP = 10
# Playing the past any faster is seeking.
_MOST_PLAYED = 4  # ticks a frame


class Playback:
    """Drives a run that only goes forwards."""

    def __init__(self, source: SceneSource, close_at_limit: bool = False) -> None:
        self._source = source
        self.speed = min(SPEEDS, key=lambda speed: abs(speed - source.scene_info.speed))
        self.paused = source.at_limit is not None
        self._close_at_limit = close_at_limit
        self._skip_frames = 0
        self._owed = 0.0
        self._flat_out = 1_000_000
        self._seconds_a_tick = 0.0
        self._gave_way = False
        self._seconds = _SECONDS_A_FRAME

    @property
    def source(self) -> SceneSource:
        return self._source

    @property
    def other(self) -> SceneSource | None:
        """The future that a fork left."""
        return None

    @property
    def ended(self) -> bool:
        return self.source.ending is not None

    @property
    def running(self) -> bool:
        return not self.paused and not self.ended

    @property
    def finished(self) -> bool:
        """Whether the window should close."""
        return self._close_at_limit and (self.source.at_limit is not None or self.ended)

    @property
    def skipping(self) -> bool:
        """Whether the field goes undrawn, to leave all the time to the run."""
        return self._skip_frames > 0 and self.running and not self.finished

    @property
    def notice(self) -> str | None:
        if not self.ended and not self.finished and self.paused and (limit := self.source.at_limit):
            return f"Paused at the limit of {limit}. Press Space to continue."
        return self.source.ending

    @property
    def speed_name(self) -> str:
        if math.isinf(self.speed):
            return "max"
        times = "\N{MULTIPLICATION SIGN}"
        return f"{self.speed:.0f}{times}" if self.speed >= 1 else f"1/{1 / self.speed:.0f}{times}"

    def toggle(self) -> None:
        self.paused = not self.paused

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]

    def reset_speed(self) -> None:
        self.speed = 1.0

    def step(self) -> None:
        self.paused = True
        self._advance(1)

    def skip(self) -> None:
        self.paused, self._skip_frames = False, _FRAMES_A_SKIP

    def run_frame(self, *, answering: bool = False) -> None:
        """Make one frame's ticks. Those that there was no time for are not made up later.

        A frame that is `answering` the user makes fewer, and leaves out a slow one, though never two frames running.
        """
        self._seconds = _SECONDS_WHILE_ANSWERING if answering else _SECONDS_A_FRAME
        self._gave_way = answering and self._is_slow and not self._gave_way
        if self._gave_way:
            return
        if self.skipping:
            self._skip_frames -= 1
            self._advance(self._flat_out)
        elif self.running:
            self._skip_frames = 0
            ticks, self._owed = divmod(self._owed + min(self.speed, self._flat_out), 1)
            self._advance(int(ticks))

    @property
    def _is_slow(self) -> bool:
        return self._seconds_a_tick > _SECONDS_A_SLOW_TICK

    def _advance(self, ticks: int) -> None:
        if ticks and not self.ended and not self.finished:
            self._drive(ticks)

    def _drive(self, ticks: int) -> None:
        self._after(ticks, self._timed(ticks, self.source))

    def _timed(self, ticks: int, source: SceneSource) -> float:
        """Advance, and give the seconds that a tick took."""
        before, began = source.tick, time.perf_counter()
        # The source finishes the tick that it has begun, so that one must fit too.
        source.advance(ticks, max(self._seconds - self._seconds_a_tick, 0))
        return (time.perf_counter() - began) / max(source.tick - before, 1)

    def _after(self, ticks: int, seconds_a_tick: float) -> None:
        self._seconds_a_tick = seconds_a_tick
        if self.source.at_limit:
            self.paused, self._skip_frames = True, 0


class RewindablePlayback(Playback):
    """Drives a run that can also go back."""

    def __init__(self, recording: Recording, close_at_limit: bool = False) -> None:
        super().__init__(recording, close_at_limit)
        self.held = False
        """True while the user holds the timeline."""
        self._sought: int | None = None

    @property
    def recording(self) -> Recording:
        return cast(Recording, self.source)

    def seek(self, tick: int) -> None:
        """Go to a tick at the next frame. Only the last counts: a drag asks faster than a file answers."""
        first, last = self.recording.span
        self._sought = min(max(tick, first), last)

    def step(self, ticks: int = 1) -> None:
        self.paused = True
        self.seek((self.source.tick if self._sought is None else self._sought) + ticks)

    def catch_up(self) -> bool:
        """Make the seek that is waiting, if there is one."""
        sought, self._sought = self._sought, None
        if sought is not None:
            self._go_to(sought)
        return sought is not None

    def _go_to(self, tick: int) -> None:
        self.recording.seek(tick)

    def run_frame(self, *, answering: bool = False) -> None:
        if not self.catch_up() and not self.held:
            super().run_frame(answering=answering)


class ReplayPlayback(RewindablePlayback):
    """Drives a finished recording."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        # A recording can skip ticks for nothing, so flat out would reach its end in one frame.
        first, last = recording.span
        self._flat_out = max(128, (last - first) // (5 * FRAMES_A_SECOND))

    @property
    def ended(self) -> bool:
        return super().ended or self.source.tick >= self.recording.span[1]

    @property
    def notice(self) -> str | None:
        lapsed = getattr(self.source, "in_time_lapse", False)
        return super().notice or (
            "Time-lapse: these ticks ran so fast that only some were recorded." if lapsed else None
        )

    def toggle(self) -> None:
        if self.ended:
            self.seek(self.recording.span[0])
            self.paused = False
        else:
            super().toggle()

    def _advance(self, ticks: int) -> None:
        super()._advance(min(ticks, self.recording.span[1] - self.source.tick))


class LivePlayback(RewindablePlayback):
    """Drives a live run that can be changed and rewound. `patience` is that of its `errands`."""

    def __init__(self, bench: ControllableRun, close_at_limit: bool = False, patience: float | None = None) -> None:
        super().__init__(bench, close_at_limit)
        self.errands = BackgroundJobs(bench, patience)
        self._flat_out = TIME_LAPSE_TICKS
        self._step_owed = False
        # Where the seeks that are under way lead.
        self._aims: list[int] = []

    @property
    def source(self) -> SceneSource:
        return self.errands.shown

    @property
    def bench(self) -> ControllableRun:
        """Only to be read: whatever changes it is an errand."""
        return cast(ControllableRun, self.errands.shown)

    @property
    def other(self) -> SceneSource | None:
        return self.bench.other_branch

    @property
    def in_past(self) -> bool:
        return self.bench.tick < self.bench.span[1]

    @property
    def ended(self) -> bool:
        return super().ended or (self.bench.failure is not None and not self.in_past)

    @property
    def notice(self) -> str | None:
        if self.in_past:
            dropped = ", and replaces the old branch" if self.other else ""
            return f"You are viewing the past. A change here forks the run into two branches{dropped}."
        if self.bench.failure is not None:
            return f"{self.bench.failure} (Rewind to continue from an earlier tick.)"
        return super().notice

    def seek(self, tick: int) -> None:
        """Rewinding pauses, so that there is time to change something."""
        self.paused = self.paused or tick < self.bench.span[1]
        super().seek(tick)

    def step(self, ticks: int = 1) -> None:
        if ticks < 0:
            self._sought = self._aims[-1] if self._aims and self._sought is None else self._sought
            super().step(ticks)
        else:
            self.catch_up()
            self.paused, self._step_owed = True, self.errands.busy
            self._advance(not self._step_owed)

    @property
    def seeking(self) -> bool:
        return self._sought is not None

    def _go_to(self, tick: int) -> None:
        self._aims.append(tick)
        self.errands.send(f"Going to tick {tick:,}", lambda bench: bench.seek(tick), lambda _: self._aims.pop(0))

    def run_frame(self, *, answering: bool = False) -> None:
        if self.errands.busy:
            return
        if self._step_owed:
            self.step()
        elif (
            not (self.seeking or self.held or (self.running and self.speed > _MOST_PLAYED))
            and self.bench.needs_resimulation
        ):
            self.errands.send("Simulating this tick again", lambda bench: bench.resimulate())
        else:
            super().run_frame(answering=answering)

    def _drive(self, ticks: int) -> None:
        if self._is_slow or (self.in_past and ticks > _MOST_PLAYED):
            self.errands.send("", partial(self._timed, ticks), partial(self._after, ticks))
        else:
            super()._drive(ticks)

    def _after(self, ticks: int, seconds_a_tick: float) -> None:
        """A world may leap over all the ticks that are asked for without looking at the clock, so ask for what fits."""
        super()._after(ticks, seconds_a_tick)
        fitting = _SECONDS_A_FRAME / max(seconds_a_tick, 1e-7)
        # Asked for fewer, a generational world keeps every frame, and would never again be quick enough for more.
        least = 1 if self._is_slow else TIME_LAPSE_TICKS
        self._flat_out = max(int(min(fitting, max(2 * ticks, self._flat_out))), least)
