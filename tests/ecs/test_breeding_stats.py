import pytest
from pyarrow import parquet

import ecosim
from ecosim import Life


def test_generation_time_is_the_mean_age_of_the_parents_in_the_pedigree(cli, folder):
    summary = cli("forage", "--headless", "--seed", 1, "--ticks", 1500, "--out", "out", "--json").json
    organisms = parquet.read_table(folder / "out/pedigree.parquet").to_pylist()
    born = {each["id"]: each["born"] for each in organisms}
    parents = ("first_parent", "second_parent")
    ages = [each["born"] - born[each[parent]] for each in organisms for parent in parents if each[parent]]
    time = sum(ages) / len(ages)
    assert summary["generation_time"]["organism"] == pytest.approx(time)
    assert summary["last_birth"]["organism"] == max(born.values())
    assert summary["generations_elapsed"]["organism"] == pytest.approx(max(born.values()) / time)
    assert summary["births_stopped"] == {"organism": False}
    text = cli("forage", "--headless", "--seed", 1, "--ticks", 1500).out
    assert f"{max(born.values()) / time:.1f} generations elapsed; generation time {time:.1f} ticks" in text


def test_a_hatched_child_counts_its_only_parent():
    class Bud(ecosim.System):
        def process(self, dt):
            for life in self.columns(Life):
                if self.world.tick == 30:
                    self.hatch(life, [0, 1])

    def budding(app):
        app.add_system(Bud(), phase="record")

    summary = ecosim.load("forage", seed=1, mods=[budding]).run(60).summary()
    assert (summary["generation_time"], summary["generations_elapsed"]) == ({"organism": 30}, {"organism": 1})


def test_the_summary_says_when_births_have_stopped(cli):
    barren = "--set", "food.count=0", "--set", "metabolism.upkeep=0", "--set", "metabolism.effort=0"
    # In a small arena the last two that can pay for a mating soon meet.
    run = "forage", "--headless", "--seed", 1, "--set", "size=[15, 15]", *barren
    summary = cli(*run, "--ticks", 3000, "--json").json
    last = summary["last_birth"]["organism"]
    assert summary["births_stopped"]["organism"]
    assert summary["generations_elapsed"]["organism"] == last / summary["generation_time"]["organism"]
    assert f"Births stopped: there was none after tick {last:,}." in cli(*run, "--ticks", 3000).out
    assert "There were no births" in cli(*run, "--ticks", 600, "--set", "reproduction.children=0").out
    assert "irths" not in cli(*run, "--ticks", 50).out
