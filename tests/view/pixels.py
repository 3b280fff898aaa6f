"""Helpers that render a source and look at its pixels."""

import numpy as np
import pygame

from ecosim.view.painting.layout import MIN_WINDOW_SIZE
from ecosim.view.playback.playback import Playback
from ecosim.view.renderer import SceneRenderer

RED = 0xFFFF0000
AWKWARD_TEXT = ["", "\0", "\u0301", "a\nb\tc", "\ud800", "兔子🐇\u202e", "long " * 50_000, "W" * 900]


def renderer_for(source):
    return SceneRenderer(Playback(source), MIN_WINDOW_SIZE)


def colour_at(renderer, x, y):
    across, down = renderer.camera.to_pixels(np.array([[x, y]]))
    return int.from_bytes(bytes(renderer.draw().get_at((across[0], down[0] + renderer.layout.arena.top))[:3]))


def has(renderer, colour, x, y):
    return colour_at(renderer, x, y) == colour & 0xFFFFFF


def red_pixels(renderer):
    pixels = pygame.surfarray.array3d(renderer.draw().subsurface(renderer.layout.arena))
    return (pixels[..., 0] > 150) & (pixels[..., 2] < 200)
