"""The window, and pictures and films of it. It draws `ecosim.protocols.scene` and knows no world's particulars."""

from ecosim.view import pygame_import as pygame_import
from ecosim.view.desktop.busy_indicator import alive_while_compiling
from ecosim.view.desktop.display import display_problem, open_window
from ecosim.view.films.film import export
from ecosim.view.window import play, save_screenshot, watch

__all__ = ["alive_while_compiling", "display_problem", "export", "open_window", "play", "save_screenshot", "watch"]
