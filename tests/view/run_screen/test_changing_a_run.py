"""The window on a run that can be changed, tested against a fake controller that logs its commands."""

import threading
from dataclasses import replace
from types import SimpleNamespace

import numba
import numpy as np
import pygame
import pytest
from PIL import Image

from ecosim.protocols.controls import LiveSetting, SetValue
from ecosim.protocols.scene import DrawCommand
from ecosim.view import watch
from ecosim.view.desktop import busy_indicator
from ecosim.view.desktop.display import offscreen
from ecosim.view.painting.layout import MIN_WINDOW_SIZE
from ecosim.view.painting.shape_surface import new_surface
from ecosim.view.panels import setting_row
from ecosim.view.panels.setting_row import value_at
from ecosim.view.playback import playback
from ecosim.view.playback.playback import LivePlayback, Playback
from ecosim.view.run_screen import captures
from ecosim.view.run_screen.screen import RunScreen
from tests.view.fake_runs import CHARTS, FakeController, SingleFrame
from tests.view.pixels import AWKWARD_TEXT

CONTROL = pygame.KMOD_LCTRL
WINDOW = pygame.Window


@pytest.fixture
def fake():
    fake = FakeController()
    fake.advance(1000, 1)
    return fake


@pytest.fixture
def play(user, fake, tmp_path, monkeypatch):
    """Run a script with the run paused, in an empty folder. It must finish unless it `leaves`."""
    monkeypatch.chdir(tmp_path)

    def play(script, leaves=False, **options):
        def paused():
            user.press(pygame.K_SPACE)
            yield
            yield from script()
            ended.append(True)
            yield

        ended = []
        outcome = user.drive(watch, fake, paused, **options)
        assert (bool(ended), user.finished_script) == (True, not leaves)
        return outcome

    return play


def commands(fake):
    return [command for _, command in fake.made]


def open_settings(user):
    user.click(user.screen.sidebar.tabs["Settings"])
    yield
    return user.screen.settings_panel.rows


def choose(user, name):
    user.click(next(button for tool, button in user.screen.palette.buttons.items() if tool and tool.name == name))


def test_sliders_switches_and_choices_set_and_go_back(user, fake, play):
    def script():
        rows = yield from open_settings(user)
        track = rows["food.count"].slider.rect
        user.hold(track.midleft)
        for x in range(0, 900, 30):
            user.move((track.left + x, track.top + 300))
        user.release()
        user.click(rows["food.rots"].buttons["value"])
        user.click(rows["mating.way"].buttons["=unlike"])
        yield
        assert "reset" not in rows["food.energy"].buttons
        assert commands(fake) == [
            SetValue("food.count", 200),
            SetValue("food.rots", True),
            SetValue("mating.way", "unlike"),
        ]
        assert rows["mating.way"].buttons["=unlike"].is_selected
        user.click(rows["food.count"].buttons["reset"])
        yield
        assert commands(fake)[3:] == [SetValue("food.count", 40)]

    play(script)


def test_a_slider_that_is_held_still_is_applied_once(user, fake, play, monkeypatch):
    def script():
        rows = yield from open_settings(user)
        user.hold(rows["food.energy"].slider.rect.center)
        yield from range(3)
        assert commands(fake) == [SetValue("food.energy", 5.0)]
        user.release()
        yield
        assert len(commands(fake)) == 1

    monkeypatch.setattr(setting_row, "_HOLD_SECONDS", 0)
    play(script)


@pytest.mark.parametrize(
    "setting",
    [LiveSetting("", "", 0.1, 0.013, 0.87), LiveSetting("", "", 3, 1, 7), LiveSetting("", "", 5.0, -1e6, 4e6)],
)
def test_a_slider_gives_values_of_its_kind_from_end_to_end(setting):
    values = [value_at(setting, share) for share in np.linspace(0, 1, 333).tolist()]
    assert (values[0], values[-1], values) == (setting.low, setting.high, sorted(values))
    assert {type(value) for value in values} == {type(setting.value)}


def test_a_typed_number_is_checked_and_a_refusal_is_shown(user, fake, play):
    def script():
        rows = yield from open_settings(user)
        user.click(rows["food.count"].buttons["value"])
        for typed, complaint in [("1,5", "not a number"), ("nan", "not a number"), ("2.5", "whole")]:
            user.press(pygame.K_q)
            user.type(typed)
            yield
            assert complaint in user.screen.gui.modal.message
        user.type("13")
        yield
        assert user.screen.messages.showing[0][0] == "13 is unlucky"
        user.click(rows["food.count"].buttons["value"])
        user.type(" 777 ")
        yield
        assert commands(fake) == [SetValue("food.count", 777)]

    play(script)


