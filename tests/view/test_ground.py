"""Layers as the ground, their legend and the brush, in the window and the editor, worked through SDL's events."""

import tomllib
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image

import ecosim
from ecosim.run.scene_source import SimulationScene
from ecosim.view.arena.colour_schemes import colour_schemes
from ecosim.view.arena.entity_batch import entity_batches
from tests.view.editor.test_gallery_and_editor import Visitor

CONTROL = pygame.KMOD_LCTRL
WORLD = """
    size = [40, 30]
    [landscape.altitude]
    gradient = { y = [1, 0] }
    colours = ["#000000", "#ff0000"]
    [landscape.bark]
    value = 0.8  # pale
    colours = ["#000000", "#ffffff"]
    show_first = true
"""


class Painter(Visitor):
    @property
    def view(self):
        """The camera, and the rectangle that it is shown in."""
        if "editor" in self.window.title:
            return self.editor.camera, self.editor.arena
        return self.screen.renderer.camera, self.screen.renderer.layout.arena

    @property
    def legend(self):
        return self.view[0].legend

    def pixel_of(self, tile):
        camera, arena = self.view
        x, y = camera.to_pixels(np.array([tile]) + 0.5)
        return round(arena.left + x[0]), round(arena.top + y[0])

    def colour_at(self, tile):
        return tuple(self.window.get_surface().get_at(self.pixel_of(tile)))[:3]

    def on_legend(self, part, share=0.5):
        rect = self.legend.rect_of(part).move(self.view[1].topleft)
        return rect.left + round(share * rect.width), rect.centery

    def trace(self, *pixels):
        self.post(pygame.MOUSEBUTTONDOWN, pos=pixels[0], button=1)
        for pixel in pixels:
            self.post(pygame.MOUSEMOTION, pos=pixel, rel=(0, 0), buttons=(1, 0, 0))
        self.post(pygame.MOUSEBUTTONUP, pos=pixels[-1], button=1)

    def paint_a_corner(self):
        """Choose the first brush, 0.2 and the second radius, and draw an L."""
        self.press(pygame.K_t)
        yield from self.until(lambda: self.legend.is_painting)
        self.trace(self.on_legend("value", 0.9), self.on_legend("value", 0.2))
        self.trace(self.on_legend("radius", 0.14))
        self.trace(*map(self.pixel_of, [(5, 5), (5, 20), (25, 20)]))
        yield from self.until(lambda: self.colour_at((15, 21)) == (51, 51, 51))
        assert (self.colour_at((5, 12)), self.colour_at((15, 22))) == ((51, 51, 51), (204, 204, 204))


@pytest.fixture
def painter(cli, monkeypatch, write):
    write("world.toml", WORLD)
    monkeypatch.setattr("ecosim.view.window.JOB_WAIT_SECONDS", None)
    return Painter(cli, monkeypatch)


def test_the_legend_chooses_the_layer_and_tells_the_value_under_the_pointer(painter, monkeypatch):
    texts, label = [], ecosim.view.arena.ground_legend.label
    monkeypatch.setattr(
        ecosim.view.arena.ground_legend, "label", lambda text, *rest: texts.append(text) or label(text, *rest)
    )

    def script():
        painter.press(pygame.K_SPACE)
        yield
        assert painter.colour_at((3, 3)) == (204, 204, 204)
        painter.trace(painter.on_legend("layer"))
        yield from painter.until(lambda: painter.colour_at((3, 0)) == (251, 0, 0))
        assert painter.colour_at((39, 29)) == (4, 0, 0)
        painter.post(pygame.MOUSEMOTION, pos=painter.pixel_of((9, 7)), rel=(0, 0), buttons=(0, 0, 0))
        yield from painter.until(lambda: "0.75 here" in texts)
        painter.trace(painter.on_legend("layer"))
        yield from painter.until(lambda: "no layer" in texts)
        assert max(painter.colour_at((3, 0))) < 60
        painter.press(pygame.K_q)

    assert painter.visit(script, "world.toml").code == 0


