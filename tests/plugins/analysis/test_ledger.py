"""The energy ledger, its explanations, and the warnings of `check`."""

import csv
import json

import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim import Energy
from ecosim.plugins.analysis.ledger.explanations import explain_extinction
from tools.checks import science


def chill(posting):
    class Chill(ecosim.System):
        def process(self, dt):
            for energy in self.columns(Energy):
                energy.level -= 5
                if posting:
                    self.world.ledger[energy.prefab]["winter"] -= 5 * len(energy.ids)

    def winter(app):
        app.add_system(Chill(), phase="interact")

    return winter


def test_energy_is_conserved():
    for result in science.energy(ticks=1_000):
        assert result.holds, result


def test_the_ledger_balances_when_mating_loses_energy_and_costs_vary():
    accounts = ecosim.load("split", seed=1, overrides={"reproduction.child_energy": 70}).run(500).summary()["ledger"]
    assert accounts["organism"]["born"] == pytest.approx(-accounts["organism"]["mating"] * 70 / 120)
    assert science.imbalance(accounts["organism"]) < 1e-9


@pytest.mark.parametrize("posting", [True, False])
def test_energy_that_nobody_posts_shows(posting):
    accounts = ecosim.load("forage", seed=1, mods=[chill(posting)]).run(10).summary()["ledger"]["organism"]
    assert accounts["unposted"] == pytest.approx(0 if posting else -4_000, abs=1e-6)


@pytest.mark.parametrize(
    ("world", "changes", "species", "reason"),
    [
        ("forage", {"food.count": 0}, "organism", "died out because they ate nothing"),
        ("forage", {"food.count": 5, "metabolism.upkeep": 20}, "organism", "the largest part went on living"),
        ("forage", {"food.count": 5, "metabolism.effort": 20}, "organism", "the largest part went on moving"),
        ("forage", {"food.count": 5, "metabolism.sense_cost": 9}, "organism", "the largest part went on sensing"),
        ("forage", {"reproduction.cost": 10, "max_entities": 900}, "organism", "because mating created energy"),
        ("forage", {"food.count": 600, "max_entities": 1_500}, "organism", "more energy than they spent"),
        (
            "predators",
            {"spawn.prey": 30, "spawn.hunter": 300, "diet.species.hunter.territory": 0, "size": [30, 30]},
            "prey",
            "hunted faster than they bred",
        ),
    ],
)
def test_the_summary_says_why(world, changes, species, reason):
    assert reason in ecosim.load(world, seed=1, overrides=changes).run(2_500).summary()["explanations"][species]


@pytest.mark.parametrize(("posting", "reason"), [(True, "went on winter"), (False, "was taken by a mod")])
def test_a_mod_is_blamed_for_what_it_took(posting, reason):
    assert reason in ecosim.load("forage", seed=1, mods=[chill(posting)]).run(900).summary()["explanations"]["organism"]


def test_a_healthy_or_absent_species_needs_no_explanation():
    assert "explanations" not in ecosim.load("predators", seed=1, overrides={"spawn.hunter": 0}).run(200).summary()


def test_a_run_that_passes_the_entity_limit_stops_with_its_output_whole(cli, folder):
    changes = "--set", "reproduction.cost=10", "--set", "max_entities=900"
    result = cli("forage", "--headless", "--seed", 1, *changes, "--out", "out", "--record", "run.ecosim")
    assert result.code == 0 and "limit of 900" in result.out and "mating created energy" in result.out
    summary = json.loads((folder / "out/summary.json").read_text())
    rows = list(csv.DictReader((folder / "out/metrics.csv").read_text().splitlines()))
    assert float(rows[-1]["tick"]) == summary["ticks"]
    assert pq.read_table(folder / "out/pedigree.parquet").num_rows == 80 + summary["births"]["organism"]
    assert abs(summary["ledger"]["organism"]["unposted"]) < 1e-6
    assert cli("replay", "run.ecosim", "--verify").code == 0


@pytest.mark.parametrize("world", ["forage", "forage_10k", "predators", "split", "brains"])
def test_shipped_worlds_get_no_warning(world):
    assert ecosim.load(world, seed=1).warnings() == []


@pytest.mark.parametrize(
    ("world", "change", "warning"),
    [
        ("forage", "reproduction.children=3", "mating creates energy"),
        ("forage", "food.count=2", "'organism' cannot feed themselves"),
        ("forage", "feeding=false", "'organism' cannot feed themselves"),
        ("forage", "prefabs.organism.genome={speed={start=[7,8]},size={start=[4,5]}}", "cannot feed themselves"),
        ("predators", "diet.species.hunter.size_advantage=5", "'hunter' cannot feed themselves"),
    ],
)
def test_check_warns(cli, world, change, warning):
    result = cli("check", world, "--seed", 1, "--set", change)
    assert result.code == 0 and warning in result.out and result.out.count("Warning") == 1


@pytest.mark.parametrize(
    ("births", "deaths", "reason"),
    [
        (10, {"hunted": 60, "starved": 50}, "hunted faster than they bred"),
        (100, {"hunted": 90, "starved": 70, "old age": 40}, "which had several causes"),
        (150, {"hunted": 140, "starved": 110}, "most of them 'hunted'"),
    ],
)
def test_an_extinction_is_put_down_only_to_what_the_counts_show(births, deaths, reason):
    before = {"tick": 0, "population": 100, "births": 0, "deaths": {}, "energy": {}}
    assert reason in explain_extinction(before, before | {"population": 0, "births": births, "deaths": deaths})


def test_many_small_entries_are_not_lost_to_rounding():
    summary = ecosim.load("forage", seed=1).run(10_000).summary()["ledger"]["organism"]
    assert abs(summary["unposted"]) < 1e-10 * summary["held"]
