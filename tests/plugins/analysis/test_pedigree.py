import json
import sys
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import ecosim
from ecosim.plugins.analysis.pedigree import parquet
from ecosim.plugins.analysis.pedigree.births import BirthRecords, Litter
from tools.results import results_in

RUN = "--headless", "--json", "--seed", 1, "--ticks"


def rows_in(folder):
    rows = pq.read_table(Path(folder, "pedigree.parquet")).to_pylist()
    by_id = {row["id"]: row for row in rows}
    assert len(by_id) == len(rows)
    return by_id


def assert_complete(rows, summary):
    assert Counter(row["cause"] for row in rows.values()) == Counter(
        {None: summary["population"]["organism"], **summary["deaths"]["organism"]}
    )
    assert len(rows) == 80 + summary["births"]["organism"]


@pytest.fixture
def small_row_groups(monkeypatch):
    monkeypatch.setattr(parquet, "MAX_BYTES_WAITING", 20_000)
    monkeypatch.setattr(parquet, "BYTES_IN_A_ROW_GROUP", 2_000)


def test_it_equals_a_census_that_is_taken_every_tick(folder, small_row_groups):
    simulation, expected = ecosim.load("forage", seed=1), {}
    ((genome, life, body),) = simulation.columns(ecosim.Genome, ecosim.Life, ecosim.Body)
    places = {}
    simulation.world.entities.death_listeners.append(
        lambda prefab, rows, cause: places.update(zip(body.ids[rows], body.position[rows], strict=True))
    )

    def census():
        living = set(genome.ids.tolist())
        for row, entity in enumerate(genome.ids.tolist()):
            if entity not in expected:
                expected[entity] = {
                    **{"id": entity, "prefab": "organism", "born": simulation.tick, "died": None, "cause": None},
                    **{name: getattr(life, name)[row] or None for name in ("first_parent", "second_parent")},
                    **{f"genome.{name}": genome[name][row] for name in ("sense", "size", "speed")},
                    "generation": life.generation[row],
                    **{"born.x": body.position[row, 0], "born.y": body.position[row, 1]},
                    **{"died.x": None, "died.y": None},
                }
        for entity, row in expected.items():
            if entity not in living and row["died"] is None:
                row.update(died=simulation.tick, cause="starved")
                row["died.x"], row["died.y"] = places[entity]

    census()
    simulation.on_tick.append(census)
    with results_in(folder, simulation):
        simulation.run(700)
    assert pq.read_metadata("pedigree.parquet").num_row_groups > 3
    assert rows_in(folder) == expected


def test_each_gene_comes_from_one_of_the_parents_that_it_names(cli):
    cli("forage", *RUN, 400, "--out", "run", "--set", "reproduction.mutation_chance=0")
    rows = rows_in("run")
    children = [row for row in rows.values() if row["generation"]]
    assert len(children) > 100
    for child in children:
        parents = rows[child["first_parent"]], rows[child["second_parent"]]
        assert all(parent["born"] < child["born"] <= (parent["died"] or 400) for parent in parents)
        assert all(child[gene] in (parents[0][gene], parents[1][gene]) for gene in ("genome.size", "genome.speed"))


def test_it_can_be_switched_off_and_never_changes_the_run(cli, folder):
    kept = cli("forage", *RUN, 400, "--out", "run").json
    assert_complete(rows_in("run"), kept)
    plain = cli("forage", *RUN, 400, "--out", "run", "--force", "--set", "pedigree=false").json
    assert not (folder / "run/pedigree.parquet").exists()
    assert kept["state_hash"] == plain["state_hash"] == cli("forage", *RUN, 400).json["state_hash"]


def test_it_is_complete_after_extinction(cli):
    summary = cli("forage", *RUN, 5_000, "--out", "run", "--set", "metabolism.upkeep=30").json
    assert summary["population"] == {"organism": 0}
    assert_complete(rows_in("run"), summary)


@pytest.mark.parametrize(
    ("trouble", "code"),
    [
        ("raise ValueError('no')", 1),
        ("signal.raise_signal(signal.SIGINT)", 130),
        ("signal.raise_signal(signal.SIGINT); signal.raise_signal(signal.SIGINT)", 130),
    ],
)
def test_it_is_complete_when_the_run_is_broken_off(cli, write, trouble, code):
    mod = f"""
        import signal
        import ecosim

        class Trouble(ecosim.System):
            def process(self, dt):
                if self.world.tick == 400:
                    {trouble}

        def plugin(app):
            app.add_system(Trouble(), phase="record")
    """
    with pytest.raises(SystemExit) as ended:
        sys.exit(cli("forage", *RUN, 500, "--out", "run", "--mod", write("trouble.py", mod)).code)
    assert ended.value.code == code
    last = json.loads(Path("run/summary.json").read_text())["ticks"] if Path("run/summary.json").exists() else 400
    cli("forage", *RUN, last, "--out", "unbroken")
    assert rows_in("run") == rows_in("unbroken")