def test_the_wheel_reaches_the_last_of_many_settings(user, fake, play):
    def script():
        rows = yield from open_settings(user)
        user.wheel(user.renderer.layout.panel.center, -500)
        yield
        user.click(rows["many.59"].buttons["value"])
        yield
        assert commands(fake) == [SetValue("many.59", True)]

    fake.settings |= {f"many.{n}": LiveSetting(f"many.{n}", "One of many", False) for n in range(60)}
    play(script)


@pytest.mark.parametrize("tool", ["line", "click", "brush"])
def test_a_tool_is_used_where_the_mouse_goes_and_the_camera_still_moves(user, fake, play, tool):
    def script():
        arena, camera = user.renderer.layout.arena, user.renderer.camera
        choose(user, tool)
        user.wheel(arena.center, 2)
        user.drag(arena.center, arena.move(40, 0).center, pygame.BUTTON_RIGHT)
        yield
        assert (camera.zoom > 1, camera.centre[0] < 25, fake.made) == (True, True, [])
        before = user.sees(arena)
        user.hold(user.pixel_of((20, 20)))
        user.move(user.pixel_of((20, 20) if tool == "click" else (30, 25)))
        yield
        assert (user.sees(arena) != before).any()
        user.release()
        yield
        strokes = [command.stroke for command in commands(fake)]
        assert {command.tool for command in commands(fake)} == {tool}
        assert strokes[0].start == pytest.approx((20, 20), abs=0.1)
        assert strokes[-1].end == pytest.approx((20, 20) if tool == "click" else (30, 25), abs=strokes[0].reach)
        assert (len(strokes) > 5) if tool == "brush" else (len(strokes) == 1)

    play(script)


def test_escape_gives_up_a_stroke_then_the_tool_then_goes_back(user, fake, play):
    def script():
        choose(user, "rect")
        user.hold(user.pixel_of((20, 20)))
        user.press(pygame.K_ESCAPE)
        user.release()
        yield
        assert (fake.made, user.screen.gestures.tool.name) == ([], "rect")
        user.press(pygame.K_ESCAPE)
        yield
        assert user.screen.gestures.tool is None
        user.press(pygame.K_ESCAPE)

    assert play(script, leaves=True, back="gallery") == "back"


def test_rewinding_pauses_and_warns_and_a_change_there_shows_two_branches(user, fake, play):
    def script():
        track = user.screen.timeline.track
        user.press(pygame.K_SPACE)
        user.drag(track.midright, track.center)
        yield from range(3)
        assert (fake.tick, fake.other_branch) == (500, None)
        assert "forks" in user.screen.playback.notice
        choose(user, "click")
        user.click(user.pixel_of((9, 9)))
        yield
        new, old = user.renderer.layout.arenas
        assert (user.sees(new) != user.sees(old)).any()
        user.click(user.pixel_of((9, 9), branch=1))
        user.click(user.screen.branch_bars.buttons[1])
        yield
        assert (len(fake.made), fake.kept, len(user.renderer.layout.arenas)) == (1, [True], 1)
        user.click("B")
        yield
        user.click(user.screen.branch_bars.buttons[0])
        yield
        assert fake.kept == [True, False]

    play(script)


def test_maximum_speed_asks_for_no_more_ticks_than_fit_a_frame(user, fake, play, monkeypatch):
    def script():
        user.press(pygame.K_EQUALS, 9)
        user.press(pygame.K_SPACE)
        yield from range(9)
        assert fake.asked[-1][0] == pytest.approx(150, abs=1)

    # A clock by which a tick takes 0.1 ms.
    monkeypatch.setattr(playback, "time", SimpleNamespace(perf_counter=lambda: fake.tick / 10_000))
    play(script)


