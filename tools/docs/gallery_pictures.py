"""The gallery's pictures, from short real runs: `python -m tools.docs.pictures gallery [WORLD...]`."""

import numpy as np
from PIL import Image

import ecosim
import ecosim.view
from ecosim.editing.gallery_items import EDITABLE_WORLDS_FILE
from ecosim.files import shipped
from ecosim.run.scene_source import SimulationScene
from ecosim.view.arena.arena_view import ArenaView
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import schemes_of
from ecosim.view.arena.prefab_columns import crowds_of
from ecosim.view.charts.history import ChartHistory
from ecosim.view.charts.series import draw_series
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.gallery.cards import ASPECT
from ecosim.view.painting.layout import USUAL, Layout, Parts

SIZE = (640, round(640 / ASPECT))
# Generations and then ticks to run, and how many times larger than a field that fills the picture to show it.
USUAL_SHOT = (0, 300, 1)
SHOTS = {
    "forage": (0, 1_500, 2.5),
    "forage_10k": (0, 100, 3),
    "forage_100k": (0, 30, 3),
    "price": (0, 3_000, 3),
    "brains": (0, 1_500, 2.5),
    "predators": (0, 300, 2),
    "wolf_sheep": (0, 25, 2),
    "boids": (0, 100, 1.5),
    "split": (0, 2_000, 0),
    "birds": (30, 20, 1.2),
    "birds_classic": (100, 100, 1.3),
    "walkers": (3, 400, 1.2),
    "flyers": (3, 60, 1.6),
    "maze": (150, 25, 0),
    "maze_classic": (10, 40, 0),
    "drift": (200, 0, 0),
    "fixation": (200, 0, 0),
    "hawk_dove": (150, 0, 0),
    "breeder": (20, 0, 0),
    "onemax": (50, 0, 0),
} | {name: (40, 45, 0) for name in shipped.worlds() if name.startswith("dots")}
# Which chart says the most, where it is not the first; `price` has a field, but it is forage's.
CHARTED = {"price": 4, "breeder": 1}


def picture_of(simulation: ecosim.Simulation, name: str) -> Image.Image:
    generations, ticks, closeness = SHOTS.get(name, USUAL_SHOT)
    if generations:
        simulation.run(generations=generations)
    source = SimulationScene(simulation.run(ticks))
    scene_info, frame = source.scene_info, source.frame()
    layout = Layout(USUAL, 2, 1, Parts())
    with np.errstate(all="ignore"):
        if scene_info.looks and name not in CHARTED:
            camera = Camera(scene_info.size)
            camera.view = SIZE
            inset = [index for index, mark in enumerate(frame.draw_commands) if mark.kind in ("pane", "plot")]
            marks = [mark for mark in frame.draw_commands[: min(inset, default=None)] if mark.kind != "ruler"]
            if any(mark.kind == "focus" for mark in marks):
                camera.zoom = closeness
            elif closeness:
                camera.zoom = closeness * max(np.divide(SIZE, scene_info.size)) / camera.scale
            surface = ArenaView(camera, layout, textured=True).draw(
                crowds_of(scene_info, frame), marks, schemes_of(scene_info)[0]
            )
        else:
            paper = ChartSurface(SIZE, layout.px)
            draw_series(
                paper, paper.surface.get_rect(), scene_info.charts[CHARTED.get(name, 0)], ChartHistory.of(source, None)
            )
            surface = paper.surface
    return image_of(surface)


def main(names: list[str]) -> None:
    shipped.PICTURES.mkdir(exist_ok=True)
    with_tools = []
    for name in shipped.worlds():
        simulation = ecosim.load(name, seed=1)
        with_tools += [name] * bool(simulation.app.tools)
        if name in names or not names:
            picture_of(simulation, name).save(shipped.PICTURES / f"{name}.webp", quality=80)
    EDITABLE_WORLDS_FILE.write_text("".join(f"{name}\n" for name in with_tools), encoding="utf-8")


def image_of(surface) -> Image.Image:
    return Image.frombuffer("RGB", surface.size, surface.get_buffer().raw, "raw", "BGRX")
