"""Screenshots of the window some way into real runs: those of the manual, and a survey of every world and tab."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pygame
from PIL import Image

import ecosim
from ecosim.editing.edited_world import EditedWorld
from ecosim.editing.gallery_items import shipped_items, shipped_mod_descriptions
from ecosim.files import shipped
from ecosim.live import control_run
from ecosim.run.limits import Limit
from ecosim.view.desktop.display import offscreen
from ecosim.view.desktop.main_loop import Screen
from ecosim.view.editor import EditorScreen
from ecosim.view.gallery.screen import GalleryScreen
from ecosim.view.painting.layout import DEFAULT_WINDOW_SIZE, MIN_WINDOW_SIZE
from ecosim.view.painting.shape_surface import new_surface
from ecosim.view.playback.playback import LivePlayback, ReplayPlayback
from ecosim.view.run_screen.screen import RunScreen
from tools.docs.gallery_pictures import DEFAULT_SHOT, SHOTS, image_of

SIZES = (MIN_WINDOW_SIZE, (1920, 1080))
LARGEST_SIZE, WORLDS_AT_LARGEST_SIZE = (3840, 2160), ("forage", "brains", "maze", "birds")
FAILING_MOD = """
import ecosim

class Frost(ecosim.System):
    def process(self, dt):
        if self.world.tick == 50:
            raise ValueError("it is <b>too</b> cold")

def plugin(app):
    app.add_system(Frost(), phase="live")
"""


def screenshot(screen: Screen, size: tuple[int, int], *, with_rate: bool = False) -> Image.Image:
    """Draw a screen at that size. `with_rate` adds the frame rate, which means nothing here but takes room."""
    if isinstance(screen, RunScreen):
        screen.playback.held = True
    screen.resize(size)
    surface = new_surface(size)
    for _ in range(3):  # pygame_gui draws a button's states a frame at a time
        screen.draw(surface) if isinstance(screen, RunScreen) and not with_rate else screen.frame(surface)
    return image_of(surface)


def advance(screen: RunScreen, ticks: int, generations: int = 0) -> None:
    controller = screen.playback.source
    while generations and not (
        Limit.of({"generations": generations}).is_reached(controller.branch.simulation.world) or controller.ending
    ):
        controller.advance(64, 1)
    last = controller.tick + ticks
    while controller.tick < last and not (controller.ending or controller.failure):
        controller.advance(last - controller.tick, 1)


@contextmanager
def open_run(world: str, ticks: int | None = None, **loading: object) -> Iterator[RunScreen]:
    """Open a run as the gallery does, advance it, and select the organism nearest the middle of the arena."""
    generations, default_ticks, _ = SHOTS.get(world, DEFAULT_SHOT)
    with control_run(ecosim.load(world, seed=1, **loading)) as controller:
        screen = RunScreen(
            LivePlayback(controller), reopen=controller.recording, export=controller.export, back="gallery", again=True
        )
        screen.resize(DEFAULT_WINDOW_SIZE)
        advance(screen, *((default_ticks, generations) if ticks is None else (ticks,)))
        for batch in [each for each in screen.renderer.panel_state().batches if each.look.organism and len(each)][-1:]:
            away = np.hypot(*(batch.position - np.divide(controller.scene_info.size, 2)).T)
            screen.renderer.selection.entity = int(batch.ids[np.argmin(away)])
        yield screen


def open_tab(screen: RunScreen, title: str) -> RunScreen:
    screen.sidebar.open(next(panel for panel in screen.sidebar.panels if panel.title == title))
    return screen


def fork(screen: RunScreen, key: str, value: float) -> RunScreen:
    """Go half way back, change a setting, and run as far again."""
    screen.renderer.selection.entity, tick = None, screen.playback.source.tick
    screen.playback.seek(tick // 2)
    screen.playback.apply_seek()
    screen.actions.set_value(key, value)
    screen.actions.flush()
    advance(screen, tick - tick // 2)
    screen.playback.paused = False
    return screen


def editor(world: str, *strokes: tuple[str, tuple[int, int], tuple[int, int]]) -> EditorScreen:
    editing = EditedWorld(shipped.worlds()[world], seed=1)
    for tool, start, end in strokes:
        editing.use(tool, ecosim.Stroke(start, end, 10))
    editing.end_gesture()
    editing.discard()
    screen = EditorScreen(editing)
    screen.gestures.tool = editing.tools()[1]
    return screen


def gallery() -> GalleryScreen:
    screen = GalleryScreen(shipped_mod_descriptions())
    screen.set_items(shipped_items())
    return screen


def _active_inputs(screen: RunScreen, entity: int) -> int:
    sections = screen.playback.source.inspect(entity).sections
    return sum(np.count_nonzero(each.network.activity[: each.network.inputs]) for each in sections if each.network)


def _manual_screens() -> Iterator[tuple[str, Screen]]:
    yield "gallery", gallery()
    yield "editor", editor("dots_zigzag", ("disc", (130, 110), (185, 110)), ("wall", (600, 480), (400, 560)))
    with open_run("forage", 3_000) as screen:
        yield "window", open_tab(screen, "Inspect")
        yield "branches", fork(open_tab(screen, "Charts"), "food.count", 120)
    with open_run("brains") as screen:
        some = next(each for each in screen.renderer.panel_state().batches if each.look.organism).ids[:60].tolist()
        screen.renderer.selection.entity = max(some, key=partial(_active_inputs, screen))
        yield "brain", open_tab(screen, "Inspect")


def save_quantized(picture: Image.Image, path: Path) -> None:
    """Median cut spends its 256 colours on the dark ground, and loses a legend's. The gallery has no legend."""
    method = Image.Quantize.MEDIANCUT if path.stem == "gallery" else Image.Quantize.MAXCOVERAGE
    picture.convert("RGB").quantize(method=method, kmeans=2_000, dither=Image.Dither.NONE).save(path, optimize=True)


