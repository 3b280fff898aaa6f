"""What the tutorial says that one will see is so. test_docs.py runs its commands."""

import pandas
import pytest

import ecosim
from tests.support.manual import blocks, example

each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture(autouse=True)
def files(write):
    for file in ("pond.toml", "sharp_eyes.toml", "fur.py", "tundra.toml", "frost.toml"):
        write(file, example(file))


def first_and_last(simulation, metric):
    return simulation.metrics()[metric][[0, -1]]


@each_seed
def test_foragers_get_smaller_faster_and_keener_and_multiply_with_more_food(seed):
    simulation = ecosim.load("forage", seed=seed).run(5000)
    traits = simulation.summary()["traits"]["organism"]
    assert traits["size"]["first"] == pytest.approx(3, abs=0.2) and traits["size"]["mean"] < 2
    assert all(traits[gene]["mean"] > traits[gene]["first"] for gene in ("speed", "sense"))
    before = simulation.summary()["population"]["organism"]
    ecosim.change(simulation, {"food.count": 80})
    assert simulation.run(500).summary()["population"]["organism"] > 1.3 * before


@each_seed
def test_snails_speed_up_unless_moving_is_dear(seed):
    cheap, dear = (
        first_and_last(ecosim.load("pond.toml", seed=seed, overrides=effort).run(5000), "snail.speed.mean")
        for effort in ({}, {"metabolism.effort": 4})
    )
    assert cheap[0] == pytest.approx(0.75, abs=0.1) and cheap[1] > 2.5 and dear[1] < 1.2


@each_seed
def test_snails_evolve_sharper_eyes(seed):
    first, last = first_and_last(ecosim.load("sharp_eyes.toml", seed=seed).run(5000), "snail.eyesight.mean")
    assert first == pytest.approx(1.5, abs=0.15) and 1.7 < last < 2.7


@each_seed
def test_more_chill_lowers_the_population(seed, write):
    write("fur.py", next(block.code for block in blocks("tutorial/first-mod") if block.file == "fur.py"))
    simulation = ecosim.load("forage", seed=seed, mods=["fur.py"], overrides={"fur.chill": 1}).run(500)
    before = simulation.summary()["population"]["organism"]
    ecosim.change(simulation, {"fur.chill": 4})
    assert simulation.run(500).summary()["population"]["organism"] < before / 2


@each_seed
def test_fur_rises_in_a_frost_and_falls_after_it(seed):
    simulation = ecosim.load("tundra.toml", seed=seed, mods=["fur.py"]).run(3000)
    fur, shaggy = (first_and_last(simulation, metric) for metric in ("organism.fur.mean", "shaggy"))
    assert fur[1] > fur[0] and shaggy[1] > shaggy[0]
    ecosim.change(simulation, {"fur.chill": 0})
    assert first_and_last(simulation.run(3000), "organism.fur.mean")[1] < fur[1]


def test_the_experiment_finds_that_frost_selects_for_fur(cli, folder, no_processes):
    page = list(blocks("tutorial/first-experiment"))
    sweep, report, _rerun = (words[1:] for block in page if block.language == "sh" for words in block.commands())
    (answer,) = (block.code.strip() for block in page if block.language == "text")
    assert answer in cli(*sweep).out
    assert cli(*report).code == 0
    assert "Selection or drift?" in (folder / "frost-results/report.html").read_text(encoding="utf-8")
    runs = pandas.read_csv("frost-results/runs.csv")
    fur, neutral = (runs.groupby("fur.chill")[f"organism.fur.{column}"].mean() for column in ("mean", "twin"))
    assert len(runs) == 16 and list(neutral) == pytest.approx([0.5, 0.5], abs=0.1)
    assert fur[0] < neutral[0] - 0.1 and fur[3] > neutral[3] + 0.1
