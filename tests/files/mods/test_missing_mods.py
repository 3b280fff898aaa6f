"""A world that needs a mod names it, without running it."""

import pytest

MOD = """
    import pathlib
    import ecosim

    pathlib.Path("it-ran").touch()

    @ecosim.component
    class ThickCoat:
        depth: float = 1.0

    def plugin(app, chill: float = 1.0):
        app.add_gene("fur", min=1, max=2)
        app.add_prefab(name="igloo", body={})
        app.add_component(ThickCoat)
        app.add_colouring("coat", ThickCoat, "depth")
"""


@pytest.mark.parametrize(
    "line",
    [
        "prefabs.organism.body.mass.gene = 'fur'",
        "prefabs.organism.genome.fur.step = 0.5",
        "prefabs.organism.look.colour_by = 'fur'",
        "prefabs.organism.look.colour_by = 'coat'",
        "prefabs.organism.thick_coat.depth = 2",
        "spawn.igloo = 1",
        "winter.chill = 2",
    ],
)
def test_the_mod_beside_the_world_is_named_and_the_advice_works(cli, write, folder, line):
    (folder / "lesson").mkdir()
    write("lesson/winter.py", MOD)
    write("lesson/broken.py", "def plugin(:")
    world = write("lesson/cold.toml", f'extends = "forage"\n{line}')
    outcome = cli("check", world)
    assert outcome.code == 2
    assert outcome.err.endswith("add --mod lesson/winter.py\n")
    assert not (folder / "it-ran").exists()
    assert cli("check", world, "--mod", "lesson/winter.py").code == 0


def test_a_shipped_mod_is_named_also_in_a_sweep(cli, write):
    write("sick.toml", 'extends = "forage"\n[prefabs.organism.health]')
    write("study.toml", 'world = "sick.toml"\nticks = 1\n[vary]\n"food.count" = [1, 2]')
    for command in (("sick.toml", "--headless"), ("sweep", "study.toml", "--out", "results")):
        assert "it comes from the mod disease, which is not loaded" in cli(*command).err


def test_a_typing_error_is_not_blamed_on_a_mod_or_on_a_script_that_is_no_mod(cli, write):
    write("winter.py", MOD)
    write("phisics.py", "print('notes')")
    assert "did you mean 'physics'?" in cli("check", "forage", "--set", "phisics=true").err
    outcome = cli("check", "forage", "--mod", "winter.py", "--set", "prefabs.food.look.colour_by=fur")
    assert outcome.code == 2
    assert "not loaded" not in outcome.err
