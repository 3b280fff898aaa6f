"""Faults that are common in simulators, ruled out for each shipped world."""

import csv
import gc
import itertools
import tracemalloc

import numpy as np
import pytest

import ecosim
from ecosim.files import shipped
from ecosim.files.toml_text import to_toml
from ecosim.files.world_file import read_world
from ecosim.plugins.analysis import pedigree
from ecosim.run.metrics_history import MetricsHistory
from tools.checks import plugin_pairs
from tools.results import results_in


def _one_of_each_kind():
    """A world that only changes another's numbers or obstacles runs the same code."""
    kinds = {}
    for name in shipped.worlds():
        document = read_world(name).document
        plugins = frozenset(key for key, table in document.items() if isinstance(table, dict))
        strategy, genes = document.get("evolve", {}).get("strategy"), document.get("dots", {}).get("genome")
        kinds.setdefault((plugins, strategy, genes, "air" in document.get("creatures", {})), name)
    return list(kinds.values())


def _first_with_each_plugin():
    firsts = {}
    for name in WORLDS:
        for key, table in read_world(name).document.items():
            if isinstance(table, dict):
                firsts.setdefault(key, name)
    return sorted(set(firsts.values()))


WORLDS = _one_of_each_kind()
GENERATIONAL = [name for name in WORLDS if "evolve" in read_world(name).document]
ECOSYSTEMS = [name for name in WORLDS if name not in GENERATIONAL]


def small(world, seed=1, mods=(), **overrides):
    return ecosim.load(world, seed=seed, overrides=plugin_pairs.small(world) | overrides, mods=mods, threads=1)


@pytest.mark.parametrize("world", _first_with_each_plugin())
def test_each_pair_of_settings_runs_or_is_refused_at_load(world):
    """`python -m tools.checks.plugin_pairs` does this for every world."""
    covered = plugin_pairs.cover(world)
    assert covered.runs >= 4 and len(covered.refused) < covered.settings


def test_a_pair_that_fails_only_together_is_found(write, monkeypatch):
    class Fragile(ecosim.System):
        def process(self, dt):
            raise ValueError("together")

    def fragile(app):
        evolve, vectors = app.settings.get("evolve", {}), app.settings.get("vectors", {})
        if evolve.get("selection") == "roulette" and vectors.get("symbols") == 0:
            app.add_system(Fragile())

    def last(app):
        app.after_loading(lambda: fragile(app))

    load = ecosim.load
    monkeypatch.setattr(ecosim, "load", lambda *world, **options: load(*world, **options, mods=[last]))
    with pytest.raises(ecosim.RunError, match="together"):
        plugin_pairs.cover("onemax")


@pytest.mark.parametrize("world", WORLDS)
def test_ten_seeds_give_ten_runs_and_neither_a_neighbour_nor_a_new_start_changes_one(world, write):
    more = {"evolve.population": 40} if world in GENERATIONAL else {}
    runs = [small(world, seed, **more) for seed in range(10)]
    for _, simulation in itertools.product(range(3), runs):
        simulation.run(1)
    assert len({simulation.state_hash() for simulation in runs}) == 10
    alone = ecosim.load(write("again.toml", to_toml(runs[7].resolved())))
    assert alone.run(3).state_hash() == runs[7].state_hash()


@pytest.mark.parametrize("world", ECOSYSTEMS)
def test_rows_of_metrics_are_filed_under_their_own_tick(world):
    each, *others = (small(world, **{"metrics.every": every}).run(30).metrics() for every in (1, 7, 10))
    for columns in others:
        assert len(columns["tick"]) > 3
        for name, column in columns.items():
            np.testing.assert_array_equal(column, each[name][columns["tick"]], name)


@pytest.mark.parametrize("world", WORLDS)
def test_with_no_display_it_runs_and_is_drawn(cli, folder, world):
    sets = [f"--set={key}={value}" for key, value in plugin_pairs.small(world).items()]
    assert cli(world, *sets, "--seed", 1, "--ticks", 2, "--json", "--screenshot", "a.png").json["ticks"] == 2
    assert (folder / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("world", ["forage", "dots", "walkers", "onemax"])
def test_a_mod_that_raises_at_tick_37_ends_the_run_and_leaves_its_output(cli, write, folder, world):
    mod = """
        import ecosim

        class Fault(ecosim.System):
            def process(self, dt):
                assert self.world.tick != 37

        def plugin(app):
            app.add_system(Fault())
    """
    sets = [f"--set={key}={value}" for key, value in plugin_pairs.small(world).items()]
    run = world, *sets, "--headless", "--seed", 1, "--mod", write("fault.py", mod), "--out"
    failed = cli(*run, "failed", "--ticks", 99)
    assert (failed.code, "fault.py failed at tick 37" in failed.err) == (1, True)
    assert cli(*run, "whole", "--ticks", 36).code == 0
    rows = [list(csv.reader((folder / name / "metrics.csv").read_text().splitlines())) for name in ("failed", "whole")]
    assert len(rows[0]) > 3 and rows[0] == rows[1][: len(rows[0])]
    kept, all_files = ({path.name for path in (folder / name).iterdir()} for name in ("failed", "whole"))
    assert kept == all_files - {"summary.json"}


@pytest.mark.parametrize("world", GENERATIONAL)
def test_the_champion_is_the_best_that_was_logged_and_scores_that_again(folder, world):
    with results_in(folder, simulation := small(world)):
        best = simulation.run(generations=5).summary()["best"]["fitness"]
    (task,) = simulation.app.offers.of("task").values()
    assert best == (simulation.metrics()["champion"][-1] if task.is_noisy else simulation.metrics()["best"].max())
    assert ecosim.load("champion.toml", seed=9).run().summary()["best"]["fitness"] == best


@pytest.mark.parametrize("world", ["dots_classic", "maze_classic", "birds", "onemax"])
def test_a_population_keeps_its_size(world):
    for size, elites, crossover in itertools.product((5, 500), (0, 1, 4, 501), ("none", "one_point")):
        keys = {"population": size, "elites": elites, "crossover": crossover, "immigrants": elites % 3}
        simulation = small(world, evolve=keys | {"stop_on_arrival": False}).run(generations=3)
        (task,) = simulation.app.offers.of("task").values()
        assert (simulation.world.evaluations, len(task.outcome()[0].genes)) == (3 * size, size)
        assert list(simulation.summary()["population"].values()) in ([size], [])


@pytest.mark.parametrize("world", ["forage", "onemax"])
def test_nothing_is_kept_for_each_tick(folder, monkeypatch, world):
    """tools/checks/memory.py measures 500,000 ticks. Here the buffers are made small, so that they fill at once."""
    monkeypatch.setattr(pedigree, "MAX_TICKS_WAITING", 20)
    with results_in(folder, rehearsal := small(world)):
        rehearsal.run(600)  # so that every kernel and module has been loaded
    simulation = small(world, **{"metrics.every": 1})
    simulation.history, sizes = MetricsHistory(max_rows=8), []
    with results_in(folder, simulation):
        tracemalloc.start()
        for ticks in (200, 1_200):  # long, so that a block a tick stands out from the filling of bounded caches
            assert not simulation.run(ticks).ending
            gc.collect()
            blocks = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(False, tracemalloc.__file__)])
            sizes.append(len(blocks.traces))
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 900