def make_manual_screenshots(folder: Path) -> None:
    with offscreen():
        for name, screen in _manual_screens():
            save_quantized(screenshot(screen, DEFAULT_WINDOW_SIZE), folder / f"{name}.png")


def _tabs(world: str) -> Iterator[tuple[str, Screen]]:
    with open_run(world) as screen:
        for panel in screen.sidebar.panels:
            yield f"{world}-{panel.title.lower()}", open_tab(screen, panel.title)


def _other_screens(scratch: Path) -> Iterator[tuple[str, Screen]]:
    yield "gallery", gallery()
    for world in ("dots_zigzag", "maze", "maze_classic", "split", "forage"):
        yield f"editor-{world}", (screen := editor(world))
    screen.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_h, mod=0))
    yield "editor-help", screen
    for world, key, value in [("forage", "food.count", 120), ("dots", "", 0), ("drift", "", 0), ("birds", "", 0)]:
        with open_run(world) as screen:
            fork(screen, key, value) if key else screen.actions.fork()
            for panel in screen.sidebar.panels if key else screen.sidebar.panels[:1]:
                yield f"branches-{world}-{panel.title.lower()}", open_tab(screen, panel.title)
    with open_run("forage") as screen:
        for name, show in {"help": screen.show_help, "save": screen.actions.save}.items():
            show()
            yield name, screen
        screen.playback.source.save(scratch / "forage.ecosim")
    with ecosim.open_replay(scratch / "forage.ecosim") as recording:
        recording.seek(700)
        yield "replay", RunScreen(ReplayPlayback(recording), back="gallery")
    (mod := scratch / "frost.py").write_text(FAILING_MOD, encoding="utf-8")
    with open_run("forage", mods=[str(mod)]) as screen:
        screen.actions.report_failure()
        yield "error", screen
        screen.gui.close()
        yield "error-closed", screen


def survey(folder: Path, names: Sequence[str]) -> None:
    """Each tab of each world, at each size. The name "others" stands for the other screens and the dialogs."""
    folder.mkdir(parents=True, exist_ok=True)
    with offscreen(), tempfile.TemporaryDirectory() as scratch:
        for name in names or [*shipped.worlds(), "others"]:
            for title, screen in _other_screens(Path(scratch)) if name == "others" else _tabs(name):
                for size in [
                    *SIZES,
                    *[LARGEST_SIZE] * (name in WORLDS_AT_LARGEST_SIZE or title in ("gallery", "help")),
                ]:
                    screenshot(screen, size, with_rate=True).save(folder / f"{title}-{size[0]}.png", compress_level=1)
