"""The Traits tab: a histogram of each trait of the living, and a scatter plot with the choice of traits on its axes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pygame

from ecosim.common.wording import with_unit
from ecosim.protocols.scene import SceneInfo
from ecosim.view.arena.colour_schemes import ColourScheme, colour_schemes
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.arena.picking import find_entity
from ecosim.view.charts.axes import Axis
from ecosim.view.charts.distributions import Sample, draw_histogram, draw_scatter
from ecosim.view.charts.scales import axis_range
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import titled
from ecosim.view.panels.grid import draw_cards
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel

_AXIS_NAMES = ("x axis", "y axis")


def traits_of(scene_info: SceneInfo) -> list[ColourScheme]:
    """Return the genes, and any other numbers that entities can be coloured by."""
    return [each for each in colour_schemes(scene_info) if each.is_gradient]


class TraitsPanel(ScrollingPanel):
    """This panel is the Traits tab: a scatter plot of two traits, and a histogram of each."""

    title = "Traits"

    def __init__(self) -> None:
        # The indices of the traits on the scatter plot's x and y axes.
        self.chosen = [0, 1]

    def paint(self, state: PanelState) -> int:
        traits, visible_area, px = traits_of(state.source.scene_info), self.visible_area, self.figure.px
        above = 0
        if len(traits) > 1:
            above = max(min(visible_area.height - px(132 if len(traits) < 3 else 264), visible_area.width), px(270))
            rect = visible_area.move_to(top=-self.offset, height=above - px(8))
            if rect.colliderect(visible_area):
                self._draw_scatter(state, traits, rect)
        cards = [partial(self._draw_histogram, state, trait) for trait in traits]
        rest = visible_area.move_to(height=max(visible_area.height - above, px(124)))
        return above + draw_cards(self.figure, rest, self.offset - above, cards, clip=visible_area)

    def _draw_histogram(self, state: PanelState, trait: ColourScheme, rect: pygame.Rect) -> None:
        name = trait.colouring.name
        samples = [
            Sample(batch.look.prefab, colour, [batch.column(name)], bool(branch))
            for branch, batches in enumerate((state.batches, state.other_batches))
            for batch, colour in _batches_with(batches, [trait])
        ]
        selected = _values_of_selected(state, [trait])
        axis = replace(_axis(trait), name=trait.colouring.unit or name)
        draw_histogram(self.figure, rect, titled(name), axis, samples, selected[0] if selected else None)

    def _draw_scatter(self, state: PanelState, traits: Sequence[ColourScheme], rect: pygame.Rect) -> None:
        figure, px = self.figure, self.figure.px
        bounds, pair = figure.card(rect), [traits[index % len(traits)] for index in self.chosen]
        for axis_index in range(2):
            self._draw_axis_chooser(
                axis_index, [trait.colouring.name for trait in traits], bounds.move(0, axis_index * px(24))
            )
        batches = _batches_with(state.selected_batches, pair)
        samples = [
            Sample(batch.look.prefab, colour, [batch.column(trait.colouring.name).copy() for trait in pair])
            for batch, colour in batches
        ]
        # The run has moved on by the time of a click, and its rows with it.
        ids = [batch.ids.copy() for batch, _ in batches]

        def select(sample: int, row: int) -> None:
            if row < len(ids[sample]):
                state.selection.entity = int(ids[sample][row])

        bounds = bounds.move_to(top=bounds.top + px(50), height=bounds.height - px(50))
        x, y = _values_of_selected(state, pair) or (None, None)
        selected = None if x is None or y is None else (x, y)
        draw_scatter(figure, bounds, (_axis(pair[0]), _axis(pair[1])), samples, selected, select)

    def _draw_axis_chooser(self, axis_index: int, names: Sequence[str], bounds: pygame.Rect) -> None:
        """Draw a button for each trait, or if they do not all fit, buttons that step through them."""
        figure, px = self.figure, self.figure.px
        figure.write(_AXIS_NAMES[axis_index], 12, theme.TEXT_MUTED, midleft=(bounds.left, bounds.top + px(10)))
        left, current = bounds.left + px(48), self.chosen[axis_index] % len(names)
        choices = list(enumerate(names))
        if sum(figure.chip_width(name) + px(4) for name in names) > bounds.right - left:
            choices = [(current - 1, "<"), (current + 1, ">"), (current, names[current])]
        for index, name in choices:
            choose = partial(self.chosen.__setitem__, axis_index, index)
            left = figure.chip(
                name, choose, bounds.right - left, chosen=index == current, topleft=(left, bounds.top)
            ).right
            left += px(4)


def _axis(trait: ColourScheme) -> Axis:
    scale = trait.colouring
    return Axis(with_unit(scale.name, scale.unit), *axis_range(scale.low, scale.high))


def _batches_with(batches: Sequence[EntityBatch], traits: Sequence[ColourScheme]) -> list[tuple[EntityBatch, int]]:
    """Return the batches that have all these traits, with their colours."""
    matching = [batch for batch in batches if all(batch.look.prefab in trait.prefabs for trait in traits)]
    return list(zip(matching, theme.distinct_colours([batch.look.colour for batch in matching]), strict=True))


def _values_of_selected(state: PanelState, traits: Sequence[ColourScheme]) -> list[float]:
    batches = [batch for batch, _ in _batches_with(state.selected_batches, traits)]
    found = find_entity(batches, state.selection.entity)
    return [float(found[0].only(found[1]).column(trait.colouring.name)[0]) for trait in traits] if found else []
