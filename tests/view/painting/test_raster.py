"""The kernels, against pictures worked out for every pixel and every shape."""

import itertools

import numpy as np
import pygame
import pytest

from ecosim.view.painting import raster
from ecosim.view.painting.shape_surface import ShapeSurface

WIDTH, HEIGHT, COUNT = 48, 40, 40
X, Y = np.meshgrid(np.arange(WIDTH) + 0.5, np.arange(HEIGHT) + 0.5, indexing="ij")
COVER_OF_SPOT = {
    raster.DISC: lambda x, y, r: r + 0.5 - np.hypot(X - x, Y - y),
    raster.DIAMOND: lambda x, y, r: (r - abs(X - x) - abs(Y - y)) / np.sqrt(2) + 0.5,
    raster.RING: lambda x, y, r: raster.RING_HALF_WIDTH + 0.5 - abs(np.hypot(X - x, Y - y) - r),
    raster.GLOW: lambda x, y, r: np.maximum(1 - np.hypot(X - x, Y - y) / (r + 0.5), 0) ** 2,
}


def cover_of_line(x1, y1, x2, y2, radius):
    points = np.linspace((x1, y1), (x2, y2), 3000)
    near = (abs(points - (WIDTH / 2, HEIGHT / 2)) < 40).all(axis=1)
    distances = np.hypot(X[..., None] - points[near, 0], Y[..., None] - points[near, 1])
    return radius + 0.5 - distances.min(axis=-1, initial=np.inf)


def cover_of_box(x1, y1, x2, y2):
    (left, right), (top, bottom) = sorted((x1, x2)), sorted((y1, y2))
    return (left < X) & (max(right, left + 1) >= X) & (top < Y) & (max(bottom, top + 1) >= Y)


def assert_painted(canvas, colours, covers):
    expected = np.zeros((WIDTH, HEIGHT, 3))
    for colour, cover in zip(colours, covers, strict=True):
        opacity = np.clip(cover, 0, 1)[..., None] * (colour >> 24) / 255
        expected += opacity * ([colour >> 16 & 255, colour >> 8 & 255, colour & 255] - expected)
    assert expected.max() > 50
    assert abs(pygame.surfarray.array3d(canvas.surface) - expected).max() < 4


@pytest.fixture
def random():
    return np.random.default_rng(5)


@pytest.mark.parametrize("form", COVER_OF_SPOT)
def test_spots(random, form):
    canvas, colours = ShapeSurface((WIDTH, HEIGHT)), random.integers(1 << 32, size=COUNT)
    shapes = np.column_stack([random.uniform(-8, 56, (COUNT, 2)), 18 * random.random(COUNT) ** 3])
    canvas.spots(form, colours, *shapes.T)
    assert_painted(canvas, colours, [COVER_OF_SPOT[form](*shape) for shape in shapes])


def test_lines(random):
    level_upright_and_point = [(3, 5, 40, 5.5, 1), (9, 2, 9, 30, 2), (20, 20, 20, 20, 3)]
    slanted = np.column_stack([random.uniform(-8, 56, (8, 4)), random.uniform(0.6, 4, 8)])
    shapes = np.vstack([slanted, level_upright_and_point])
    canvas, colours = ShapeSurface((WIDTH, HEIGHT)), random.integers(1 << 31, 1 << 32, size=len(shapes))
    canvas.lines(colours, *shapes.T)
    assert_painted(canvas, colours, [cover_of_line(*shape) for shape in shapes])


def test_boxes(random):
    canvas, colours = ShapeSurface((WIDTH, HEIGHT)), random.integers(1 << 32, size=COUNT)
    shapes = random.uniform(-8, 56, (COUNT, 4))
    shapes[-5:, 2] = shapes[-5:, 0] + 0.01
    canvas.boxes(colours, *shapes.T)
    assert_painted(canvas, colours, [cover_of_box(*shape) for shape in shapes])


def test_no_value_reaches_outside_the_clip():
    values = [np.nan, np.inf, -np.inf, 1e300, -1e8, 1e8, 0, 20]
    shapes = np.array(list(itertools.product(values, repeat=5))).T
    canvas, clip = ShapeSurface((WIDTH, HEIGHT)), pygame.Rect(10, 12, 20, 16)
    canvas.surface.set_clip(clip)
    inside = np.zeros((WIDTH, HEIGHT), bool)
    inside[clip.left : clip.right, clip.top : clip.bottom] = True
    for paint in (
        lambda: canvas.lines(0xFFFFFFFF, *shapes),
        lambda: canvas.boxes(0xFFFFFFFF, *shapes[1:]),
        *(lambda form=form: canvas.spots(form, 0xFFFFFFFF, *shapes[2:]) for form in COVER_OF_SPOT),
    ):
        canvas.begin()
        canvas.surface.fill(0)
        paint()
        pixels = pygame.surfarray.array2d(canvas.surface)
        assert pixels[inside].any()
        assert not pixels[~inside].any()


def test_a_flood_of_huge_shapes_is_cut_short_but_small_shapes_still_appear():
    red, green, blue = 0xFFFF0000, 0xFF00FF00, 0xFF0000FF
    canvas = ShapeSurface((WIDTH, HEIGHT))
    canvas.spots(raster.DISC, np.array([red] * 1000 + [green, blue]), 20, 20, np.array([500] * 1001 + [3]))
    assert canvas.surface.get_at((2, 2))[:3] == (255, 0, 0)
    assert canvas.surface.get_at((20, 20))[:3] == (0, 0, 255)
