"""From the gallery to a saved fork, with a real mouse and keyboard and no command line after launch."""

import ecosim
from tests.support.real_input import TIMEOUT, RealInput

REPORTS = """
from ecosim.view.gallery.screen import GalleryScreen
from ecosim.view.run_screen.screen import RunScreen

def of_run(screen):
    controller, renderer, layout = screen.playback.controller, screen.renderer, screen.renderer.layout
    dialog, buttons = screen.gui.modal, screen.control_bar.buttons | screen.palette.buttons | screen.sidebar.tabs
    organisms = controller.frame().entities["organism"]
    x, y = renderer.camera.to_pixels(organisms["position"])
    row, selected = screen.settings_panel.rows.get("food.count"), renderer.selection.entity
    in_view = screen.sidebar.panel is screen.settings_panel and row.slider and layout.panel.contains(row.slider.rect)
    return {
        "tick": controller.tick,
        "span": controller.span,
        "paused": screen.playback.paused,
        "buttons": button_centres(dialog.buttons if dialog else buttons),
        "organisms": list(zip((x + layout.arena.left).tolist(), (y + layout.arena.top).tolist())),
        "selected": selected and controller.inspect(selected) and controller.inspect(selected).prefab,
        "tab": screen.sidebar.panel.title,
        "tool": screen.gestures.tool and screen.gestures.tool.name,
        "panel": layout.panel.center,
        "scrolled": screen.settings_panel.scroll_bar.offset if row else 0,
        "slider": tuple(row.slider.rect) if in_view else None,
        "food": next(setting.value for setting in controller.live_settings() if setting.key == "food.count"),
        "origin": [at + corner for at, corner in zip(renderer.camera.origin, layout.arena.topleft)],
        "scale": renderer.camera.scale,
        "track": tuple(screen.timeline.track),
        "made": controller.interventions(),
        "arenas": len(layout.arenas),
        "notice": screen.playback.notice,
        "typed": dialog and dialog.typed,
    }

def of_gallery(gallery):
    return {"cards": {each.name: gallery.card_rect(at).center for at, each in enumerate(gallery.items)}}

report(GalleryScreen, of_gallery)
report(RunScreen, of_run)
"""


class Teacher(RealInput):
    def slide(self, start, end):
        self.xdotool(f"{self.at(start)} mousedown 1 {self.at(end)} mouseup 1")

    def run_for(self, ticks):
        """Let it run at least so long, and pause it."""
        until = self.state["tick"] + ticks
        if self.state["paused"]:
            self.xdotool("key space")
        self.until(lambda state: state["tick"] >= until)
        self.xdotool("key space")
        self.until(lambda state: state["paused"])
        return self.state["tick"]

    def draw_wall(self, *ends):
        (left, top), scale, made = self.state["origin"], self.state["scale"], len(self.state["made"])
        self.slide(*((left + x * scale, top + y * scale) for x, y in ends))
        self.until(lambda state: len(state["made"]) > made)


def walls_of(replay, tick):
    """The x of each wall's start."""
    replay.seek(tick)
    looks = [look for look in replay.scene_info.looks if look.shape == "obstacle"]
    return sorted(round(x) for look in looks for x, _ in replay.frame().entities[look.prefab]["position"])


def test_from_the_gallery_to_a_saved_fork_that_verifies(x_display, cli, folder):
    with Teacher.on(x_display, REPORTS) as user:
        user.xdotool(f"{user.at(user.state['cards']['forage'])} click 1")
        user.until(lambda state: "tick" in state)
        changed_at, food_before = user.run_for(20), user.state["food"]

        user.xdotool(f"{user.at(user.state['organisms'][0])} click 1")
        user.until(lambda state: (state["selected"], state["tab"]) == ("organism", "Inspect"))

        user.press("Settings")
        user.until(lambda state: state["tab"] == "Settings")
        while not user.state["slider"]:
            before = user.state["scrolled"]
            user.xdotool(f"{user.at(user.state['panel'])} click 5")
            user.until(lambda state, before=before: state["scrolled"] > before)
        left, top, width, height = user.state["slider"]
        user.slide((left + width / 4, top + height / 2), (left + width - 1, top + height / 2))
        user.until(lambda state: state["food"] > 3 * food_before)
        food = user.state["food"]

        user.press("Wall")
        user.until(lambda state: state["tool"] == "wall")
        user.draw_wall((10, 10), (10, 40))
        # A second wall, in the branch that the fork is to leave behind.
        left_behind_at = user.run_for(60)
        user.draw_wall((30, 10), (30, 40))

        left, top, width, _ = user.state["track"]
        middle = (changed_at + left_behind_at) / 2
        user.slide((left + width, top + 3), (left + width * middle / left_behind_at, top + 3))
        user.until(lambda state: state["tick"] < left_behind_at and "past" in state["notice"])
        user.press("Fork")
        user.until(lambda state: state["arenas"] == 2)
        forked_at = user.state["tick"]
        assert changed_at < forked_at == user.state["span"][1] < left_behind_at
        user.draw_wall((40, 10), (40, 40))
        last = user.run_for(left_behind_at - forked_at + 5)

        user.xdotool("key ctrl+s")
        user.until(lambda state: state["typed"] == f"forage-{last}.ecosim")
        user.xdotool("type lesson")
        user.until(lambda state: state["typed"] == "lesson")
        user.xdotool("key Return")
        user.until(lambda state: state["typed"] is None and (folder / "lesson.ecosim").exists())
        # The old branch's wall is in no file, so closing asks about it.
        user.xdotool("key q")
        user.until(lambda state: "Don't save" in state["buttons"])
        user.press("Don't save")
        assert user.process.wait(TIMEOUT) == 0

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
