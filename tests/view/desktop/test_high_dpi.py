"""The window on a Retina or scaled screen, imitated by a surface that has more pixels than the window has points."""

import os

import pygame
import pytest
from PIL import Image

from ecosim.view import open_window, watch
from ecosim.view.painting.layout import DEFAULT_WINDOW_SIZE, MIN_WINDOW_SIZE
from ecosim.view.painting.shape_surface import new_surface
from tests.view.fake_runs import FakeController


@pytest.fixture
def dense_window(user, monkeypatch):
    """Its `density` holds only for a window that asks for it, as with SDL."""
    real = pygame.window.Window

    class DenseWindow(real):
        density = 1.0

        def __init__(self, *arguments, allow_high_dpi=False, **options):
            super().__init__(*arguments, **options)
            self.is_dense, self.pixels, user.window = allow_high_dpi, new_surface((0, 0)), self

        def get_surface(self):
            super().get_surface()
            size = tuple(round(side * (self.density if self.is_dense else 1)) for side in self.size)
            self.pixels = self.pixels if self.pixels.size == size else new_surface(size)
            return self.pixels

    monkeypatch.setattr(pygame, "Window", DenseWindow)
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [(1920, 1080)])
    return DenseWindow


def in_points(pixel, density):
    return tuple(int(along / density) for along in pixel)


@pytest.mark.parametrize("density", [1, 1.5, 2])
@pytest.mark.parametrize("points", [DEFAULT_WINDOW_SIZE, MIN_WINDOW_SIZE])
def test_every_pixel_is_used_text_keeps_its_size_and_the_pointer_lands(user, dense_window, tmp_path, density, points):
    dense_window.density, fake = density, FakeController()
    pixels = tuple(round(side * density) for side in points)

    def script():
        user.window.size = points
        yield
        yield
        assert (user.renderer.layout.size, user.renderer.layout.scale) == (pixels, density)
        assert user.screen.control_bar.buttons["Space"].rect.height == 36 * density
        user.click(in_points(user.screen.control_bar.buttons["Space"].rect.center, density))
        yield
        assert user.screen.playback.paused
        batch = next(batch for batch in user.renderer.viewports[0].batches if batch.look.organism)
        user.click(in_points(user.pixel_of(batch.position[0]), density))
        yield
        assert user.renderer.selection.entity == batch.ids[0]

    user.drive(watch, fake, script, screenshot=tmp_path / "shot.png")
    assert user.finished_script
    assert Image.open(tmp_path / "shot.png").size == pixels


def test_the_window_follows_a_move_to_another_screen(user, dense_window):
    def script():
        for dense_window.density in (2, 1, 1.5):
            yield
            assert user.renderer.layout.scale == dense_window.density

    user.drive(watch, FakeController(), script)
    assert user.finished_script


@pytest.mark.parametrize(
    ("driver", "desktop", "density", "points"),
    [
        ("cocoa", (1440, 900), 2, DEFAULT_WINDOW_SIZE),
        ("windows", (1920, 1080), 1, DEFAULT_WINDOW_SIZE),
        ("windows", (1920, 1080), 1.5, (1280, 640)),
        ("windows", (1366, 768), 1.25, (1092, 534)),
    ],
)
def test_the_window_fits_the_desktop(dense_window, monkeypatch, driver, desktop, density, points):
    dense_window.density = density
    monkeypatch.delenv("SDL_WINDOWS_DPI_SCALING", raising=False)
    monkeypatch.setattr(pygame.display, "get_driver", lambda: driver)
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [desktop])
    with open_window("ecosim") as window:
        assert window.size == points
        assert os.environ["SDL_WINDOWS_DPI_SCALING"] == "1"
