"""The inspector's diagram of a neural network."""

import numpy as np
import pygame
import pytest

import ecosim
from ecosim.genetics import BrainDesign
from ecosim.genetics.networks import mutate
from ecosim.kernels import NetworkMutation, neuron_count, think
from ecosim.view.charts.network import NEGATIVE, POSITIVE, NetworkChart
from ecosim.view.charts.network_layout import PITCH, link_curves, place_neurons
from ecosim.view.charts.surface import ChartSurface
from ecosim.view.desktop.display import offscreen
from ecosim.view.painting import theme

DESIGNS = [(0, False, 0), (4, False, 0), (64, True, 0), (32, False, 128), (32, True, 128), (256, True, 3_000)]


def described(hidden, memory, links):
    """A random network's diagram after its second step, and its neurons' activity after the first."""
    random = np.random.default_rng(1)
    spec = BrainDesign(hidden, memory, links, NetworkMutation(0.1, 0.3, 1, 0.3, 0)).genome_spec("abcde", "xy")
    batch, values, steps = spec.founders(1, random), np.zeros(neuron_count(spec.shape)), []
    for _ in range(links // 2):
        mutate(batch, spec, random)
    for _ in range(2):
        values[:5] = random.uniform(-1, 1, 5)
        think(spec.shape, batch.genes[0], values)
        spec.describe(card := ecosim.Card(None), batch.genes[0], values)
        steps.append(card.sections["network"].network)
    return steps[1], steps[0].activity


@pytest.mark.parametrize("design", DESIGNS)
def test_the_diagram_explains_each_neurons_value_and_has_room_for_all(design):
    network, before = described(*design)
    is_delayed = network.sources >= network.targets
    heard = np.where(is_delayed, before[network.sources], network.activity[network.sources])
    total = network.biases + np.bincount(network.targets, network.weights * heard)
    assert network.activity[5:] == pytest.approx((total / (1 + abs(total)))[5:])
    assert is_delayed.any() == design[1]
    places, rows = place_neurons(network, 100)
    assert (abs(places - places[:, None]) + PITCH * np.eye(len(places))).min() >= PITCH - 1e-9
    assert places.imag.min() > 0 and places.imag.max() < rows * PITCH and places.real.max() == 100


def test_layers_make_the_same_diagram_as_their_links():
    card = ecosim.Card(None)
    card.layer(["a", "b"], [1, 2])
    card.layer(["h"], [3], [[0.1, 4, 5]])
    card.layer(["x", "y"], [6, 7], [[0.2, 8], [0.3, 9]])
    network = card.sections[""].network
    assert (network.names, network.inputs, network.outputs) == (tuple("abhxy"), 2, 2)
    assert (network.activity.tolist(), network.biases.tolist()) == ([1, 2, 3, 6, 7], [0, 0, 0.1, 0.2, 0.3])
    links = np.column_stack([network.targets, network.sources, network.weights])
    assert links.tolist() == [[2, 0, 4], [2, 1, 5], [3, 2, 8], [4, 2, 9]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([0], [], 1, 1), "needs as many activities"),
        (([0, 0], [], 2, 1), "cannot have 2 inputs and 1 outputs"),
        (([0, 0], [[2, 0, 1]], 1, 1), "from 0 to 1"),
        (([0, 0], [1, 0, 1], 1, 1), "each link should be"),
    ],
)
def test_a_network_that_does_not_fit_together_is_refused(arguments, words):
    with pytest.raises(ecosim.InputError, match=words):
        ecosim.Card(None).network(["a", "x"], *arguments)


def test_a_link_that_skips_a_neuron_bends_around_it():
    places = np.array([0, 50, 100], complex)
    starts, _ = link_curves(places, np.array([0, 0]), np.array([1, 2]), np.zeros(2, bool))
    assert np.nanmax(abs(starts[0].imag)) == 0 and np.nanmin(abs(starts[1] - 50)) > 8


@pytest.mark.parametrize("ends", [(1, 0), (2, 0), (1, 2), (1, 1), (2, 2)])
@pytest.mark.parametrize(("weight", "colour"), [(1, POSITIVE), (-1, NEGATIVE)])
def test_each_kind_of_link_is_seen_in_the_colour_of_its_sign(ends, weight, colour):
    def coloured_pixels(links):
        (card := ecosim.Card(None)).network("ahx", [1, 1, 1], links, 1, 1)
        figure = ChartSurface((340, 200), round)
        chart = NetworkChart(figure, card.sections[""].network, 340)
        chart.draw(pygame.Rect(0, 50, 340, chart.height))
        return (pygame.surfarray.array3d(figure.finish()) == theme.rgba(colour)[:3]).all(axis=2).sum()

    with offscreen():
        assert coloured_pixels([[*ends, weight]]) > coloured_pixels([]) + 30
