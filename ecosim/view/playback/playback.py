"""Play, pause, step and skip: the speeds on offer, the time that each frame gives to simulating, and the notices at the
limit, in the past and in a time-lapse.
"""

import math
import time
from functools import partial
from typing import cast

from ecosim.protocols.controls import TIME_LAPSE_TICKS, ControllableRun
from ecosim.protocols.scene import Recording, SceneSource
from ecosim.view.desktop.frame_timer import FRAMES_PER_SECOND
from ecosim.view.playback.background_jobs import BackgroundJobs

SPEEDS = (*(2.0**power for power in range(-4, 7)), math.inf)  # ticks a frame

# Input waits for the current frame and then for its own, and the two together must take less than 100 ms.
_SECONDS_PER_FRAME = 0.015  # for advancing the run
_SLOW_TICK_SECONDS = 0.006
_SECONDS_PER_FRAME_WITH_INPUT = 0.004
_FRAMES_PER_SKIP = 10
# Playing the past faster than this counts as seeking, and is done in the background.
_MAX_PAST_SPEED = 4  # ticks a frame


class Playback:
    """This playback drives a run that can only go forwards. `speed` is in ticks a frame."""

    def __init__(self, source: SceneSource, close_at_limit: bool = False) -> None:
        self._source = source
        self.speed = min(SPEEDS, key=lambda speed: abs(speed - source.scene_info.speed))
        self.paused = source.at_limit is not None
        self._close_at_limit = close_at_limit
        self._skip_frames = 0
        self._tick_fraction = 0.0
        self._max_ticks_per_frame = 1_000_000
        self._seconds_per_tick = 0.0
        self._yielded_to_input = False
        self._time_budget = _SECONDS_PER_FRAME

    @property
    def source(self) -> SceneSource:
        return self._source

    @property
    def other_branch(self) -> SceneSource | None:
        """The old branch, if the run has been forked."""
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
        """Whether the arena is left undrawn, to give all the time to the run."""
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

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]

    def reset_speed(self) -> None:
        self.speed = 1.0

    def step(self) -> None:
        self.paused = True
        self._advance(1)

    def skip(self) -> None:
        self.paused, self._skip_frames = False, _FRAMES_PER_SKIP

    def run_frame(self, *, has_input: bool = False) -> None:
        """Run one frame's ticks. Ticks that there was no time for are not made up later.

        A frame that `has_input` to respond to runs fewer ticks. It leaves out a slow tick, but never in two frames in a
        row.
        """
        self._time_budget = _SECONDS_PER_FRAME_WITH_INPUT if has_input else _SECONDS_PER_FRAME
        self._yielded_to_input = has_input and self._is_slow and not self._yielded_to_input
        if self._yielded_to_input:
            return
        if self.skipping:
            self._skip_frames -= 1
            self._advance(self._max_ticks_per_frame)
        elif self.running:
            self._skip_frames = 0
            ticks, self._tick_fraction = divmod(self._tick_fraction + min(self.speed, self._max_ticks_per_frame), 1)
            self._advance(int(ticks))

    @property
    def _is_slow(self) -> bool:
        return self._seconds_per_tick > _SLOW_TICK_SECONDS

    def _advance(self, ticks: int) -> None:
        if ticks and not self.ended and not self.finished:
            self._run_ticks(ticks)

    def _run_ticks(self, ticks: int) -> None:
        self._after_advance(ticks, self._timed_advance(ticks, self.source))

    def _timed_advance(self, ticks: int, source: SceneSource) -> float:
        """Advance the source, and return the seconds that each tick took."""
        before, began = source.tick, time.perf_counter()
        # The source finishes the tick that it has begun, so that one must fit too.
        source.advance(ticks, max(self._time_budget - self._seconds_per_tick, 0))
        return (time.perf_counter() - began) / max(source.tick - before, 1)

    def _after_advance(self, ticks: int, seconds_per_tick: float) -> None:
        self._seconds_per_tick = seconds_per_tick
        if self.source.at_limit:
            self.paused, self._skip_frames = True, 0


class RewindablePlayback(Playback):
    """This playback drives a run that can also go back to an earlier tick."""

    def __init__(self, recording: Recording, close_at_limit: bool = False) -> None:
        super().__init__(recording, close_at_limit)
        self.held = False
        """True while the user drags the timeline."""
        self._pending_seek: int | None = None

    @property
    def recording(self) -> Recording:
        return cast(Recording, self.source)

    def seek(self, tick: int) -> None:
        """Go to a tick at the next frame. Only the last request counts: a drag asks faster than a file is read."""
        first, last = self.recording.span
        self._pending_seek = min(max(tick, first), last)

    def step(self, ticks: int = 1) -> None:
        self.paused = True
        self.seek((self.source.tick if self._pending_seek is None else self._pending_seek) + ticks)

    def apply_seek(self) -> bool:
        """Carry out the pending seek, and return whether there was one."""
        target, self._pending_seek = self._pending_seek, None
        if target is not None:
            self._go_to(target)
        return target is not None

    def _go_to(self, tick: int) -> None:
        self.recording.seek(tick)

    def run_frame(self, *, has_input: bool = False) -> None:
        if not self.apply_seek() and not self.held:
            super().run_frame(has_input=has_input)