def test_a_marker_on_the_timeline_leads_to_its_tick(user, fake, play):
    def script():
        track = user.screen.timeline.track
        user.click((track.left + track.width // 4 + 3, track.top - 10))
        yield
        assert fake.tick == 250

    fake.made.append((250, "a wall"))
    play(script)


def test_saving_proposes_a_fresh_name_and_overwrites_nothing(user, fake, play, tmp_path):
    def script():
        user.press(pygame.K_s, mod=CONTROL)
        yield
        assert (user.screen.gui.modal.typed, fake.tick) == ("pond-1000-2.ecosim", 1000)
        for typed, complaint in [("pond-1000", "exists"), ("nowhere/a", "cannot be written"), ("a" * 300, "name")]:
            user.type(typed)
            yield
            assert complaint in user.screen.gui.modal.message
        user.post(pygame.TEXTINPUT, text="les")
        user.window.size = (1100, 700)
        yield
        user.type("son")
        yield
        assert user.screen.messages.showing[0][0] == f"Saved {tmp_path / 'lesson.ecosim'}"

    (tmp_path / "pond-1000.ecosim").write_text("mine")
    play(script)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "pond-1000.ecosim": "mine",
        "lesson.ecosim": "[]",
    }


def change_and_close(user):
    choose(user, "click")
    user.click(user.pixel_of((9, 9)))
    yield
    user.post(pygame.QUIT)


@pytest.mark.parametrize("answer", ["Save", "Don't save", "Cancel"])
def test_closing_a_changed_run_asks_first(user, play, tmp_path, answer):
    def script():
        yield from change_and_close(user)
        yield
        user.click(user.screen.gui.modal.buttons[answer])
        user.press(pygame.K_RETURN)

    play(script, leaves=answer != "Cancel")
    assert len(list(tmp_path.iterdir())) == (answer == "Save")


@pytest.mark.parametrize("option", ["recorded", "close_at_limit"])
def test_closing_does_not_ask_if_it_is_recorded_or_has_a_limit(user, play, option):
    play(lambda: change_and_close(user), leaves=True, **{option: True})


def test_a_mods_error_pauses_and_is_shown_once(user, fake, play):
    def script():
        user.press(pygame.K_SPACE)
        yield
        fake.failure = "winter.py, line 3: <b>KeyError</b>: 'pygame-gui.OK'"
        yield from range(2)
        assert fake.failure in user.screen.gui.modal.message
        user.press(pygame.K_RETURN)
        user.press(pygame.K_SPACE)
        yield from range(2)
        assert (fake.tick, user.screen.gui.modal) == (1001, None)
        assert fake.failure in user.screen.playback.notice

    play(script)


@pytest.mark.parametrize(("key", "typed"), [(pygame.K_h, "h"), (pygame.K_SLASH, "?"), (pygame.K_F1, "")])
def test_help_covers_the_window_until_any_key(user, play, key, typed):
    def script():
        user.press(key, unicode=typed)
        user.click("B")
        yield
        assert (bool(user.screen.gui.modal), user.screen.playback.other_branch) == (True, None)
        user.press(pygame.K_q)
        yield
        assert user.screen.gui.modal is None

    play(script)


def test_screenshots_and_a_gif_get_fresh_names_and_the_window_goes_on_meanwhile(
    user, fake, play, tmp_path, monkeypatch
):
    def held_up(*arguments, export=captures.export, **options):
        assert go_on.wait(60)
        export(*arguments, **options)

    def script():
        for _ in range(2):
            user.press(pygame.K_p)
            yield
        user.press(pygame.K_g)
        user.press(pygame.K_PERIOD)
        yield
        assert fake.tick == 5
        go_on.set()

    go_on, fake.tick, fake.scene_info = threading.Event(), 4, replace(fake.scene_info, world="../a pond")
    monkeypatch.setattr(captures, "export", held_up)
    play(script)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a_pond-4-2.png", "a_pond-4.gif", "a_pond-4.png"]
    assert Image.open(tmp_path / "a_pond-4.gif").n_frames == 5


@pytest.mark.parametrize("key", [None, pygame.K_q, pygame.K_ESCAPE])
def test_the_window_says_that_it_is_compiling_and_goes_at_once_if_closed(user, fake, play, monkeypatch, key):
    def compiling(ticks, seconds):
        if seen:
            user.press(key) if key else user.post(pygame.QUIT)
        numba.njit(lambda x: x + 1)(1)
        seen.append((user.sees(user.renderer.layout.middle), len(hidden)))

    def script():
        before = user.sees(user.renderer.layout.middle)
        user.press(pygame.K_PERIOD)
        yield
        assert (seen[0][0] != before).any()
        user.press(pygame.K_PERIOD)

    class Window(WINDOW):
        def hide(self):
            hidden.append(self)

    def opened(*arguments, **options):
        user.window = Window(*arguments, **options)
        return user.window

    seen, hidden = [], []
    monkeypatch.setattr(pygame, "Window", opened)
    monkeypatch.setattr(busy_indicator, "_SECONDS_BETWEEN_REDRAWS", 0)
    monkeypatch.setattr(fake, "advance", compiling)
    play(script, leaves=True)
    assert [times > 0 for _, times in seen] == [False, True]


@pytest.fixture
def offscreen_window():
    def screen_for(source_playback, size, **options):
        screen = RunScreen(source_playback, **options)
        screen.resize(size)
        screen.draw(new_surface(size))
        return screen

    with offscreen():
        yield screen_for


@pytest.mark.parametrize("size", [MIN_WINDOW_SIZE, (1024, 1400), (3440, 640), (3840, 2160)])
def test_the_parts_do_not_overlap(offscreen_window, fake, size):
    fake.fork()
    screen = offscreen_window(LivePlayback(fake), size, back="gallery", again=True)
    layout = screen.renderer.layout
    parts = [
        layout.header,
        layout.palette,
        *layout.branch_bars,
        *layout.arenas,
        layout.legend,
        layout.panel,
        layout.timeline,
    ]
    parts += [
        pygame.Rect(button.rect) for button in (*screen.control_bar.buttons.values(), *screen.sidebar.tabs.values())
    ]
    for index, part in enumerate(parts):
        assert pygame.Rect((0, 0), size).contains(part)
        assert part.collidelistall(parts) == [index]


def test_the_charts_have_the_room_that_the_arena_does_not_need(offscreen_window):
    sketch = [DrawCommand("circles", "#ffffff", np.ones((1, 3)))]
    bare, sketched = (
        offscreen_window(Playback(SingleFrame(commands=each, charts=CHARTS)), MIN_WINDOW_SIZE).renderer
        for each in ([], sketch)
    )
    assert (bare.layout.arenas, bare.layout.panel.width) == ([], 1000)
    assert sketched.layout.panel.width > 2 * sketched.layout.arena.width > 0
    assert not bare.layout.legend
    assert not sketched.layout.legend


def test_hiding_the_side_bar_gives_the_arena_its_room(user, play):
    def script():
        layout = user.renderer.layout
        user.press(pygame.K_TAB)
        yield
        assert user.renderer.layout.arena == layout.middle
        user.click("Tab")
        yield
        assert user.renderer.layout.arena == layout.arena

    play(script)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", [*AWKWARD_TEXT, "<img src=x><b", "pygame-gui.OK", "%{a}"], ids=range(11))
def test_any_text_is_safe_in_the_widgets(offscreen_window, fake, text):
    fake.settings = {text: LiveSetting(text, text, text, choices=(text, "b"))}
    fake.failure, fake.made = text, [(5, text)]
    screen = offscreen_window(LivePlayback(fake), MIN_WINDOW_SIZE, back=text)
    screen.sidebar.open(screen.settings_panel)
    screen.frame(new_surface(MIN_WINDOW_SIZE))
    screen.settings_panel.rows[text]._ask_for_value()
    screen.frame(new_surface(MIN_WINDOW_SIZE))
    if text.isascii() and text.isprintable() and len(text) < 400:
        assert screen.gui.modal.typed == text


def test_the_setting_under_the_pointer_stays_there_when_a_change_forks_the_run(user, fake, play):
    wordy = "A description that needs more lines once the fork has made the tab narrower than it was. " * 2
    fake.settings = {f"food.item{index}": LiveSetting(f"food.item{index}", wordy, 40, 0, 200) for index in range(12)}

    def script():
        settings = user.screen.settings_panel

        def top_of_row():
            return settings.rows["food.item8"].rect.top - settings.scroll_bar.offset

        user.window.size = (1280, 800)
        yield
        user.click(user.screen.sidebar.tabs["Settings"])
        user.press(pygame.K_HOME)
        yield
        settings.scroll_bar.scroll_to(settings.rows["food.item5"].rect.top)
        user.renderer.refresh_panel()
        yield
        before, width = top_of_row(), user.renderer.layout.panel.width
        user.click(settings.rows["food.item8"].slider)
        yield
        yield
        assert fake.other_branch and user.renderer.layout.panel.width < width
        assert top_of_row() == before

    play(script)


def test_a_second_fork_asks_before_it_drops_changes_that_are_nowhere_else(user, fake, play):
    def script():
        user.screen.actions.set_value("food.count", 50)
        yield
        user.press(pygame.K_b)
        yield
        user.press(pygame.K_HOME)
        yield
        assert not user.screen.gui.modal  # the new branch has that change too
        user.press(pygame.K_b)
        yield
        old, fake.made = fake.other_branch, []  # this fork began before the change
        user.press(pygame.K_b)
        yield
        assert fake.other_branch is old
        user.click(user.screen.gui.modal.buttons["Discard and fork"])
        yield
        yield
        assert fake.other_branch is not old

    play(script)
