"""A column of buttons from which to choose a tool."""

from collections.abc import Sequence
from functools import partial

import pygame

from ecosim.protocols.controls import Tool
from ecosim.view.arena.gestures import Gestures
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import capitalised
from ecosim.view.painting.text import label, paragraph, put
from ecosim.view.widgets.factory import WidgetFactory

_MOST_LINES = 8


class ToolPalette:
    """Sets the tool of `gestures`. The first button is for no tool, and `bare_hand` is its name and description."""

    def __init__(self, gestures: Gestures, bare_hand: tuple[str, str] = ("look", "Drag to pan.")) -> None:
        self._gestures, self._bare_hand = gestures, bare_hand
        self.tools: Sequence[Tool] = ()

    def place(self, kit: WidgetFactory, area: pygame.Rect, tools: Sequence[Tool]) -> None:
        px, self._area, self.tools = kit.px, area, tools
        self._px = px
        chosen = self._gestures.tool
        self.choose(next((tool for tool in tools if chosen and tool.name == chosen.name), None))
        longest = max(len(self._described(tool)) for tool in (None, *tools))
        described = px(16) * longest + px(16)
        pitch = min(max((area.height - px(32) - described) // (len(tools) + 1), px(25)), px(33))
        height = pitch * (len(tools) + 1)
        self._list = pygame.Rect(
            0, area.top + px(32), area.width - px(10), min(height, area.height - px(32) - described)
        )
        self._list.left = area.left + px(8)
        self._scroller = kit.scroller(self._list)
        self._scroller.hold(height)
        width = self._list.width - px(10 if height > self._list.height else 6)
        self._kit = kit.sliding_part(self._list.move_to(width=width), height)
        self.buttons = {
            tool: self._kit.button(
                pygame.Rect(0, index * pitch, width, pitch - px(4)),
                partial(self.choose, tool),
                capitalised(tool.name if tool else self._bare_hand[0]),
                tip=tool.description if tool else self._bare_hand[1],
            )
            for index, tool in enumerate((None, *tools))
        }

    def choose(self, tool: Tool | None) -> None:
        self._gestures.cancel()
        self._gestures.tool = tool

    def cycle(self, places: int) -> None:
        order = [None, *self.tools]
        self.choose(order[(order.index(self._gestures.tool) + places) % len(order)])

    def draw(self, surface: pygame.Surface) -> None:
        """The background, and what the chosen tool does."""
        px, area, chosen = self._px, self._area, self._gestures.tool
        for tool, button in self.buttons.items():
            button.present(chosen=tool == chosen)
        self._kit.slide(self._scroller.offset)
        surface.fill(theme.rgba(theme.PANEL), area)
        surface.fill(theme.rgba(theme.EDGE), area.move_to(width=1, right=area.right))
        put(surface, label("TOOLS", px(10), theme.FAINT), topleft=(area.left + px(12), area.top + px(13)))
        for index, line in enumerate(self._described(chosen)):
            put(surface, line, topleft=(area.left + px(12), self._list.bottom + px(8) + index * px(16)))

    def _described(self, tool: Tool | None) -> tuple[pygame.Surface, ...]:
        words = capitalised(tool.description if tool else self._bare_hand[1])
        return paragraph(words, self._px(12), theme.MUTED, self._area.width - self._px(22), _MOST_LINES)
