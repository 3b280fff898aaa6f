"""The gallery and the editor as `ecosim` opens them, worked through SDL's event queue."""

import shutil
import signal
from pathlib import Path

import pytest
from PIL import Image

import ecosim
from ecosim.editing.edited_world import EditedWorld
from ecosim.editing.gallery_items import shipped_items, user_items
from ecosim.files import shipped
from ecosim.view.desktop import display
from ecosim.view.desktop.frame_timer import FrameTimer
from ecosim.view.editor import EditorScreen
from ecosim.view.gallery.screen import GalleryScreen
from ecosim.view.pygame_import import pygame
from ecosim.view.run_screen.screen import RunScreen


class Visitor:
    """A script is a generator, and each `yield` is a frame of whichever screen is shown."""

    def __init__(self, cli, monkeypatch):
        self._cli, self._monkeypatch = cli, monkeypatch
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        for name, kind in {"gallery": GalleryScreen, "editor": EditorScreen, "screen": RunScreen}.items():
            monkeypatch.setattr(kind, "resize", self._noting(name, kind.resize))

    def _noting(self, name, resize):
        def noted(screen, *size):
            setattr(self, name, screen)
            resize(screen, *size)

        return noted

    def visit(self, script, *arguments):
        frames, left = script(), iter(range(20))
        ended = False

        def wait(*_):
            nonlocal ended
            ended = next(frames, "ended") == "ended"
            assert not ended or next(left, None) is not None, "the window stays open"

        self._monkeypatch.setattr(FrameTimer, "wait", wait)
        result = self._cli(*arguments)
        assert ended, "the window closed early"
        return result

    @property
    def window(self):
        return display._open[0]

    def until(self, holds):
        for _ in range(20):
            yield
            if holds():
                return
        raise AssertionError(self.window.title)

    def reach(self, title):
        yield from self.until(lambda: self.window.title == title)

    def post(self, kind, **details):
        pygame.event.post(pygame.Event(kind, details))

    def press(self, key, mod=0):
        self.post(pygame.KEYDOWN, key=key, mod=mod, unicode="")

    def drag(self, start, end):
        self.post(pygame.MOUSEBUTTONDOWN, pos=start, button=1)
        self.post(pygame.MOUSEBUTTONUP, pos=end, button=1)

    def click(self, button):
        self.drag(button.rect.center, button.rect.center)

    def draw_wall(self):
        for _ in range(2):
            self.press(pygame.K_t)
        x, y = self.editor.arena.center
        self.drag((x - 50, y + 100), (x + 50, y + 100))
        yield from self.until(lambda: self.editor.world.unsaved)

    def answer(self, title, button):
        gui = self.editor.gui
        yield from self.until(lambda: gui.modal and gui.modal.title == title)
        self.click(gui.modal.buttons[button])


@pytest.fixture
def visitor(cli, monkeypatch):
    return Visitor(cli, monkeypatch)


@pytest.fixture
def course(folder):
    return Path(shutil.copyfile(shipped.worlds()["dots"], "course.toml"))


def test_every_shipped_world_has_a_picture_a_line_a_group_and_edit_if_it_has_tools():
    items = shipped_items()
    assert sorted(each.name for each in items) == sorted(shipped.worlds())
    remedy = "run `python -m tools.docs.pictures gallery NAME`"
    for each in items:
        assert each.picture.is_file(), remedy
        assert len(Image.open(each.picture).getcolors(2**24)) > 100
        assert each.description and each.group != "Other worlds"
        assert each.editable == bool(ecosim.load(each.name).app.tools), remedy
    assert sum(path.stat().st_size for path in shipped.PICTURES.iterdir()) < 1_000_000


def test_the_folders_worlds_and_replays_are_offered_and_nothing_else(write, folder):
    files = {"a.toml": 'extends = "dots"', "B.TOML": "[maze]", "broken.toml": "[", "run.ecosim": ""}
    others = {"pyproject.toml": "[project]", "sweep.toml": 'world = "forage"', "notes.txt": ""}
    for name, text in (files | others).items():
        write(name, text)
    (folder / "folder.toml").mkdir()
    assert {each.name: each.editable for each in user_items(folder)} == {name: name != "run.ecosim" for name in files}


def test_with_no_display_there_is_the_list(cli):
    assert cli().out == cli("list").out != ""


