import numpy as np
import pytest

import ecosim
from ecosim import Body, Genome
from ecosim.editing.editor_sliders import EditorSettings
from ecosim.files.toml_text import to_toml

WORLD = """
size = [20, 10]
[prefabs.ant]
body = {}
genome = { pace = { min = 0, max = 9 }, bulk = { min = 1, max = 2 } }
[prefabs.idea.genome]
worth = { min = 0, max = 1 }
"""


@pytest.fixture
def load(write):
    return lambda spawn, **others: ecosim.load(write("ants.toml", WORLD), seed=1, overrides={"spawn": spawn, **others})


def ants(simulation):
    return simulation.world.columns_of("ant", Body, Genome)


@pytest.mark.parametrize("entry", [{"count": 50}, {"per_tile": 0.25}, [{"count": 20}, {"per_tile": 0.15}]])
def test_each_way_of_writing_a_number_gives_the_same_founders(load, entry):
    assert load({"ant": entry}).state_hash() == load({"ant": 50}).state_hash()


def test_founders_fill_their_rectangle_at_the_density_given(load):
    body, _ = ants(load({"ant": {"per_tile": 50, "rect": [12, 2, 4, 2.5]}}))
    assert len(body.ids) == 500
    assert np.allclose([body.position.min(axis=0), body.position.max(axis=0)], [(12, 2), (16, 4.5)], atol=0.1)


def test_each_group_has_its_own_place_and_genes_and_other_genes_stay_random(load):
    west = {"count": 30, "rect": [0, 0, 5, 10], "genes": {"pace": 1}}
    body, genome = ants(load({"ant": [west, {"count": 10, "rect": [15, 0, 5, 10], "genes": {"pace": 7.5}}]}))
    assert genome.pace[body.position[:, 0] < 5].tolist() == [1] * 30
    assert genome.pace[body.position[:, 0] > 15].tolist() == [7.5] * 10
    assert len(set(genome.bulk)) == 40


def test_the_resolved_world_gives_the_same_founders(load, write):
    first = load({"ant": [{"per_tile": 1, "rect": [1, 1, 3, 3], "genes": {"pace": 2}}], "idea": {"count": 3}})
    assert ecosim.load(write("again.toml", to_toml(first.resolved()))).state_hash() == first.state_hash()


def test_the_editor_has_a_slider_for_a_count_or_a_density(load):
    sliders = EditorSettings().find(load({"ant": {"per_tile": 0.5}, "idea": 4}))
    founders = {slider.key: slider.value for slider in sliders if slider.key.startswith("spawn")}
    assert founders == {"spawn.ant.per_tile": 0.5, "spawn.idea": 4}


@pytest.mark.parametrize(
    ("spawn", "message"),
    [
        ({"ant": -1}, "spawn.ant: found -1, but it should be greater than or equal to 0"),
        ({"ant": "many"}, 'spawn.ant: found "many", but it should be a valid integer'),
        ({"ant": {}}, "spawn.ant: it should have either count or per_tile"),
        ({"ant": {"count": 1, "per_tile": 1}}, "spawn.ant: it has both count and per_tile"),
        ({"ant": {"cuont": 1}}, "spawn.ant.cuont: unknown key; did you mean 'count'?"),
        ({"ant": [{"count": 1}, 5]}, "spawn.ant[1]: found 5, but it should be a table"),
        ({"ant": {"count": 1, "rect": [0, 0, 0, 1]}}, "spawn.ant.rect[2]: found 0, but it should be greater than 0"),
        (
            {"ant": [{"count": 1, "rect": [15, 0, 6, 1]}]},
            "spawn.ant[0].rect: found [15, 0, 6, 1], which reaches outside",
        ),
        ({"idea": {"count": 1, "rect": [0, 0, 1, 1]}}, "spawn.idea.rect: the prefab 'idea' has no position"),
        ({"ant": {"count": 1, "genes": {"pase": 1}}}, "spawn.ant.genes.pase: unknown gene; did you mean 'pace'?"),
        ({"ant": {"count": 1, "genes": {"pace": 10}}}, "spawn.ant.genes.pace: found 10"),
        ({"ant": {"count": 1, "genes": {"pace": True}}}, "spawn.ant.genes.pace: found true, but it should be a number"),
        ({"ant": {"per_tile": 1e15}}, "spawn.ant: makes 200,000,000,000,000,000 entities, but the limit is"),
        ({"aunt": {"count": 1}}, "spawn.aunt: unknown prefab; did you mean 'ant'?"),
    ],
)
def test_a_bad_entry_is_refused_with_its_file_and_key(load, spawn, message):
    with pytest.raises(ecosim.InputError) as refused:
        load(spawn)
    assert f"ants.toml, as overridden: {message}" in str(refused.value)
