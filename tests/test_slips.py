"""The slips that a mod's author makes: each is explained, or does what was meant."""

import copy

import pytest

import ecosim


def load(*mods, **overrides):
    return ecosim.load("forage", seed=1, mods=mods, overrides=overrides)


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_view_is_not_copied_and_stays_whole(copier):
    @ecosim.component
    class Coat:
        depth: float = 0.5

    def fur(app):
        app.add_component(Coat)

    [coat] = load(fur).columns(Coat)
    with pytest.raises(TypeError, match=r"Coat .* copy its fields"):
        copier(coat)
    assert coat.depth.tolist() == [0.5] * 80


def test_a_genome_is_written_and_searched_by_name():
    simulation = load()
    [genome] = simulation.columns(ecosim.Genome)
    before = genome.speed.copy()
    genome["speed"] *= 2
    assert genome.speed.tolist() == (2 * before).tolist()
    one = simulation.get(genome.ids[3], ecosim.Genome)
    one["size"] = 1.25
    assert genome.size[3] == 1.25
    for each in (genome, one):
        assert [name for name in ("speed", "sense", "fur", "ids", "prefab") if name in each] == ["speed", "sense"]
