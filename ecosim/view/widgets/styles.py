"""Which of the theme's colours each style of widget takes, its rounded corners, and the delay before a button's tool
tip.
"""

from collections.abc import Callable
from typing import Any, Literal

from ecosim.view.painting import theme
from ecosim.view.painting.text import FONT_FILE

Style = Literal["plain", "primary", "quiet", "tab"]

_TRANSPARENT = 0
# A button's background and text colours: normally, under the pointer, and when it is chosen.
BUTTONS: dict[Style, tuple[tuple[int, int], ...]] = {
    "plain": ((theme.BUTTON, theme.TEXT), (theme.BUTTON_HOVER, theme.TEXT), (theme.ACCENT, theme.BACKGROUND)),
    "primary": ((theme.ACCENT, theme.BACKGROUND), (theme.TEXT, theme.BACKGROUND), (theme.ACCENT, theme.BACKGROUND)),
    "quiet": ((_TRANSPARENT, theme.TEXT_MUTED), (theme.BUTTON, theme.TEXT), (_TRANSPARENT, theme.ACCENT)),
    "tab": ((_TRANSPARENT, theme.TEXT_MUTED), (theme.CARD, theme.TEXT), (theme.BUTTON, theme.ACCENT)),
}


def _colours(**colours: int) -> dict[str, str]:
    return {name: f"#{colour & 0xFFFFFF:06x}{colour >> 24:02x}" for name, colour in colours.items()}


def _rounded(radius: int, **more: object) -> dict[str, str]:
    shape = {"shape": "rounded_rectangle", "shape_corner_radius": radius, "border_width": 0, "shadow_width": 0}
    return {name: str(value) for name, value in (shape | more).items()}


def _button(normal: int, hovered: int, chosen: int, radius: int) -> dict[str, Any]:
    colours = _colours(normal_bg=normal, hovered_bg=hovered, active_bg=chosen, selected_bg=chosen)
    disabled = _colours(disabled_bg=theme.CARD if normal else _TRANSPARENT)
    return {"colours": colours | disabled, "misc": _rounded(radius, tool_tip_delay=0.45)}


def theme_at(px: Callable[[float], int]) -> dict[str, Any]:
    buttons = {
        f"@{name}": _button(normal[0], hovered[0], chosen[0], px(8))
        for name, (normal, hovered, chosen) in BUTTONS.items()
    }
    return buttons | {
        "horizontal_slider": {
            "misc": _rounded(0, shape="rectangle", enable_arrow_buttons=0, sliding_button_width=px(18))
        },
        "horizontal_slider.#sliding_button": _button(theme.TEXT, theme.WHITE, theme.WHITE, px(18) // 2),
        "vertical_scroll_bar": {
            "colours": _colours(dark_bg=theme.CARD),
            "misc": _rounded(px(3), enable_arrow_buttons=0),
        },
        "vertical_scroll_bar.#sliding_button": _button(theme.TEXT_FAINT, theme.TEXT_MUTED, theme.TEXT, px(3)),
        "text_entry_line": {
            "colours": _colours(
                dark_bg=theme.BACKGROUND,
                normal_border=theme.ACCENT,
                normal_text=theme.TEXT,
                selected_bg=theme.BUTTON_HOVER,
                selected_text=theme.WHITE,
            ),
            "font": {"name": "ecosim", "size": str(px(16)), "regular_path": str(FONT_FILE)},
            "misc": _rounded(px(6), border_width=1, padding=f"{px(8)},{px(2)}"),
        },
    }
