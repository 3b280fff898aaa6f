"""Counts agree with their nouns, and have them."""

import re

import pytest

import ecosim


def test_a_count_agrees_with_its_noun():
    assert [ecosim.counted(count, "tick") for count in (0, 1, 1500)] == ["0 ticks", "1 tick", "1,500 ticks"]
    assert ecosim.counted(2, "entity", "entities") == "2 entities"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("forage --ticks 1", ": 1 tick"),
        ("onemax --generations 1 --set evolve.population=1", "1 generation, 1 evaluation\n"),
        ("onemax --set evolve.founders=[[1]]", "it has 1 gene,"),
        ("drift --set evolve.copies=[1]", "found 1 number for 2 founders"),
        ("forage --set size=[1,1] --set spawn.organism=0", "only 1 tile\n"),
    ],
)
def test_one_of_a_thing_is_singular(cli, command, words):
    outcome = cli(*command.split(), "--headless")
    assert words in outcome.out + outcome.err
    assert not re.search(r"(?<![\d.,])1 (tick|generation|evaluation|gene|number|tile)s", outcome.out + outcome.err)


def test_the_first_arrival_is_counted_in_evaluations(cli):
    assert re.search(r"first reached within [\d,]+ evaluations", cli("dots", "--headless", "--seed", 1).out)


MANY = [-1.5] * 500


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: ecosim.load("forage", mods=[_mod(lambda app: app.add_layer("scent", MANY))]),
        lambda: ecosim.load("forage", mods=[_mod(lambda app: app.add_system(MANY))]),
        lambda: ecosim.load("forage", overrides={"food.count": set(range(500))}),
        lambda: ecosim.load("birds", overrides={"evolve.founders": [[["x", *MANY], MANY]]}),
        lambda: ecosim.load("forage").spawn("food", at=[(-1, -1)] * 250),
        lambda: ecosim.load("forage").spawn("organism", genes={"size": MANY}),
        lambda: ecosim.load(
            "forage",
            overrides={f"prefabs.organism.genome.g{index}": {"min": 1, "max": 2} for index in range(500)}
            | {"prefabs.organism.look.colour_by": "unheard_of"},
        ),
    ],
)
def test_no_error_prints_a_long_list_whole(mistake):
    with pytest.raises(ecosim.InputError) as caught:
        mistake()
    assert len(str(caught.value)) < 600


def _mod(act):
    def careless(app):
        act(app)

    return careless
