"""Adds the world's `[[events]]` to the run loop, which then stops at each tick that has one, and at no other."""

import math
import time
from typing import Any, Self, cast

from ecosim.app.app import App
from ecosim.compiler.kernel import compile_timer
from ecosim.files.events import Event
from ecosim.files.world_settings import WorldSettings
from ecosim.run.event_schedule import EventProgress
from ecosim.run.limits import Limit
from ecosim.run.loop import RunLoop


class EventLoop(RunLoop):
    """This run loop checks the world's events as it places the founders, and makes each when it is due.

    An event may load the world again, which makes another run loop. So this module and those of `ecosim.replay` that
    make events need each other, and their imports cannot stand at the top.
    """

    def __init__(self, name: str, settings: WorldSettings, app: App) -> None:
        super().__init__(name, settings, app)
        self.event_progress = EventProgress()
        self.event_warnings: list[str] = []

    @property
    def events(self) -> list[Event]:
        return self.settings.events or []

    def populate(self) -> None:
        super().populate()
        if self.events:
            from ecosim.replay.event_checks import check_events

            check_events(cast(Any, self), cast(Any, self.app.origins))

    def run_to(
        self, limit: Limit, seconds: float = math.inf, *, keep_to_time: bool = False, before_events: bool = False
    ) -> Self:
        """As `RunLoop.run_to`. The events of the last tick are made too, unless it is to stop `before_events`."""
        deadline, has_run = time.perf_counter() + seconds, False
        while True:
            is_over = limit.is_reached(self.world) or (has_run and time.perf_counter() > deadline)
            if not (is_over and before_events):
                self._make_due_events()
            if has_run and (is_over or self.ending):
                return self
            until = self.event_progress.until_next(self.world, self.events, limit)
            super().run_to(until, deadline - time.perf_counter(), keep_to_time=keep_to_time)
            has_run = True

    def _make_due_events(self) -> None:
        if (self.events or self.event_progress.gradual) and not self.failed:
            from ecosim.replay.events import make_due_events

            began, compiled = time.perf_counter(), compile_timer.seconds
            make_due_events(cast(Any, self))
            self.seconds += time.perf_counter() - began - (compile_timer.seconds - compiled)
