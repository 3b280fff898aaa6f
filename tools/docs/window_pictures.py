"""The window as a user has it, some way into real runs: for the docs, and every world and tab to be looked over."""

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
from ecosim.view.painting.layout import SMALLEST, USUAL
from ecosim.view.painting.shape_surface import blank
from ecosim.view.playback.playback import LivePlayback, ReplayPlayback
from ecosim.view.run_screen.screen import RunScreen
from tools.docs.gallery_pictures import SHOTS, USUAL_SHOT, image_of

SIZES = (SMALLEST, (1920, 1080))
LARGEST, AT_THE_LARGEST = (3840, 2160), ("forage", "brains", "maze", "birds")
FAILING_MOD = """
import ecosim

class Frost(ecosim.System):
    def process(self, dt):
        if self.world.tick == 50:
            raise ValueError("it is <b>too</b> cold")

def plugin(app):
    app.add_system(Frost(), phase="live")
"""


def photograph(screen: Screen, size: tuple[int, int], *, with_rate: bool = False) -> Image.Image:
    """The frames a second mean nothing here, but they take room in the header."""
    if isinstance(screen, RunScreen):
        screen.playback.held = True
    screen.resize(size)
    surface = blank(size)
    for _ in range(3):  # pygame_gui draws a button's states a frame at a time
        screen.draw(surface) if isinstance(screen, RunScreen) and not with_rate else screen.frame(surface)
    return image_of(surface)


def run_on(shell: RunScreen, ticks: int, generations: int = 0) -> None:
    bench = shell.playback.source
    while generations and not (
        Limit(generations=generations).is_reached(bench.branch.simulation.world) or bench.ending
    ):
        bench.advance(64, 1)
    last = bench.tick + ticks
    while bench.tick < last and not (bench.ending or bench.failure):
        bench.advance(last - bench.tick, 1)


@contextmanager
def workbench(world: str, ticks: int | None = None, **loading: object) -> Iterator[RunScreen]:
    """As it opens from the gallery, with the organism in the middle of the field selected."""
    generations, usual, _ = SHOTS.get(world, USUAL_SHOT)
    with control_run(ecosim.load(world, seed=1, **loading)) as bench:
        shell = RunScreen(LivePlayback(bench), reopen=bench.recording, export=bench.export, back="gallery", again=True)
        shell.resize(USUAL)
        run_on(shell, *((usual, generations) if ticks is None else (ticks,)))
        for crowd in [each for each in shell.picture.sight().crowds if each.look.organism and len(each)][-1:]:
            away = np.hypot(*(crowd.position - np.divide(bench.scene_info.size, 2)).T)
            shell.picture.selection.entity = int(crowd.ids[np.argmin(away)])
        yield shell


def open_tab(shell: RunScreen, title: str) -> RunScreen:
    shell.side.open(next(panel for panel in shell.side.panels if panel.title == title))
    return shell


def fork(shell: RunScreen, key: str, value: float) -> RunScreen:
    """Go half way back, change a setting, and run as far again."""
    shell.picture.selection.entity, tick = None, shell.playback.source.tick
    shell.playback.seek(tick // 2)
    shell.playback.catch_up()
    shell.desk.set(key, value)
    shell.desk.settle()
    run_on(shell, tick - tick // 2)
    shell.playback.paused = False
    return shell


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
    screen.offer(shipped_items())
    return screen


def _things_sensed(shell: RunScreen, entity: int) -> int:
    sections = shell.playback.source.inspect(entity).sections
    return sum(np.count_nonzero(each.layers[0].activity) for each in sections if each.layers)


def _for_the_docs() -> Iterator[tuple[str, Screen]]:
    yield "gallery", gallery()
    yield "editor", editor("dots_zigzag", ("disc", (130, 110), (185, 110)), ("wall", (600, 480), (400, 560)))
    with workbench("forage", 3_000) as shell:
        yield "workbench", open_tab(shell, "Inspect")
        yield "futures", fork(open_tab(shell, "Charts"), "food.count", 120)
    with workbench("brains") as shell:
        some = next(each for each in shell.picture.sight().crowds if each.look.organism).ids[:60].tolist()
        shell.picture.selection.entity = max(some, key=partial(_things_sensed, shell))
        yield "brain", open_tab(shell, "Inspect")


def save_small(picture: Image.Image, path: Path) -> None:
    """Median cut spends its 256 colours on the dark ground, and loses a legend's. The gallery has no legend."""
    method = Image.Quantize.MEDIANCUT if path.stem == "gallery" else Image.Quantize.MAXCOVERAGE
    picture.convert("RGB").quantize(method=method, kmeans=2_000, dither=Image.Dither.NONE).save(path, optimize=True)


def for_the_docs(folder: Path) -> None:
    with offscreen():
        for name, screen in _for_the_docs():
            save_small(photograph(screen, USUAL), folder / f"{name}.png")


def _tabs(world: str) -> Iterator[tuple[str, Screen]]:
    with workbench(world) as shell:
        for panel in shell.side.panels:
            yield f"{world}-{panel.title.lower()}", open_tab(shell, panel.title)


def _others(scratch: Path) -> Iterator[tuple[str, Screen]]:
    yield "gallery", gallery()
    for world in ("dots_zigzag", "maze", "maze_classic", "split", "forage"):
        yield f"editor-{world}", (screen := editor(world))
    screen.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_h, mod=0))
    yield "editor-help", screen
    for world, key, value in [("forage", "food.count", 120), ("dots", "", 0), ("drift", "", 0), ("birds", "", 0)]:
        with workbench(world) as shell:
            fork(shell, key, value) if key else shell.desk.fork()
            for panel in shell.side.panels if key else shell.side.panels[:1]:
                yield f"futures-{world}-{panel.title.lower()}", open_tab(shell, panel.title)
    with workbench("forage") as shell:
        for name, show in {"help": shell.show_help, "save": shell.desk.save}.items():
            show()
            yield name, shell
        shell.playback.source.save(scratch / "forage.ecosim")
    with ecosim.open_replay(scratch / "forage.ecosim") as recording:
        recording.seek(700)
        yield "replay", RunScreen(ReplayPlayback(recording), back="gallery")
    (mod := scratch / "frost.py").write_text(FAILING_MOD, encoding="utf-8")
    with workbench("forage", mods=[str(mod)]) as shell:
        shell.desk.report_failure()
        yield "error", shell
        shell.gui.close()
        yield "error-closed", shell


def survey(folder: Path, names: Sequence[str]) -> None:
    """Each tab of each world, at each size. The name "others" stands for the other screens and the dialogs."""
    folder.mkdir(parents=True, exist_ok=True)
    with offscreen(), tempfile.TemporaryDirectory() as scratch:
        for name in names or [*shipped.worlds(), "others"]:
            for title, screen in _others(Path(scratch)) if name == "others" else _tabs(name):
                for size in [*SIZES, *[LARGEST] * (name in AT_THE_LARGEST or title in ("gallery", "help"))]:
                    photograph(screen, size, with_rate=True).save(folder / f"{title}-{size[0]}.png", compress_level=1)
