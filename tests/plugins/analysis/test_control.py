import numpy as np
import pytest

import ecosim


def test_the_control_gene_leaves_every_other_field_as_it_was():
    plain, controlled = (ecosim.load("forage", seed=3, overrides=given).run(600) for given in ({}, {"control": {}}))
    assert plain.summary()["births"]["organism"] > 50
    for name, table in plain.world.entities.tables.items():
        for column in table.full_columns:
            np.testing.assert_array_equal(controlled.world.entities.tables[name].columns[column], table.columns[column])
    assert controlled.summary()["deaths"] == plain.summary()["deaths"]


def test_it_is_like_the_size_gene_but_goes_its_own_way():
    simulation = ecosim.load("forage", seed=3, overrides={"control": True})
    genes, (genome,) = simulation.world.genes("organism"), simulation.columns(ecosim.Genome)
    assert genes["control"].model_dump(exclude={"unit"}) == genes["size"].model_dump(exclude={"unit"})
    founders = set(genome["control"])
    assert not founders & set(genome["size"])
    simulation.run(600)
    assert set(genome["control"]) - founders


def test_its_range_can_be_that_of_another_gene():
    gene = ecosim.load("forage", overrides={"control.min": 10, "control.max": 50}).world.genes("organism")["control"]
    assert (gene.min, gene.max, gene.founder_range) == (10, 50, (20, 40))


@pytest.mark.parametrize(
    ("world", "setting", "message"),
    [
        ("forage", "control.min=9", "control.min: found 9"),
        ("forage", "control.start=[0, 2]", "control.start: [0, 2] must rise"),
    ],
)
def test_bad_settings_are_named(cli, world, setting, message):
    outcome = cli("check", world, "--set", setting)
    assert outcome.code == 2
    assert message in outcome.err
