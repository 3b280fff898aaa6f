"""The tab that shows which groups, such as founders' lines, are taking over."""

from functools import partial

from ecosim.protocols.scene import Chart, Series
from ecosim.view.charts.group_shares import draw_shares
from ecosim.view.charts.history import NAMES, ChartHistory
from ecosim.view.charts.series import draw_series
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import titled
from ecosim.view.painting.text import paragraph, put
from ecosim.view.panels.grid import Card, draw_cards
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel


class GroupsPanel(ScrollingPanel):
    def __init__(self, colouring: str) -> None:
        self._colouring = colouring
        self.title = f"{titled(colouring)}s"

    def paint(self, sight: PanelState) -> int:
        paper, px, name, scene_info = self.paper, self.paper.px, self._colouring, sight.source.scene_info
        censuses = [each for each in scene_info.censuses if each.colouring == name]
        past = ChartHistory.of(sight.source, sight.other)
        sight.leaders.update(past.futures)
        cards: list[Card] = []
        for census in censuses:
            for future in range(len(past.futures)):
                title = f"Largest {census.prefab} {name}s" if len(censuses) > 1 else f"Largest {name}s"
                title += f", {NAMES[future].lower()}" if sight.other else ""
                shown = {"census": census, "leading": sight.leaders.of(census), "past": past, "future": future}
                cards.append(partial(draw_shares, paper, title=title, **shown))  # type: ignore[arg-type]
        colours = {look.prefab: look.colour for look in scene_info.looks}
        counts = tuple(Series(each.prefab, each.count, colour=colours.get(each.prefab)) for each in censuses)
        cards.append(partial(draw_series, paper, chart=Chart(f"{name}s left", counts, 0, unit=f"{name}s"), past=past))

        strip, coloured = self.window.move_to(top=-self.offset, height=px(20)), sight.scheme.colouring.name == name
        colour = partial(sight.colour_by, None if coloured else name)
        end = paper.chip(f"Colour by {name}", colour, strip.width // 2, chosen=coloured, topright=strip.topright).left
        about = censuses[0].description if censuses else ""
        lines = paragraph(about, px(11), theme.MUTED, end - px(8), 2)
        for index, line in enumerate(lines):
            put(paper.surface, line, topleft=(strip.left, strip.top + (px(12) * index if len(lines) > 1 else px(4))))
        rest = self.window.move_to(height=self.window.height - px(28))
        return px(28) + draw_cards(paper, rest, self.offset - px(28), cards, least=190, seen=self.window)
