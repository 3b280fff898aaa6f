import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image

import ecosim


@pytest.mark.parametrize("library", [pd, pl])
def test_metrics_and_the_living_are_tables(library):
    sim = ecosim.load("forage", seed=1).run(300)
    metrics, living = library.DataFrame(sim.metrics()), library.DataFrame(sim.population())
    assert list(metrics["tick"]) == list(range(0, 301, 10))
    assert len(living) == list(metrics["organism.population"])[-1]
    assert living["genome.size"].mean() == pytest.approx(list(metrics["organism.size.mean"])[-1])
    last = sim.get(list(living["id"])[-1], ecosim.Body)
    assert (list(living["body.position.x"])[-1], list(living["body.position.y"])[-1]) == tuple(last.position)
    assert len(library.DataFrame(sim.population("food"))) == 40


def test_the_table_of_the_living_is_a_copy():
    sim = ecosim.load("forage", seed=1)
    before = sim.state_hash()
    for column in sim.population().values():
        column[:] = 0
    assert sim.state_hash() == before


def test_a_world_with_several_kinds_of_organism_needs_a_name():
    sim = ecosim.load("forage", overrides={"prefabs.stone.genome.age": {"min": 0, "max": 1}})
    with pytest.raises(ecosim.InputError, match="organism, stone"):
        sim.population()
    assert len(sim.population("stone")["genome.age"]) == 0


def test_a_notebook_gets_a_picture_of_the_present_tick():
    sim = ecosim.load("forage", seed=1)
    first, later = (np.array(Image.open(io.BytesIO(sim.run(ticks)._repr_png_()))) for ticks in (0, 20))
    assert first.shape == later.shape
    assert (first != later).any()
    assert sim.state_hash() == ecosim.load("forage", seed=1).run(20).state_hash()