def test_painting_in_the_editor_is_undone_saved_and_cleared(painter):
    def script():
        yield from painter.paint_a_corner()
        for key, mod, shade in [
            (pygame.K_z, CONTROL, 204),
            (pygame.K_y, CONTROL, 51),
            (pygame.K_DELETE, 0, 204),
            (pygame.K_z, CONTROL, 51),
        ]:
            painter.press(key, mod)
            yield
            yield
            assert painter.colour_at((5, 12)) == painter.colour_at((15, 20)) == (shade,) * 3
        painter.press(pygame.K_s, CONTROL)
        painter.press(pygame.K_q)

    assert painter.visit(script, "edit", "world.toml").code == 0
    assert "value = 0.8  # pale" in (text := Path("world.toml").read_text())
    stroke = {"value": 0.2, "radius": 1, "path": [[5, 5], [5, 20], [25, 20]]}
    assert tomllib.loads(text)["landscape"]["bark"]["paint"] == [stroke]


def test_painting_in_a_run_is_rewound_forked_and_recorded(painter, cli):
    def script():
        yield from painter.until(lambda: painter.screen.playback.source.tick > 2)
        yield from painter.paint_a_corner()
        yield
        painter.press(pygame.K_b)
        yield from painter.until(lambda: painter.screen.playback.other_branch)
        yield
        painter.press(pygame.K_SPACE)
        painter.press(pygame.K_COMMA)
        yield from painter.until(lambda: painter.screen.playback.in_past)
        assert painter.colour_at((5, 12)) == (51, 51, 51)
        painter.screen.playback.controller.save(Path("run.ecosim"))
        painter.press(pygame.K_HOME)
        yield from painter.until(lambda: painter.colour_at((5, 12)) == (204, 204, 204))
        painter.screen.outcome = "closed"

    assert painter.visit(script, "world.toml").code == 0
    assert ecosim.verify("run.ecosim") is None
    assert cli("replay", "run.ecosim", "--screenshot", "last.png").code == 0
    shades = np.asarray(Image.open("last.png").convert("RGB")).reshape(-1, 3)
    assert 0 < (shades == 51).all(axis=1).sum() * 5 < (shades == 204).all(axis=1).sum()


@pytest.mark.parametrize("genes", [[], ["shade"]])
def test_a_gene_can_be_drawn_in_the_colours_of_the_ground(write, genes):
    world = (
        WORLD
        + f"""colour_genes = {genes}
    [prefabs.moth]
    body = {{}}
    genome.shade = {{ min = 0.2, max = 0.9, start = [0.8, 0.8] }}
    [spawn]
    moth = 1
    """
    )
    scene = SimulationScene(ecosim.load(write("world.toml", world)))
    (moths,) = entity_batches(scene.scene_info, scene.frame())
    assert (colour_schemes(scene.scene_info)[0].colours(moths)[0] == 0xFFCCCCCC) == bool(genes)


def test_food_keeps_the_colouring_that_its_world_chose_whatever_colours_the_organisms(write):
    mod = write(
        "ripe.py",
        """
        import ecosim
        def plugin(app):
            app.add_colouring("ripeness", ecosim.Food, "energy", high=1e-3, colours=["#000000", "#ffffff"])
        """,
    )
    overrides = {"prefabs.food.look.colour_by": "ripeness"}
    scene = SimulationScene(ecosim.load("forage", seed=1, mods=[mod], overrides=overrides))
    (food,) = (each for each in entity_batches(scene.scene_info, scene.frame()) if each.look.prefab == "food")
    schemes = colour_schemes(scene.scene_info)
    assert schemes[0].colouring.name != "ripeness"
    assert {int(colour) for scheme in schemes for colour in scheme.colours(food)} == {0xFFFFFFFF}