@pytest.mark.parametrize("size", [(1024, 640), (3840, 2160)])
def test_the_keys_bring_every_card_into_view(visitor, size):
    def script():
        visitor.window.size = size
        yield
        gallery, seen = visitor.gallery, pygame.Rect((0, 0), size)
        assert visitor.window.get_surface().size == size
        for index in range(len(gallery.items)):
            assert gallery.focus == index and seen.contains(gallery.card_rect(index))
            visitor.press(pygame.K_RIGHT)
            yield
        visitor.press(pygame.K_ESCAPE)

    assert visitor.visit(script).code == 0


def test_from_the_gallery_to_a_run_and_to_the_editor_and_its_run_and_back_in_one_window(visitor):
    def script():
        window, gallery = visitor.window, visitor.gallery
        visitor.drag(gallery.card_rect(0).center, gallery.card_rect(0).center)
        yield from visitor.reach("forage - ecosim")
        visitor.press(pygame.K_ESCAPE)
        yield from visitor.reach("ecosim")
        visitor.click(gallery.edit_buttons["forage"])
        yield from visitor.reach("forage.toml - ecosim editor")
        yield from visitor.draw_wall()
        visitor.click(visitor.editor.buttons["Run"])
        yield from visitor.reach("forage - ecosim")
        visitor.press(pygame.K_ESCAPE)
        yield from visitor.reach("forage.toml - ecosim editor")
        assert visitor.editor.world.simulation().world.walls is not None
        visitor.press(pygame.K_r)
        yield from visitor.reach("forage - ecosim")
        visitor.post(pygame.QUIT)
        yield from visitor.answer("Save your changes?", "Cancel")
        visitor.press(pygame.K_ESCAPE)
        yield from visitor.answer("Save your changes?", "Discard")
        yield from visitor.reach("ecosim")
        assert visitor.window is window
        visitor.post(pygame.QUIT)

    assert visitor.visit(script).code == 0


def test_a_dropped_file_opens_or_says_what_is_wrong(visitor, write):
    with ecosim.record(simulation := ecosim.load("onemax"), "run.ecosim"):
        simulation.run(3)
    bad = {write("bad.toml", "size = 3"): "bad.toml: size", write("notes.txt", "hello"): "notes.txt", ".": "not a file"}

    def script():
        gui = visitor.gallery.gui
        for name, text in bad.items():
            visitor.post(pygame.DROPFILE, file=name)
            yield from visitor.until(lambda: gui.modal)
            assert text in gui.modal.message
        visitor.post(pygame.DROPFILE, file="run.ecosim")
        yield from visitor.reach("onemax - ecosim")
        visitor.press(pygame.K_ESCAPE)
        yield from visitor.reach("ecosim")
        visitor.post(pygame.QUIT)

    assert visitor.visit(script).code == 0


def test_overwriting_needs_a_yes(visitor, course):
    def script():
        yield from visitor.draw_wall()
        course.write_text("# theirs")
        visitor.post(pygame.QUIT)
        yield from visitor.answer("Save your changes?", "Save")
        yield from visitor.answer("The file has changed on disk", "Save as…")
        Path("course_2.toml").touch()
        yield
        Path("course_3.toml").touch()
        yield from visitor.answer("Save as", "Save")
        yield from visitor.answer("Replace course_3.toml?", "Cancel")
        yield
        assert (course.read_text(), Path("course_3.toml").read_text()) == ("# theirs", "")
        visitor.press(pygame.K_s, pygame.KMOD_LCTRL)
        yield from visitor.answer("The file has changed on disk", "Overwrite")
        visitor.press(pygame.K_ESCAPE)

    assert visitor.visit(script, "edit", course).code == 0
    assert len(ecosim.load(course).resolved()["course"]["obstacles"]) == 2


def test_a_save_that_fails_keeps_the_editor_open_and_ctrl_c_keeps_the_draft(visitor, course, drafts):
    Path("gone").mkdir()

    def script():
        yield from visitor.draw_wall()
        shutil.rmtree("gone")
        visitor.post(pygame.QUIT)
        yield from visitor.answer("Save your changes?", "Save")
        yield from visitor.answer("The world could not be saved", "Cancel")
        yield
        signal.raise_signal(signal.SIGINT)

    result = visitor.visit(script, "edit", course.rename("gone/course.toml"))
    assert (result.code, "will offer your unsaved work" in result.err) == (130, True)
    assert "segment = [2" in next(drafts.iterdir()).read_text()


