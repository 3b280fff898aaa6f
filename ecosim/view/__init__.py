"""The view is ecosim's window, and its screenshots and films.

It draws the plain data of `ecosim.protocols.scene`, and knows nothing about any particular world.
"""

from ecosim.view import pygame_import as pygame_import
from ecosim.view.desktop.busy_indicator import alive_while_compiling
from ecosim.view.desktop.display import display_problem, open_window
from ecosim.view.films.film import export
from ecosim.view.window import play, save_screenshot, watch

__all__ = ["alive_while_compiling", "display_problem", "export", "open_window", "play", "save_screenshot", "watch"]
