"""The tab that shows how the traits of the living are distributed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pygame

from ecosim.common.wording import with_unit
from ecosim.protocols.scene import SceneInfo
from ecosim.view.arena.colour_schemes import ColourScheme, schemes_of
from ecosim.view.arena.picking import find
from ecosim.view.arena.prefab_columns import PrefabColumns
from ecosim.view.charts.distributions import Sample, draw_histogram, draw_scatter
from ecosim.view.charts.plots import Axis
from ecosim.view.charts.scales import ends_of
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import titled
from ecosim.view.panels.grid import draw_cards
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel

_SIDES = ("x axis", "y axis")


def traits_of(scene_info: SceneInfo) -> list[ColourScheme]:
    """The genes, and any other numbers that entities can be coloured by."""
    return [each for each in schemes_of(scene_info) if each.is_scale]


class TraitsPanel(ScrollingPanel):
    title = "Traits"

    def __init__(self) -> None:
        # The places, among the traits, of the two that are plotted against each other.
        self.chosen = [0, 1]

    def paint(self, sight: PanelState) -> int:
        traits, window, px = traits_of(sight.source.scene_info), self.window, self.paper.px
        above = 0
        if len(traits) > 1:
            above = max(min(window.height - px(132 if len(traits) < 3 else 264), window.width), px(270))
            place = window.move_to(top=-self.offset, height=above - px(8))
            if place.colliderect(window):
                self._draw_pair(sight, traits, place)
        cards = [partial(self._draw_one, sight, trait) for trait in traits]
        rest = window.move_to(height=max(window.height - above, px(124)))
        return above + draw_cards(self.paper, rest, self.offset - above, cards, seen=window)

    def _draw_one(self, sight: PanelState, trait: ColourScheme, place: pygame.Rect) -> None:
        name = trait.colouring.name
        samples = [
            Sample(crowd.look.prefab, colour, [crowd.column(name)], bool(future))
            for future, crowds in enumerate((sight.crowds, sight.other_crowds))
            for crowd, colour in _having(crowds, [trait])
        ]
        selected = _selected(sight, [trait])
        axis = replace(_axis(trait), name=trait.colouring.unit or name)
        draw_histogram(self.paper, place, titled(name), axis, samples, selected[0] if selected else None)

    def _draw_pair(self, sight: PanelState, traits: Sequence[ColourScheme], place: pygame.Rect) -> None:
        paper, px = self.paper, self.paper.px
        room, pair = paper.card(place), [traits[index % len(traits)] for index in self.chosen]
        for side in range(2):
            self._draw_choice(side, [trait.colouring.name for trait in traits], room.move(0, side * px(24)))
        having = _having(sight.crowds_in(other=sight.selection.in_other), pair)
        samples = [
            Sample(crowd.look.prefab, colour, [crowd.column(trait.colouring.name).copy() for trait in pair])
            for crowd, colour in having
        ]
        # The run has moved on by the time of a click, and its rows with it.
        ids = [crowd.ids.copy() for crowd, _ in having]

        def select(sample: int, row: int) -> None:
            if row < len(ids[sample]):
                sight.selection.entity = int(ids[sample][row])

        room = room.move_to(top=room.top + px(50), height=room.height - px(50))
        across, up = _selected(sight, pair) or (None, None)
        selected = None if across is None or up is None else (across, up)
        draw_scatter(paper, room, (_axis(pair[0]), _axis(pair[1])), samples, selected, select)

    def _draw_choice(self, side: int, names: Sequence[str], room: pygame.Rect) -> None:
        """A button for each trait. If there is no room for them all, one that steps through them."""
        paper, px = self.paper, self.paper.px
        paper.write(_SIDES[side], 12, theme.MUTED, midleft=(room.left, room.top + px(10)))
        left, now = room.left + px(48), self.chosen[side] % len(names)
        choices = list(enumerate(names))
        if sum(paper.chip_width(name) + px(4) for name in names) > room.right - left:
            choices = [(now - 1, "<"), (now + 1, ">"), (now, names[now])]
        for index, name in choices:
            choose = partial(self.chosen.__setitem__, side, index)
            left = paper.chip(name, choose, room.right - left, chosen=index == now, topleft=(left, room.top)).right
            left += px(4)


def _axis(trait: ColourScheme) -> Axis:
    scale = trait.colouring
    return Axis(with_unit(scale.name, scale.unit), *ends_of(scale.low, scale.high))


def _having(crowds: Sequence[PrefabColumns], traits: Sequence[ColourScheme]) -> list[tuple[PrefabColumns, int]]:
    """The crowds that have all these traits, with their colours."""
    having = [crowd for crowd in crowds if all(crowd.look.prefab in trait.prefabs for trait in traits)]
    return list(zip(having, theme.told_apart([crowd.look.colour for crowd in having]), strict=True))


def _selected(sight: PanelState, traits: Sequence[ColourScheme]) -> list[float]:
    crowds = [crowd for crowd, _ in _having(sight.crowds_in(other=sight.selection.in_other), traits)]
    found = find(crowds, sight.selection.entity)
    return [float(found[0].only(found[1]).column(trait.colouring.name)[0]) for trait in traits] if found else []
