"""The Python interface: `ecosim.load` and the `Simulation` that it gives."""

import math

import numpy as np
import pytest

import ecosim


def test_a_prefab_cannot_stand_outside_the_arena():
    with pytest.raises(ecosim.InputError, match=r"prefabs.organism.body.position: .* in the arena of 50 x 50"):
        ecosim.load("forage", overrides={"prefabs.organism.body.position": [1e9, -4]})


@pytest.mark.parametrize("fields", [{"body.radius": -1}, {"energy.level": math.nan}, {"body.velocity": (0, math.inf)}])
def test_spawn_keeps_fields_within_their_ranges(fields):
    with pytest.raises(ecosim.InputError, match="outside the range"):
        ecosim.load("forage").spawn("organism", fields=fields)


def test_arguments_of_the_wrong_kind_are_explained():
    simulation = ecosim.load("forage")
    with pytest.raises(ecosim.InputError, match="whole number"):
        simulation.run(1.5)
    with pytest.raises(TypeError, match="not a component"):
        simulation.get(simulation.spawn("organism"), "body")


def test_a_default_that_no_file_could_give_stays_a_default(cli, write):
    mod = write(
        "odd.py",
        """
        import math
        import numpy as np

        def plugin(app, most=math.inf, shape=np.ones(3), rule=max, corner=(1, 2), chill=0.5):
            assert most == math.inf and rule is max and corner == (1, 2) and shape.sum() == 3
        """,
    )
    first = cli("forage", "--headless", "--json", "--ticks", 3, "--mod", mod, "--out", "out").json
    assert cli("out/world.toml", "--headless", "--json", "--mod", mod).json["state_hash"] == first["state_hash"]
    assert ecosim.load("forage", mods=[mod]).resolved()["odd"] == {"corner": [1, 2], "chill": 0.5}


def test_the_summary_agrees_with_the_columns():
    sim = ecosim.load("forage", seed=1)
    first, living = sim.columns(ecosim.Genome)[0].size.mean(), 0
    for _ in range(300):
        living += len(sim.columns(ecosim.Genome)[0].ids)
        sim.run(1)
    size, summary = sim.columns(ecosim.Genome)[0].size, sim.summary()
    assert summary["traits"]["organism"]["size"] == pytest.approx(
        {"first": first, "mean": size.mean(), "sd": size.std()}
    )
    assert (summary["organism_ticks"], summary["population"]) == (living, {"organism": len(size)})
    assert 80 + summary["births"]["organism"] - summary["deaths"]["organism"]["starved"] == len(size)


def test_the_python_interface():
    sim = ecosim.load("forage", seed=1, overrides={"food.count": 80})
    giant = sim.spawn("organism", at=(25, 25), genes={"size": 5})
    body = sim.get(giant, ecosim.Body)
    assert (body.position, body.radius, body.mass) == ((25, 25), 0.25, 5)
    assert sim.run(ticks=4).run(ticks=6).summary()["ticks"] == 10
    assert body.position != (25, 25) and len(sim.columns(ecosim.Food)[0].ids) == 80
    sim.get(giant, ecosim.Energy).level = 0
    with pytest.raises(ecosim.NoSuchEntityError, match=f"entity {giant} has died"):
        sim.run(1).get(giant, ecosim.Body)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"genes": {"sise": 2}}, "did you mean 'size'"),
        ({"genes": {"size": 50}}, "from 1 to 5"),
        ({"at": (51, 0)}, "in the arena"),
        ({"at": (np.nan, 0)}, "in the arena"),
        ({"fields": {"energy.levl": 1}}, "did you mean 'energy.level'"),
    ],
)
def test_a_bad_spawn_is_refused_and_changes_nothing(given, message):
    sim = ecosim.load("forage")
    before = sim.state_hash()
    with pytest.raises(ecosim.InputError, match=message):
        sim.spawn("organism", **given)
    assert sim.state_hash() == before