def test_a_listener_that_fails_is_named_and_nobody_is_written_twice(cli, write):
    mod = """
        def plugin(app):
            app.on_death(lambda prefab, rows, cause: 1 / 0)
    """
    outcome = cli("forage", *RUN, 400, "--out", "run", "--set", "pedigree=true", "--mod", write("watcher.py", mod))
    assert outcome.code == 1
    assert "watcher.py failed" in outcome.err
    assert len(rows_in("run")) >= 80


def test_a_resumed_run_has_the_rows_of_all_who_lived_in_it(cli):
    cli("forage", *RUN, 600, "--out", "whole")
    cli("forage", *RUN, 400, "--out", "first", "--record", "first.ecosim")
    assert cli("resume", "first.ecosim", "--headless", "--ticks", 200, "--out", "second").code == 0
    whole = rows_in("whole")
    for row in whole.values():
        if row["born"] <= 400 < (row["died"] or 600):
            row |= {"born.x": None, "born.y": None}
    assert rows_in("second") == {entity: row for entity, row in whole.items() if (row["died"] or 600) > 400}
    assert rows_in("first") | rows_in("second") == whole


def test_species_with_other_genes_share_it_and_each_death_keeps_its_first_cause(folder, write):
    world = """
        spawn = { cat = 2, mouse = 1, stone = 1 }
        prefabs.cat = { genome = { claws = { min = 1, max = 1 } }, life = {} }
        prefabs.mouse = { genome = { born = { min = 2, max = 2 } } }
        prefabs.stone = { food = {} }
    """
    simulation = ecosim.load(write("two.toml", world))
    with results_in(folder, simulation):
        simulation.run(3)
        with simulation.esper():
            simulation.world.despawn([3, 1, 3, 4], "flood")
            simulation.world.despawn([1, 2, 99], "Kälte")
    columns = "prefab", "generation", "born", "died", "cause", "genome.claws", "genome.born"
    assert {entity: tuple(row[name] for name in columns) for entity, row in rows_in(folder).items()} == {
        1: ("cat", 0, 0, 3, "flood", 1, None),
        2: ("cat", 0, 0, 3, "Kälte", 1, None),
        3: ("mouse", None, 0, 3, "flood", None, 2),
    }


def test_a_gene_that_is_an_array_is_a_list(folder):
    file = parquet.PedigreeFile(folder / "pedigree.parquet", {"wise": {"weights": "array"}, "plain": {}})
    weights = np.arange(6.0).reshape(2, 3)
    file.add("wise", 5, "eaten", {"id": np.array([1, 2]), "genome.weights": weights})
    file.add("plain", None, None, {"id": np.array([3])})
    file.flush(BirthRecords([Litter(np.array([1, 2, 3]), 0, np.nan)]))
    file.close()
    assert [row["genome.weights"] for row in rows_in(folder).values()] == [*weights.tolist(), None]


def test_memory_does_not_grow_with_the_births(folder, write, small_row_groups):
    class Turnover(ecosim.System):
        def process(self, dt):
            self.despawn(self.columns(ecosim.Genome)[0].ids)
            self.spawn("fly", 10)

    def turnover(app):
        app.add_system(Turnover(), reseed=False)

    world = "metrics.every = 1_000_000\nprefabs.fly = { genome = { size = { min = 0, max = 1 } }, life = {} }"
    simulation = ecosim.load(write("flies.toml", world), mods=[turnover])
    with results_in(folder, simulation):
        simulation.run(100)
        tracemalloc.start()
        simulation.run(2_000)
        sys._clear_type_cache()  # it keeps up to 4,096 names that compiled code has looked up
        grown, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert grown < 60_000
    assert pq.read_metadata("pedigree.parquet").num_rows == 21_000


def test_a_run_that_was_changed_goes_on_after_its_pedigree_is_closed(folder, small_row_groups):
    simulation = ecosim.load("forage", seed=1)
    with results_in(folder, simulation):
        ecosim.change(simulation.run(10), {"food.count": 50})
    written = (folder / "pedigree.parquet").read_bytes()
    assert simulation.run(1_500).tick == 1_510 and (folder / "pedigree.parquet").read_bytes() == written
