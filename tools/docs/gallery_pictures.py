"""This makes the gallery's pictures from short real runs: `python -m tools.docs.pictures gallery [WORLD...]`."""

import numpy as np
from PIL import Image

import ecosim
import ecosim.view
from ecosim.editing.gallery_items import EDITABLE_WORLDS_FILE
from ecosim.files import shipped
from ecosim.run.scene_source import SimulationScene
from ecosim.view.arena.arena_view import ArenaView
from ecosim.view.arena.camera import Camera
from ecosim.view.arena.colour_schemes import colour_schemes
from ecosim.view.arena.entity_batch import entity_batches
from ecosim.view.charts.series import draw_series
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.charts.time_axis import ChartHistory
from ecosim.view.gallery.cards import ASPECT
from ecosim.view.painting.layout import DEFAULT_WINDOW_SIZE, Layout, LayoutParts

SIZE = (640, round(640 / ASPECT))
# The generations and then the ticks to run, and the zoom: 1 fills the picture with the arena, and 0 shows all of it.
DEFAULT_SHOT = (0, 300, 1)
SHOTS = {
    "forage": (0, 1_500, 2.5),
    "forage_10k": (0, 100, 3),
    "forage_100k": (0, 30, 3),
    "price": (0, 3_000, 3),
    "moths": (0, 100, 2),
    "drought": (0, 1_400, 2.5),
    "cline": (0, 100, 1),
    "brains": (0, 1_500, 2.5),
    "predators": (0, 300, 2),
    "wolf_sheep": (0, 25, 2),
    "boids": (0, 100, 1.5),
    "sex_ratio": (0, 1_500, 1.5),
    "invasion": (0, 2_500, 1),
    "split": (0, 2_000, 0),
    "birds": (30, 20, 1.2),
    "birds_classic": (100, 100, 1.3),
    "walkers": (3, 400, 1.2),
    "flyers": (3, 60, 1.6),
    "hikers": (60, 200, 1.2),
    "maze": (150, 25, 0),
    "robots": (100, 150, 0),
    "robots_neat": (30, 200, 0),
    "navigators": (100, 70, 0),
    "maze_classic": (10, 40, 0),
    "drift": (200, 0, 0),
    "hardy_weinberg": (0, 10, 1.5),
    "bottleneck": (0, 80, 0),
    "fixation": (200, 0, 0),
    "hawk_dove": (150, 0, 0),
    "breeder": (20, 0, 0),
    "onemax": (50, 0, 0),
} | {name: (40, 45, 0) for name in shipped.worlds() if name.startswith("dots")}
# The index of the chart to show, where it is not the first. `price` has an arena, but it looks just like forage's.
CHART_INDICES = {"price": 4, "breeder": 1, "bottleneck": 3}


def picture_of(simulation: ecosim.Simulation, name: str) -> Image.Image:
    generations, ticks, zoom = SHOTS.get(name, DEFAULT_SHOT)
    if generations:
        simulation.run(generations=generations)
    source = SimulationScene(simulation.run(ticks))
    scene_info, frame = source.scene_info, source.frame()
    layout = Layout(DEFAULT_WINDOW_SIZE, 2, 1, LayoutParts())
    with np.errstate(all="ignore"):
        if scene_info.looks and name not in CHART_INDICES:
            camera = Camera(scene_info.size)
            camera.view_size = SIZE
            inset = [index for index, command in enumerate(frame.draw_commands) if command.kind in ("pane", "plot")]
            commands = [
                command for command in frame.draw_commands[: min(inset, default=None)] if command.kind != "ruler"
            ]
            if any(command.kind == "focus" for command in commands):
                camera.zoom = zoom
            elif zoom:
                camera.zoom = zoom * max(np.divide(SIZE, scene_info.size)) / camera.scale
            surface = ArenaView(camera, layout, textured=True, with_legend=False).draw(
                entity_batches(scene_info, frame),
                commands,
                colour_schemes(scene_info)[0],
                grounds=scene_info.grounds,
                layers=frame.layers,
            )
        else:
            figure = ChartSurface(SIZE, layout.px)
            draw_series(
                figure,
                figure.surface.get_rect(),
                scene_info.charts[CHART_INDICES.get(name, 0)],
                ChartHistory.of(source, None),
            )
            surface = figure.surface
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
