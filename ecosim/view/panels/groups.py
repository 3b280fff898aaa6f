"""A groups tab, such as Lines: its name, its charts' titles and its "Colour by" button.

It shows which groups, such as founders' lines, are taking over.
"""

from functools import partial

from ecosim.protocols.scene import Chart, Series
from ecosim.view.charts.group_shares import draw_shares
from ecosim.view.charts.series import draw_series
from ecosim.view.charts.time_axis import BRANCH_NAMES, ChartHistory
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import titled
from ecosim.view.painting.text import blit_at, paragraph
from ecosim.view.panels.grid import DrawCard, draw_cards
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel


class GroupsPanel(ScrollingPanel):
    """This panel is the tab for one colouring by groups, such as Lines."""

    def __init__(self, colouring: str) -> None:
        self._colouring = colouring
        self.title = f"{titled(colouring)}s"

    def paint(self, state: PanelState) -> int:
        figure, px, name, scene_info = self.figure, self.figure.px, self._colouring, state.source.scene_info
        censuses = [each for each in scene_info.censuses if each.colouring == name]
        history = ChartHistory.of(state.source, state.other_branch)
        state.group_colours.update(history.branches)
        cards: list[DrawCard] = []
        for census in censuses:
            for branch in range(len(history.branches)):
                title = f"Largest {census.prefab} {name}s" if len(censuses) > 1 else f"Largest {name}s"
                title += f", {BRANCH_NAMES[branch].lower()}" if state.other_branch else ""
                leading = state.group_colours.of(census)
                cards.append(partial(draw_shares, figure, title, census, leading, history, branch))
        colours = {look.prefab: look.colour for look in scene_info.looks}
        counts = tuple(Series(each.prefab, each.count, colour=colours.get(each.prefab)) for each in censuses)
        cards.append(
            partial(draw_series, figure, chart=Chart(f"{name}s left", counts, 0, unit=f"{name}s"), history=history)
        )

        strip = self.visible_area.move_to(top=-self.offset, height=px(20))
        coloured = state.scheme.colouring.name == name
        toggle_colouring = partial(state.colour_by, None if coloured else name)
        end = figure.chip(
            f"Colour by {name}", toggle_colouring, strip.width // 2, chosen=coloured, topright=strip.topright
        ).left
        description = censuses[0].description if censuses else ""
        lines = paragraph(description, px(11), theme.TEXT_MUTED, end - px(8), 2)
        for index, line in enumerate(lines):
            blit_at(
                figure.surface, line, topleft=(strip.left, strip.top + (px(12) * index if len(lines) > 1 else px(4)))
            )
        rest = self.visible_area.move_to(height=self.visible_area.height - px(28))
        return px(28) + draw_cards(figure, rest, self.offset - px(28), cards, min_height=190, clip=self.visible_area)
