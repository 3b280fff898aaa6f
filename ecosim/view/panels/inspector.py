"""The Inspect tab: its heading, its buttons, and its notes when nothing is selected or the entity has died."""

from collections.abc import Sequence

import numpy as np
import pygame

from ecosim.compiler.kernel import Array
from ecosim.protocols.scene import Inspection, InspectorValue, Section
from ecosim.view.arena.entity_batch import EntityBatch
from ecosim.view.arena.picking import find_entity
from ecosim.view.painting import theme
from ecosim.view.painting.formatting import titled
from ecosim.view.painting.icons import icon
from ecosim.view.painting.text import blit_at
from ecosim.view.panels.inspector_sections import SectionDrawer
from ecosim.view.panels.panel import PanelState
from ecosim.view.panels.scrolling import ScrollingPanel
from ecosim.view.playback.selection import Selection
from ecosim.view.widgets.factory import WidgetFactory
from ecosim.view.widgets.keys import Keyboard

# The key that each button under the heading stands for, and its text. One whose key is unbound is left out.
_FILE_BUTTONS = {"O": "Save", "Shift+O": "Save champion", "Ctrl+O": "Add saved"}


class InspectorPanel(ScrollingPanel):
    """This panel is the Inspect tab. `shown` is the entity's data, and `note` says why if that is old or partial."""

    title = "Inspect"

    def __init__(self) -> None:
        self._selection = Selection()
        self.shown: Inspection | None = None
        self.note = ""
        self.keyboard = Keyboard(())
        self._shown_for: tuple[int | None, bool] = None, False

    def place(self, widgets: WidgetFactory, area: pygame.Rect) -> None:
        bindings = {key: binding for key in _FILE_BUTTONS if (binding := self.keyboard.get(key))}
        self.header_height = widgets.px(58 + 30 * bool(bindings))
        super().place(widgets, area)
        rect = pygame.Rect(0, area.top + widgets.px(4), widgets.width_for("Following"), widgets.px(22))
        tip = "Keep the camera on the selection (L)"
        rect.right = area.right - widgets.px(4)
        self.follow_button = widgets.button(rect, lambda: self._selection.toggle_following(), "Follow", tip=tip)
        self.file_buttons, left = {}, area.left
        for key, binding in bindings.items():
            text = _FILE_BUTTONS[key]
            rect = pygame.Rect(left, area.top + widgets.px(56), widgets.width_for(text), widgets.px(24))
            if action := binding.action_for(key):
                self.file_buttons[key] = widgets.button(rect, action, text, tip=binding.tip)
                left = rect.right + widgets.px(4)

    def _select(self, entity: int) -> None:
        self._selection.entity = entity

    def paint(self, state: PanelState) -> int:
        figure, selection = self.figure, state.selection
        self._selection = selection
        found = self._update_shown(state)
        self._draw_heading(state)
        self.follow_button.set_state(
            text="Following" if selection.followed else "Follow",
            chosen=selection.followed,
            enabled=bool(found) or selection.followed,
        )
        if button := self.file_buttons.get("O"):
            button.set_state(enabled=found)
        if not self.shown:
            advice = "Click anything in the arena to inspect it."
            if not any(map(len, state.batches)):
                advice = "There is nothing in the arena to inspect."
            figure.placeholder(figure.surface.get_rect(), self.note or advice)
            return 0
        figure.surface.set_clip(self.visible_area)
        same_prefab = next((batch for batch in state.selected_batches if batch.look.prefab == self.shown.prefab), None)
        top = first = self.visible_area.top - self.offset
        sections = SectionDrawer(figure, self.visible_area, self.shown.entity, self._select)
        for section in sorted(self.shown.sections, key=lambda each: bool(each.title) and not each.network):
            top = sections.draw(section, same_prefab, top) + figure.px(8)
        return top - first - figure.px(8)

    def _update_shown(self, state: PanelState) -> bool:
        """Bring `shown` and `note` up to date, and return whether the entity exists at this tick."""
        selection = state.selection
        entity, source = selection.entity, state.selected_source
        if (entity, selection.in_other_branch) != self._shown_for:
            self._shown_for, self.shown, self.note = (entity, selection.in_other_branch), None, ""
            self.scroll_bar.scroll_to(0)
        if entity is None:
            return False
        inspection, found = (
            source.inspect(entity),
            find_entity(state.selected_batches, entity),
        )
        if inspection and inspection.cause_of_death is None:
            self.shown, self.note = inspection, ""
            return True
        if found:
            self.shown = _from_frame(entity, source.tick, *found)
            self.note = "Recorded: only the drawn values, rounded."
            return True
        self.shown = shown = inspection or self.shown
        if shown is None:
            self.note = f"There is no #{entity} at this tick."
        elif source.tick < shown.tick:
            self.note = f"Does not exist yet. Its values at tick {shown.tick:,}:"
        elif shown.cause_of_death is not None:
            self.note = f"{titled(shown.cause_of_death)} at tick {shown.tick:,}. Its last values:"
        else:
            self.note = f"No longer exists. Its values at tick {shown.tick:,}:"
        return False

    def _draw_heading(self, state: PanelState) -> None:
        figure, px, shown = self.figure, self.figure.px, self.shown
        bounds = figure.card(pygame.Rect(0, 0, figure.surface.width, px(50)))
        title_right = bounds.right - int(self.follow_button.rect.width)
        if shown is None:
            figure.write("Nothing is selected", 16, theme.TEXT_MUTED, title_right - bounds.left, midleft=bounds.midleft)
            return
        left, middle = bounds.left, bounds.top + px(8)
        for look in (look for look in state.source.scene_info.looks if look.prefab == shown.prefab):
            shape = icon(look.shape, px(12), theme.parse(look.colour) | theme.BLACK)
            left = blit_at(figure.surface, shape, midleft=(left, middle)).right + px(8)
        figure.write(
            f"{titled(shown.prefab)} #{shown.entity}", 16, theme.TEXT, title_right - left, midleft=(left, middle)
        )
        in_branch = " in the old branch" if state.selection.in_other_branch and state.other_branch else ""
        note, colour = (
            (self.note, theme.WARNING) if self.note else (f"At tick {shown.tick:,}{in_branch}", theme.TEXT_FAINT)
        )
        if figure.is_hovered(figure.write(note, 12, colour, bounds.width, bottomleft=bounds.bottomleft)) and self.note:
            figure.set_tooltip((), note)


def _from_frame(entity: int, tick: int, batch: EntityBatch, row: int) -> Inspection:
    """Return what a frame holds about one entity, for when the run itself cannot be asked."""
    one, look = batch.only(row), batch.look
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
