"""The column of tool buttons left of the arena, with the chosen tool's description, in a run and in the editor."""

from collections.abc import Sequence
from functools import partial

import pygame

from ecosim.protocols.controls import Tool
from ecosim.view.arena.gestures import Gestures
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import capitalised
from ecosim.view.painting.text import blit_at, label, paragraph
from ecosim.view.widgets.factory import WidgetFactory

_MAX_LINES = 8


class ToolPalette:
    """The palette sets the tool of `gestures`. Its first button is for no tool, named and described by `no_tool`."""

    def __init__(self, gestures: Gestures, no_tool: tuple[str, str] = ("pan", "Drag to move the view.")) -> None:
        self._gestures, self._no_tool = gestures, no_tool
        self.tools: Sequence[Tool] = ()

    def place(self, widgets: WidgetFactory, area: pygame.Rect, tools: Sequence[Tool]) -> None:
        px, self._area, self.tools = widgets.px, area, tools
        self._px = px
        chosen = self._gestures.tool
        self.choose(next((tool for tool in tools if chosen and tool.name == chosen.name), None))
        longest = max(len(self._description_lines(tool)) for tool in (None, *tools))
        description_height = px(16) * longest + px(16)
        pitch = min(max((area.height - px(32) - description_height) // (len(tools) + 1), px(25)), px(33))
        height = pitch * (len(tools) + 1)
        self._list = pygame.Rect(
            0, area.top + px(32), area.width - px(10), min(height, area.height - px(32) - description_height)
        )
        self._list.left = area.left + px(8)
        self._scroll_bar = widgets.scroll_bar(self._list)
        self._scroll_bar.set_content_height(height)
        width = self._list.width - px(10 if height > self._list.height else 6)
        self._widgets = widgets.scrolling_child(self._list.move_to(width=width), height)
        self.buttons = {
            tool: self._widgets.button(
                pygame.Rect(0, index * pitch, width, pitch - px(4)),
                partial(self.choose, tool),
                capitalised(tool.name if tool else self._no_tool[0]),
                tip=tool.description if tool else self._no_tool[1],
            )
            for index, tool in enumerate((None, *tools))
        }

    def choose(self, tool: Tool | None) -> None:
        self._gestures.cancel()
        self._gestures.tool = tool

    def cycle(self, step: int) -> None:
        order = [None, *self.tools]
        self.choose(order[(order.index(self._gestures.tool) + step) % len(order)])

    def draw(self, surface: pygame.Surface) -> None:
        """Draw the background, and the description of the chosen tool."""
        px, area, chosen = self._px, self._area, self._gestures.tool
        for tool, button in self.buttons.items():
            button.set_state(chosen=tool == chosen)
        self._widgets.scroll_to(self._scroll_bar.offset)
        surface.fill(theme.rgba(theme.PANEL), area)
        surface.fill(theme.rgba(theme.BORDER), area.move_to(width=1, right=area.right))
        blit_at(surface, label("TOOLS", px(10), theme.TEXT_FAINT), topleft=(area.left + px(12), area.top + px(13)))
        for index, line in enumerate(self._description_lines(chosen)):
            blit_at(surface, line, topleft=(area.left + px(12), self._list.bottom + px(8) + index * px(16)))

    def _description_lines(self, tool: Tool | None) -> tuple[pygame.Surface, ...]:
        description = capitalised(tool.description if tool else self._no_tool[1])
        return paragraph(description, self._px(12), theme.TEXT_MUTED, self._area.width - self._px(22), _MAX_LINES)
