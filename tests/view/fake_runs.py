"""Fake runs for the view's tests. They need no engine: each tick is a pure function of its number."""

from contextlib import nullcontext
from dataclasses import replace
from typing import get_args

import numpy as np

from ecosim.protocols.controls import Gesture, LiveSetting, SetValue, Tool
from ecosim.protocols.scene import Chart, Colouring, Frame, Look, SceneInfo, Series

SPEED = Colouring("speed", 0.5, 8)
STATE = Colouring("state", 0, 3, ("wander", "eat", "mate", "cooldown"))
ORGANISM = Look("organism", "circle", "#56b4e9", 0.15, True, (SPEED, STATE))
FOOD = Look("food", "diamond", "#7ddf64", 0.15, False)
CHARTS = (
    Chart("Population", (Series("organisms", "population"),), low=0),
    Chart("Speed", (Series("speed", "speed.mean", "speed.sd"),), 0.5, 8),
    Chart("Turnover", (Series("births", "births"), Series("deaths", "deaths"))),
)


class FakeRun:
    """A live run of circling organisms, which logs the calls to `advance` in `asked`."""

    def __init__(self, count=60, side=50.0, *, ends_at=None, limit=None, max_ticks_at_once=10**9, charts=CHARTS):
        self.scene_info = SceneInfo("pond", 7, (side, side), 0.1, (FOOD, ORGANISM), charts)
        self.tick = 0
        self.asked = []
        self._ends_at = ends_at
        self._limit = limit
        self._max_ticks_at_once = max_ticks_at_once
        self._draws = np.random.default_rng(1).random((count, 5))

    @property
    def ending(self):
        return "every organism has died" if self.tick == self._ends_at else None

    @property
    def at_limit(self):
        return f"{self._limit} ticks" if self.tick == self._limit else None

    def advance(self, ticks, seconds):
        assert ticks >= 1
        assert self.ending is None
        self.asked.append((ticks, seconds))
        if self._limit is not None and self.tick < self._limit:
            ticks = min(ticks, self._limit - self.tick)
        self.tick += min(ticks, self._max_ticks_at_once)
        if self._ends_at is not None:
            self.tick = min(self.tick, self._ends_at)

    def frame(self):
        draws, side = self._draws, self.scene_info.size[0]
        angle = draws[:, 2] * 7 + self.tick / 20
        organisms = {
            "ids": np.arange(len(draws)),
            "position": 2 + draws[:, :2] * (side - 4) + 2 * np.stack([np.cos(angle), np.sin(angle)], axis=1),
            "radius": 0.05 + 0.2 * draws[:, 3] ** 2,
            "speed": 0.5 + 7.5 * draws[:, 4] * draws[:, 2],
            "state": (4 * draws[:, 4]).astype(np.int64),
        }
        food = draws[::7, 2:4] * side // 1 + 0.5
        return Frame(self.tick, {"organism": organisms, "food": {"ids": np.arange(len(food)), "position": food}})

    def inspect(self, entity):
        return None

    def highlight(self, entity):
        return ()

    def metrics(self):
        ticks = np.arange(0, self.tick + 1, 1 + self.tick // 20_000)
        return {
            "tick": ticks,
            "population": 200 + 100 * np.sin(ticks / 900) + 9 * np.sin(ticks / 17),
            "speed.mean": 2 + np.log1p(ticks / 2000),
            "speed.sd": 0.7 + 0.2 * np.sin(ticks / 300),
            "births": 3 + np.sin(ticks / 700),
            "deaths": 3 + np.cos(ticks / 500),
        }


class FakeRecording(FakeRun):
    """A replay of a FakeRun, which logs its seeks in `sought`."""

    def __init__(self, first=100, last=1100, **options):
        super().__init__(ends_at=last, **options)
        self.span = (first, last)
        self.tick = first
        self.sought = []

    def interventions(self):
        return []

    def seek(self, tick):
        assert self.span[0] <= tick <= self.span[1]
        self.sought.append(tick)
        self.tick = tick


class FakeController(FakeRun):
    """A run that can be changed and rewound. It logs its commands in `made`, and refuses the value 13."""

    needs_resimulation, forked_at = False, None

    def __init__(self, **options):
        super().__init__(**options)
        self.latest, self.failure, self.other_branch = 0, None, None
        self.queue, self.made, self.kept = [], [], []
        self.settings = {
            "food.count": LiveSetting("food.count", "Items of food in the arena", 40, 0, 200),
            "food.energy": LiveSetting("food.energy", "What one item gives", 2.5, 0, 10),
            "food.rots": LiveSetting("food.rots", "Whether old food goes bad", False),
            "mating.way": LiveSetting("mating.way", "Who may mate", "any", choices=("any", "alike", "unlike")),
        }

    @property
    def span(self):
        return 0, self.latest

    def advance(self, ticks, seconds):
        super().advance(ticks, seconds)
        self.latest = max(self.latest, self.tick)
        if self.other_branch:
            self.other_branch.tick = self.tick

    def seek(self, tick):
        assert 0 <= tick <= self.latest
        self.tick = tick

    def live_settings(self):
        return list(self.settings.values())

    def tools(self):
        return [Tool(gesture, f"Use the {gesture}.", gesture) for gesture in get_args(Gesture)]

    def submit(self, command):
        self.queue.append(command)

    def apply_commands(self):
        queue, self.queue = self.queue, []
        refused = [command for command in queue if getattr(command, "value", None) == 13]
        for command in (command for command in queue if command not in refused):
            if self.tick < self.latest:
                self.fork()
            self.made.append((self.tick, command))
            if isinstance(command, SetValue):
                self.settings[command.key] = replace(self.settings[command.key], value=command.value)
        return ["13 is unlucky" for _ in refused]

    def interventions(self):
        return [(tick, str(command)) for tick, command in self.made]

    def resimulate(self):
        raise AssertionError("it is never behind")

    def fork(self):
        self.other_branch = FakeRun(count=20)
        self.other_branch.tick = self.latest = self.tick
        self.failure = None

    def keep_branch(self, *, other):
        self.kept.append(other)
        self.other_branch = None

    def save(self, path):
        with path.open("x") as file:
            file.write(str(self.made))

    def organism_file(self, entity, *, in_other_branch=False):
        return f"# {entity}".encode()

    def recording(self):
        return nullcontext(FakeRecording(0, self.latest))


class SingleFrame:
    """A source that has one given frame."""

    tick = 0
    at_limit = None

    def __init__(self, looks=(), entities=None, commands=(), *, charts=(), metrics=None, **options):
        size, world = options.get("size", (50.0, 50.0)), options.get("world", "still")
        self.scene_info = SceneInfo(world, 1, size, 0.1, tuple(looks), tuple(charts))
        self.ending = options.get("ending")
        self._frame = Frame(0, entities or {}, tuple(commands))
        self._metrics = metrics or {"tick": np.zeros(1)}

    def frame(self):
        return self._frame

    def metrics(self):
        return self._metrics
