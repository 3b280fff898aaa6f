"""Colours that must be told apart can be, under protanopia, deuteranopia and tritanopia too."""

import itertools
from functools import cache

import numpy as np
import pytest
from coloraide import Color

import ecosim
from ecosim.common.colours import PALETTE
from ecosim.files import shipped
from ecosim.run.scene_source import SimulationScene
from ecosim.view.arena.colour_schemes import colour_schemes
from ecosim.view.painting import theme

# In CIEDE2000, where about 2 can just be seen.
MIN_DIFFERENCE = 12
VISIONS = ("normal", "protan", "deutan", "tritan")
WORLDS = [name for name in shipped.worlds() if not name.startswith(("forage_", "dots_"))]


def as_colour(packed):
    return Color(f"#{packed & 0xFFFFFF:06x}{packed >> 24:02x}")


@cache
def seen(packed, vision):
    colour = Color.layer([as_colour(packed), as_colour(theme.GROUND)], space="srgb")
    return (colour if vision == "normal" else colour.filter(vision).clip()).convert("lab-d65")


def confused(colours):
    return [
        (f"{one:08x}", f"{other:08x}", vision)
        for one, other in itertools.combinations(map(int, colours), 2)
        for vision in VISIONS
        if seen(one, vision).delta_e(seen(other, vision), method="2000") < MIN_DIFFERENCE
    ]


@pytest.mark.parametrize(
    ("pair", "visions"),
    [(("#4cd964", "#ffd54a"), {"protan", "deutan"}), (("#56b4e9", "#1fbf94"), {"tritan"})],
)
def test_the_check_finds_pairs_that_only_the_colour_blind_confuse(pair, visions):
    assert {vision for *_, vision in confused(map(theme.parse, pair))} == visions


def test_the_palette_and_the_colour_of_the_others():
    assert confused([*map(theme.parse, PALETTE), theme.OTHERS, theme.CARD]) == []


@pytest.mark.parametrize("vision", VISIONS)
def test_the_gradient_gets_lighter_all_the_way(vision):
    lightness = [seen(int(colour), vision)["lightness"] for colour in theme.GRADIENT[::51]]
    assert (np.diff(lightness) > 0).all()


@pytest.mark.parametrize("world", WORLDS)
def test_a_shipped_worlds_species_states_and_chart_lines(world):
    live = SimulationScene(ecosim.load(world, seed=1))
    scene_info = live.scene_info
    assert confused([theme.parse(look.colour) for look in scene_info.looks if look.organism]) == []
    for scheme in colour_schemes(scene_info):
        if scheme.colouring.labels:
            assert confused(scheme.palette) == []
    for chart in scene_info.charts:
        assert chart.unit
        assert confused(theme.distinct_colours([series.colour for series in chart.series])) == []
    for kind in ("circles", "rods"):
        assert confused({theme.parse(command.colour) for command in live.draw_commands() if command.kind == kind}) == []
