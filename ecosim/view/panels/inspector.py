"""The tab that tells all about the selected entity."""

from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Inspection, InspectorValue, Section
from ecosim.view.arena.picking import find
from ecosim.view.arena.prefab_columns import PrefabColumns
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import titled
from ecosim.view.painting.icons import icon
from ecosim.view.painting.text import put
from ecosim.view.panels.inspector_sections import Sections
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel
from ecosim.view.playback.selection import Selection
from ecosim.view.widgets.factory import WidgetFactory


class InspectorPanel(ScrollingPanel):
    title = "Inspect"

    def __init__(self) -> None:
        self._selection = Selection()
        self.shown: Inspection | None = None
        self.note = ""
        self._shown_for: tuple[int | None, bool] = None, False

    def place(self, kit: WidgetFactory, area: pygame.Rect) -> None:
        self.top = kit.px(58)
        super().place(kit, area)
        place = pygame.Rect(0, area.top + kit.px(10), kit.width_for("Following"), kit.px(30))
        tip = "Keep the camera on the selection (L)"
        place.right = area.right - kit.px(10)
        self.follow = kit.button(place, lambda: self._selection.toggle_following(), "Follow", tip=tip)

    def _select(self, entity: int) -> None:
        self._selection.entity = entity

    def paint(self, sight: PanelState) -> int:
        paper, selection = self.paper, sight.selection
        self._selection = selection
        found = self._look(sight)
        self._draw_heading(sight)
        self.follow.present(
            text="Following" if selection.followed else "Follow",
            chosen=selection.followed,
            enabled=bool(found) or selection.followed,
        )
        if not self.shown:
            advice = "Click anything in the arena to inspect it."
            if not any(map(len, sight.crowds)):
                advice = "There is nothing in the arena to inspect."
            paper.remark(paper.surface.get_rect(), self.note or advice)
            return 0
        paper.surface.set_clip(self.window)
        crowds = sight.crowds_in(other=selection.in_other)
        kin = next((crowd for crowd in crowds if crowd.look.prefab == self.shown.prefab), None)
        top = first = self.window.top - self.offset
        sections = Sections(paper, self.window, self.shown.entity, self._select)
        for section in sorted(self.shown.sections, key=lambda each: bool(each.title) and not each.layers):
            top = sections.draw(section, kin, top) + paper.px(8)
        return top - first - paper.px(8)

    def _look(self, sight: PanelState) -> bool:
        """Bring `shown` and `note` up to date, and say whether the entity is there now."""
        selection = sight.selection
        entity, source = selection.entity, sight.other if selection.in_other and sight.other else sight.source
        if (entity, selection.in_other) != self._shown_for:
            self._shown_for, self.shown, self.note = (entity, selection.in_other), None, ""
            self.scroller.scroll_to(0)
        if entity is None:
            return False
        whole, found = source.inspect(entity), find(sight.crowds_in(other=selection.in_other), entity)
        if whole and whole.cause_of_death is None:
            self.shown, self.note = whole, ""
            return True
        if found:
            self.shown = _from_frame(entity, source.tick, *found)
            self.note = "Recorded: only the drawn values, rounded."
            return True
        self.shown = shown = whole or self.shown
        if shown is None:
            self.note = f"There is no #{entity} at this tick."
        elif source.tick < shown.tick:
            self.note = f"Does not exist yet. Its values at tick {shown.tick:,}:"
        elif shown.cause_of_death is not None:
            self.note = f"{titled(shown.cause_of_death)} at tick {shown.tick:,}. Its last values:"
        else:
            self.note = f"No longer exists. Its values at tick {shown.tick:,}:"
        return False

    def _draw_heading(self, sight: PanelState) -> None:
        paper, px, shown = self.paper, self.paper.px, self.shown
        room = paper.card(pygame.Rect(0, 0, paper.surface.width, self.top - px(8)))
        room.width -= self.follow.rect.width + px(6)
        if shown is None:
            paper.write("Nothing is selected", 16, theme.MUTED, room.width, midleft=room.midleft)
            return
        left, middle = room.left, room.top + px(8)
        for look in (look for look in sight.source.scene_info.looks if look.prefab == shown.prefab):
            shape = icon(look.shape, px(12), theme.parse(look.colour) | theme.BLACK)
            left = put(paper.surface, shape, midleft=(left, middle)).right + px(8)
        paper.write(f"{titled(shown.prefab)} #{shown.entity}", 16, theme.INK, room.right - left, midleft=(left, middle))
        whose = " in the old branch" if sight.selection.in_other and sight.other else ""
        note, colour = (self.note, theme.NOTICE) if self.note else (f"At tick {shown.tick:,}{whose}", theme.FAINT)
        if paper.points_at(paper.write(note, 12, colour, room.width, bottomleft=room.bottomleft)) and self.note:
            paper.tell((), note)


def _from_frame(entity: int, tick: int, crowd: PrefabColumns, row: int) -> Inspection:
    """All that a frame holds on one entity."""
    one, look = crowd.only(row), crowd.look
    readings = []
    for each in sorted(look.colourings, key=lambda each: not each.labels):
        value = float(one.column(each.name)[0])
        if each.groups:
            readings.append(InspectorValue(each.name, f"#{value or entity:.0f}"))
        elif each.labels:
            readings.append(
                InspectorValue(each.name, each.labels[int(value)] if 0 <= value < len(each.labels) else "-")
            )
        else:
            readings.append(InspectorValue(each.name, (value,), each.unit, trait=each.name))
    drawn: Sequence[tuple[str, Array]] = (
        ("position", one.position),
        ("end", one.column("end", np.full((1, 2), np.nan))),
        ("radius", one.column("radius")),
    )
    readings += [
        InspectorValue(name, tuple(cells.ravel().tolist())) for name, cells in drawn if not np.isnan(cells).all()
    ]
    return Inspection(entity, look.prefab, tick, (Section("", readings=tuple(readings)),))
