"""The window on a Retina or scaled screen, imitated by a surface that has more pixels than the window has points."""

import os

import pygame
import pytest
from PIL import Image

from ecosim.view import open_window, watch
from ecosim.view.painting.layout import SMALLEST, USUAL
from ecosim.view.painting.shape_surface import blank
from tests.view.synthetic import SteeredPond


@pytest.fixture
def screen(user, monkeypatch):
    """Its `density` holds only for a window that asks for it, as with SDL."""
    real = pygame.window.Window

    class DenseWindow(real):
        density = 1.0

        def __init__(self, *arguments, allow_high_dpi=False, **options):
            super().__init__(*arguments, **options)
            self.is_dense, self.pixels, user.window = allow_high_dpi, blank((0, 0)), self

        def get_surface(self):
            super().get_surface()
            size = tuple(round(side * (self.density if self.is_dense else 1)) for side in self.size)
            self.pixels = self.pixels if self.pixels.size == size else blank(size)
            return self.pixels

    monkeypatch.setattr(pygame, "Window", DenseWindow)
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [(1920, 1080)])
    return DenseWindow


def in_points(pixel, density):
    return tuple(int(along / density) for along in pixel)


@pytest.mark.parametrize("density", [1, 1.5, 2])
@pytest.mark.parametrize("points", [USUAL, SMALLEST])
def test_every_pixel_is_used_text_keeps_its_size_and_the_pointer_lands(user, screen, tmp_path, density, points):
    screen.density, pond = density, SteeredPond()
    pixels = tuple(round(side * density) for side in points)

    def script():
        user.window.size = points
        yield
        yield
        assert (user.picture.layout.size, user.picture.layout.scale) == (pixels, density)
        assert user.shell.controls.buttons["Space"].rect.height == 36 * density
        user.click(in_points(user.shell.controls.buttons["Space"].rect.center, density))
        yield
        assert user.shell.playback.paused
        crowd = next(crowd for crowd in user.picture.viewports[0].crowds if crowd.look.organism)
        user.click(in_points(user.pixel_of(crowd.position[0]), density))
        yield
        assert user.picture.selection.entity == crowd.ids[0]

    user.drive(watch, pond, script, screenshot=tmp_path / "shot.png")
    assert user.finished_script
    assert Image.open(tmp_path / "shot.png").size == pixels


def test_the_window_follows_a_move_to_another_screen(user, screen):
    def script():
        for screen.density in (2, 1, 1.5):
            yield
            assert user.picture.layout.scale == screen.density

    user.drive(watch, SteeredPond(), script)
    assert user.finished_script


@pytest.mark.parametrize(
    ("driver", "desktop", "density", "points"),
    [
        ("cocoa", (1440, 900), 2, USUAL),
        ("windows", (1920, 1080), 1, USUAL),
        ("windows", (1920, 1080), 1.5, (1280, 640)),
        ("windows", (1366, 768), 1.25, (1092, 534)),
    ],
)
def test_the_window_fits_the_desktop(screen, monkeypatch, driver, desktop, density, points):
    screen.density = density
    monkeypatch.delenv("SDL_WINDOWS_DPI_SCALING", raising=False)
    monkeypatch.setattr(pygame.display, "get_driver", lambda: driver)
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [desktop])
    with open_window("ecosim") as window:
        assert window.size == points
        assert os.environ["SDL_WINDOWS_DPI_SCALING"] == "1"
