"""From the gallery to a saved fork, with a real mouse and keyboard and no command line after launch."""

import ecosim
from tests.support.real_input import PATIENCE, Hand

TELLINGS = """
from ecosim.view.gallery.screen import GalleryScreen
from ecosim.view.run_screen.screen import RunScreen

def of_run(shell):
    bench, picture, layout = shell.playback.bench, shell.picture, shell.picture.layout
    dialog, buttons = shell.gui.modal, shell.controls.buttons | shell.palette.buttons | shell.side.tabs
    organisms = bench.frame().entities["organism"]
    x, y = picture.camera.to_pixels(organisms["position"])
    row, selected = shell.settings.rows.get("food.count"), picture.selection.entity
    in_view = shell.side.panel is shell.settings and row.slider and layout.panel.contains(row.slider.rect)
    return {
        "tick": bench.tick,
        "span": bench.span,
        "paused": shell.playback.paused,
        "buttons": places(dialog.buttons if dialog else buttons),
        "organisms": list(zip((x + layout.field.left).tolist(), (y + layout.field.top).tolist())),
        "selected": selected and bench.inspect(selected) and bench.inspect(selected).prefab,
        "tab": shell.side.panel.title,
        "tool": shell.gestures.tool and shell.gestures.tool.name,
        "panel": layout.panel.center,
        "scrolled": shell.settings.scroller.offset if row else 0,
        "slider": tuple(row.slider.rect) if in_view else None,
        "food": next(dial.value for dial in bench.live_settings() if dial.key == "food.count"),
        "origin": [at + corner for at, corner in zip(picture.camera.origin, layout.field.topleft)],
        "scale": picture.camera.scale,
        "track": tuple(shell.timeline.track),
        "made": bench.interventions(),
        "fields": len(layout.fields),
        "notice": shell.playback.notice,
        "typed": dialog and dialog.typed,
    }

def of_gallery(gallery):
    return {"cards": {each.name: gallery.place_of(at).center for at, each in enumerate(gallery.exhibits)}}

tell(GalleryScreen, of_gallery)
tell(RunScreen, of_run)
"""


class Teacher(Hand):
    def slide(self, start, end):
        self.xdotool(f"{self.at(start)} mousedown 1 {self.at(end)} mouseup 1")

    def run_for(self, ticks):
        """Let it run at least so long, and pause it."""
        until = self.told["tick"] + ticks
        if self.told["paused"]:
            self.xdotool("key space")
        self.until(lambda told: told["tick"] >= until)
        self.xdotool("key space")
        self.until(lambda told: told["paused"])
        return self.told["tick"]

    def draw_wall(self, *ends):
        (left, top), scale, made = self.told["origin"], self.told["scale"], len(self.told["made"])
        self.slide(*((left + x * scale, top + y * scale) for x, y in ends))
        self.until(lambda told: len(told["made"]) > made)


def walls_of(replay, tick):
    """The x of each wall's start."""
    replay.seek(tick)
    looks = [look for look in replay.scene_info.looks if look.shape == "obstacle"]
    return sorted(round(x) for look in looks for x, _ in replay.frame().entities[look.prefab]["position"])


def test_from_the_gallery_to_a_saved_fork_that_verifies(x_display, cli, folder):
    with Teacher.on(x_display, TELLINGS) as hand:
        hand.xdotool(f"{hand.at(hand.told['cards']['forage'])} click 1")
        hand.until(lambda told: "tick" in told)
        changed_at, food_before = hand.run_for(20), hand.told["food"]

        hand.xdotool(f"{hand.at(hand.told['organisms'][0])} click 1")
        hand.until(lambda told: (told["selected"], told["tab"]) == ("organism", "Inspect"))

        hand.press("Settings")
        hand.until(lambda told: told["tab"] == "Settings")
        while not hand.told["slider"]:
            before = hand.told["scrolled"]
            hand.xdotool(f"{hand.at(hand.told['panel'])} click 5")
            hand.until(lambda told, before=before: told["scrolled"] > before)
        left, top, width, height = hand.told["slider"]
        hand.slide((left + width / 4, top + height / 2), (left + width - 1, top + height / 2))
        hand.until(lambda told: told["food"] > 3 * food_before)
        food = hand.told["food"]

        hand.press("Wall")
        hand.until(lambda told: told["tool"] == "wall")
        hand.draw_wall((10, 10), (10, 40))
        # A second wall, in the future that the fork is to leave behind.
        left_behind_at = hand.run_for(60)
        hand.draw_wall((30, 10), (30, 40))

        left, top, width, _ = hand.told["track"]
        middle = (changed_at + left_behind_at) / 2
        hand.slide((left + width, top + 3), (left + width * middle / left_behind_at, top + 3))
        hand.until(lambda told: told["tick"] < left_behind_at and "past" in told["notice"])
        hand.press("Fork")
        hand.until(lambda told: told["fields"] == 2)
        forked_at = hand.told["tick"]
        assert changed_at < forked_at == hand.told["span"][1] < left_behind_at
        hand.draw_wall((40, 10), (40, 40))
        last = hand.run_for(left_behind_at - forked_at + 5)

        hand.xdotool("key ctrl+s")
        hand.until(lambda told: told["typed"] == f"forage-{last}.ecosim")
        hand.xdotool("type lesson")
        hand.until(lambda told: told["typed"] == "lesson")
        hand.xdotool("key Return")
        hand.until(lambda told: told["typed"] is None and (folder / "lesson.ecosim").exists())
        # The old future's wall is in no file, so closing asks about it.
        hand.xdotool("key q")
        hand.until(lambda told: "Don't save" in told["buttons"])
        hand.press("Don't save")
        assert hand.process.wait(PATIENCE) == 0

    outcome = cli("replay", "lesson.ecosim", "--verify", "--json")
    assert (outcome.json["verified"], outcome.json["ticks"]) == (True, last)
    with ecosim.open_replay("lesson.ecosim") as replay:
        counts = [
            (made.tick, made.settings["food.count"])
            for made in replay.recorded_interventions
            if "food.count" in made.settings
        ]
        assert counts[-1] == (changed_at, food)
        assert replay.recorded_interventions[-1].tick == forked_at
        assert [walls_of(replay, tick) for tick in (changed_at - 1, forked_at - 1, last)] == [[], [10], [10, 40]]