def test_the_gallery_adds_a_mod_and_offers_the_draft_of_a_file_that_was_never_saved(visitor, folder):
    lost = EditedWorld(Path("new.toml"), starter=shipped.worlds()["maze"])
    lost.set("maze.size.width", 5)

    def script():
        gallery = visitor.gallery
        visitor.click(gallery.mod_buttons["seasons"])
        visitor.drag(gallery.card_rect(1).center, gallery.card_rect(1).center)
        yield from visitor.reach("forage - ecosim")
        assert "seasons.depth" in [setting.key for setting in visitor.screen.playback.controller.live_settings()]
        visitor.press(pygame.K_ESCAPE)
        yield from visitor.reach("ecosim")
        visitor.click(gallery.mod_buttons["seasons"])
        visitor.drag(gallery.card_rect(0).center, gallery.card_rect(0).center)
        yield from visitor.reach("new.toml - ecosim editor")
        yield from visitor.answer("Restore your unsaved work?", "Restore")
        yield from visitor.until(lambda: "maze.size.height" in visitor.editor.settings_panel.rows)
        track = visitor.editor.settings_panel.rows["maze.size.height"].slider.rect
        visitor.drag(track.center, track.midright)
        visitor.press(pygame.K_s, pygame.KMOD_CTRL)
        visitor.press(pygame.K_ESCAPE)
        yield from visitor.reach("ecosim")
        assert not any(each.draft for each in gallery.items)
        visitor.post(pygame.QUIT)

    assert visitor.visit(script).code == 0
    assert ecosim.load("new.toml").world.size == (5, 64)


@pytest.mark.parametrize(
    ("component", "remedy"), [("health", "Switch on disease"), ("thick_coat", "ecosim cold.toml --mod winter.py")]
)
def test_a_world_that_needs_a_mod_says_which_and_how_to_add_it(visitor, write, component, remedy):
    write("cold.toml", f'extends = "forage"\n[prefabs.organism.{component}]')
    write("winter.py", "@ecosim.component\nclass ThickCoat: ...\ndef plugin(app): ...")

    def script():
        visitor.press(pygame.K_RETURN)
        yield from visitor.until(lambda: visitor.gallery.gui.modal)
        assert remedy in visitor.gallery.gui.modal.message
        visitor.post(pygame.QUIT)

    assert visitor.visit(script).code == 0


def test_the_editor_says_when_a_tool_or_a_key_does_nothing(visitor, course):
    def script():
        editor = visitor.editor
        visitor.press(pygame.K_z, pygame.KMOD_LCTRL)
        yield
        assert editor.notice == "There is nothing to undo."
        for _ in range(2):
            visitor.press(pygame.K_t)
        visitor.drag(editor.arena.center, editor.arena.center)
        yield
        assert editor.notice == "That changed nothing. Drag from one end of a thin wall to the other."
        for notice in ("", "There are no walls to remove, and no paint."):
            visitor.press(pygame.K_DELETE)
            yield
            assert editor.notice == notice
        visitor.post(pygame.QUIT)
        yield from visitor.answer("Save your changes?", "Discard")

    assert visitor.visit(script, "edit", course).code == 0


def test_pressing_enter_twice_replaces_no_file(visitor, course, write):
    precious = Path(write("precious.toml", "# mine"))

    def script():
        visitor.press(pygame.K_s, pygame.KMOD_LCTRL | pygame.KMOD_LSHIFT)
        yield
        visitor.post(pygame.TEXTINPUT, text="precious")
        for title in ("Replace precious.toml?", "Save as"):
            visitor.press(pygame.K_RETURN)
            yield
            assert visitor.editor.gui.modal.title == title
        visitor.post(pygame.QUIT)

    assert visitor.visit(script, "edit", course).code == 0
    assert precious.read_text() == "# mine"


def test_the_gallery_says_what_it_cannot_do_with_a_replay(visitor, cli):
    assert cli("onemax", "--headless", "--generations", 1, "--record", "run.ecosim").code == 0

    def script():
        gallery = visitor.gallery
        visitor.press(pygame.K_e)
        yield
        assert gallery.gui.modal.title == "run.ecosim cannot be edited here"
        visitor.press(pygame.K_RETURN)
        visitor.click(gallery.mod_buttons["disease"])
        yield
        visitor.press(pygame.K_RETURN)
        yield from visitor.until(lambda: gallery.gui.modal)
        assert "Switch off disease" in gallery.gui.modal.message
        visitor.post(pygame.QUIT)

    assert visitor.visit(script).code == 0


def test_a_mod_that_does_nothing_in_a_world_is_warned_of_in_the_window(visitor):
    def script():
        yield from visitor.until(lambda: visitor.screen.messages.showing)
        assert visitor.screen.messages.showing[0][0].startswith("Warning: ")
        visitor.post(pygame.QUIT)

    assert "Warning: " in visitor.visit(script, "dots", "--mod", "disease").err