class ReplayPlayback(RewindablePlayback):
    """This playback drives a finished replay."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording)
        # A replay skips ticks at no cost, so at maximum speed it would reach its end in one frame.
        first, last = recording.span
        self._max_ticks_per_frame = max(128, (last - first) // (5 * FRAMES_PER_SECOND))

    @property
    def ended(self) -> bool:
        return super().ended or self.source.tick >= self.recording.span[1]

    @property
    def notice(self) -> str | None:
        is_time_lapse = getattr(self.source, "in_time_lapse", False)
        return super().notice or (
            "Time-lapse: these ticks ran so fast that only some were recorded." if is_time_lapse else None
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
    """This playback drives a live run that can be changed and rewound. `max_wait` is passed to its `BackgroundJobs`."""

    def __init__(
        self, controller: ControllableRun, close_at_limit: bool = False, max_wait: float | None = None
    ) -> None:
        super().__init__(controller, close_at_limit)
        self.jobs = BackgroundJobs(controller, max_wait)
        self._max_ticks_per_frame = TIME_LAPSE_TICKS
        self._step_pending = False
        # The target ticks of the seeks that are queued or running.
        self._seek_targets: list[int] = []

    @property
    def source(self) -> SceneSource:
        return self.jobs.shown

    @property
    def controller(self) -> ControllableRun:
        """The run, or a snapshot of it. Only read it: every change must go through `jobs`."""
        return cast(ControllableRun, self.jobs.shown)

    @property
    def other_branch(self) -> SceneSource | None:
        return self.controller.other_branch

    @property
    def in_past(self) -> bool:
        return self.controller.tick < self.controller.span[1]

    @property
    def ended(self) -> bool:
        return super().ended or (self.controller.failure is not None and not self.in_past)

    @property
    def notice(self) -> str | None:
        if self.in_past:
            replacing = ", and replaces the old branch" if self.other_branch else ""
            return f"You are viewing the past. A change here forks the run into two branches{replacing}."
        if self.controller.failure is not None:
            return f"{self.controller.failure} (Rewind to continue from an earlier tick.)"
        return super().notice

    def seek(self, tick: int) -> None:
        """Seek, and pause if that rewinds, so that the user has time to change something."""
        self.paused = self.paused or tick < self.controller.span[1]
        super().seek(tick)

    def step(self, ticks: int = 1) -> None:
        if ticks < 0:
            if self._seek_targets and self._pending_seek is None:
                self._pending_seek = self._seek_targets[-1]
            super().step(ticks)
        else:
            self.apply_seek()
            self.paused, self._step_pending = True, self.jobs.busy
            self._advance(not self._step_pending)

    @property
    def seeking(self) -> bool:
        return self._pending_seek is not None

    def _go_to(self, tick: int) -> None:
        self._seek_targets.append(tick)
        self.jobs.submit(
            f"Going to tick {tick:,}", lambda controller: controller.seek(tick), lambda _: self._seek_targets.pop(0)
        )

    def run_frame(self, *, has_input: bool = False) -> None:
        if self.jobs.busy:
            return
        if self._step_pending:
            self.step()
        elif (
            not (self.seeking or self.held or (self.running and self.speed > _MAX_PAST_SPEED))
            and self.controller.needs_resimulation
        ):
            self.jobs.submit("Simulating this tick again", lambda controller: controller.resimulate())
        else:
            super().run_frame(has_input=has_input)

    def _run_ticks(self, ticks: int) -> None:
        if self._is_slow or (self.in_past and ticks > _MAX_PAST_SPEED):
            self.jobs.submit("", partial(self._timed_advance, ticks), partial(self._after_advance, ticks))
        else:
            super()._run_ticks(ticks)

    def _after_advance(self, ticks: int, seconds_per_tick: float) -> None:
        """Also limit the ticks of a frame to what fits, since a world may run them all without checking the clock."""
        super()._after_advance(ticks, seconds_per_tick)
        fitting = _SECONDS_PER_FRAME / max(seconds_per_tick, 1e-7)
        # Asked for fewer, a generational world keeps every frame, and would never again be quick enough for more.
        minimum = 1 if self._is_slow else TIME_LAPSE_TICKS
        self._max_ticks_per_frame = max(int(min(fitting, max(2 * ticks, self._max_ticks_per_frame))), minimum)
