import math

import pytest

import ecosim


def test_an_empty_world_file_is_refused(cli, write):
    outcome = cli(write("empty.toml", "# nothing yet\n"), "--headless")
    assert outcome.code == 2
    assert "empty.toml: it sets nothing" in outcome.err


def test_a_prefab_cannot_stand_off_the_field():
    with pytest.raises(ecosim.InputError, match=r"prefabs.organism.body.position: .* on the field of 50 x 50"):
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
