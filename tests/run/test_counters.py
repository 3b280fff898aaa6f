"""Any plugin can add counters, which limit a run and can be its time axis, and can manage a prefab."""

import pytest

import ecosim


@ecosim.system
def count_every_third_tick(ctx: ecosim.Context, counter: ecosim.Counter) -> None:
    if ctx.tick % 3 == 0:
        counter.add(1)


def counting(**options):
    def plugin(app, pace: float = 1.0):
        app.add_system(count_every_third_tick.bind(counter=app.add_counter("generations", **options)))

    return {"mods": [plugin]}


@pytest.fixture
def world(tmp_path):
    (path := tmp_path / "still.toml").write_text(
        "[spawn]\nrock = 5\n[prefabs.rock]\nbody = {}\ngenome = { size = { min = 1, max = 2 } }\n"
    )
    return path


def test_a_counter_that_compiled_code_raises_stops_the_run_at_its_limit(world):
    simulation = ecosim.load(world, seed=1, **counting()).run(generations=7)
    assert (simulation.tick, simulation.summary()["generations"]) == (21, 7)
    assert simulation.run(generations=2).tick == 27
    assert "generation" not in simulation.metrics() and simulation.summary()["births"] == {"rock": 0}


def test_a_time_axis_gets_one_row_of_metrics_for_each_count(world):
    metrics = ecosim.load(world, seed=1, **counting(column="generation", time_axis=True)).run(generations=4).metrics()
    assert metrics["tick"].tolist() == [3, 6, 9, 12] and metrics["generation"].tolist() == [1, 2, 3, 4]


def test_a_counter_survives_a_replay(world, tmp_path):
    mods = counting()
    with ecosim.record(simulation := ecosim.load(world, seed=1, **mods), tmp_path / "run.ecosim"):
        simulation.run(generations=5)
    assert ecosim.resume(tmp_path / "run.ecosim", **mods).run(generations=1).world.generations == 6


def test_a_limit_needs_its_counter(world):
    with pytest.raises(ecosim.InputError, match="evaluations: this world does not count evaluations"):
        ecosim.load(world, seed=1, **counting()).run(evaluations=3)


def test_a_managed_prefab_has_its_genes_measured_but_not_its_numbers_and_cannot_die_out(world):
    def plugin(app):
        app.manage("rock")

    simulation = ecosim.load(world, seed=1, mods=[plugin])
    assert simulation.sample().keys() == {"tick", "rock.size.mean", "rock.size.sd"}
    for entity in simulation.population()["id"].tolist():
        simulation.despawn(entity)
    assert simulation.run(3).tick == 3 and simulation.ending is None
