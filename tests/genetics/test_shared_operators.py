"""A prefab's array gene and the operators of `[evolve]` cross and mutate by the same rules."""

import numpy as np
import pytest

import ecosim
from ecosim.genetics import GenomeBatch, GenomeSpec, mutation

LENGTH, CHILDREN = 10, 2_000


def children(tmp_path, gene):
    """The arrays of the children of a parent with all 0s and one with all 1s."""
    (path := tmp_path / "pair.toml").write_text(
        f"[prefabs.cell]\nlife = {{}}\ngenome.row = {{ min = 0, max = 1, length = {LENGTH}, {gene} }}\n"
    )
    simulation = ecosim.load(path, seed=1)
    pair, world = [simulation.spawn("cell", genes={"row": [value] * LENGTH}) for value in (0, 1)], simulation.world
    parents = ecosim.Parents(world.gene_bank("cell"), np.tile(pair, (CHILDREN, 1)))
    for parent in pair:
        simulation.despawn(parent)
    with simulation.esper():
        world.spawn("cell", CHILDREN, parents=parents)
    assert set(simulation.population()["life.generation"]) == {1}
    return simulation.columns(ecosim.Genome)[0]["row"]


@pytest.mark.parametrize(
    ("crossover", "cuts"), [("one_point", set(range(1, LENGTH))), ("midpoint", {LENGTH // 2}), ("none", set())]
)
def test_an_array_gene_is_cut_at_most_once_and_either_parent_may_lead(tmp_path, crossover, cuts):
    rows = children(tmp_path, f"rate = 0, crossover = '{crossover}'")
    changes = np.diff(rows) != 0
    assert (changes.sum(axis=1) == bool(cuts)).all() and set(changes.nonzero()[1] + 1) == cuts
    assert rows[:, 0].mean() == pytest.approx(0.5, abs=0.05)


def test_an_array_gene_can_be_redrawn(tmp_path):
    rows = children(tmp_path, "rate = 0.2, redraw = true")
    drawn = rows[rows % 1 != 0]
    assert len(drawn) / rows.size == pytest.approx(0.2, abs=0.015)
    assert (drawn.mean(), drawn.std()) == pytest.approx((0.5, 12**-0.5), abs=0.02)


@pytest.mark.parametrize("spec", [GenomeSpec(100, 100, low=0, high=200), GenomeSpec(100, 100, symbols=200)])
def test_add_takes_normal_steps(spec):
    genomes = GenomeBatch(np.full((400, 100), 100, spec.dtype), np.full(400, 100))
    steps = mutation.add(genomes, spec, np.random.default_rng(1), 1.0, 10.0, "normal").genes - 100.0
    assert (steps.mean(), steps.std()) == pytest.approx((0, 10), abs=0.2)
    assert (abs(steps) > 20.5).mean() == pytest.approx(0.0404, abs=0.004)


def test_a_world_chooses_normal_steps():
    given = {"vectors.symbols": 0, "evolve.mutation": "add", "evolve.mutation_step": 0.1}
    uniform, normal = (
        ecosim.load("onemax", seed=1, overrides=given | {"evolve.mutation_distribution": name}).run(generations=3)
        for name in ("uniform", "normal")
    )
    assert uniform.state_hash() != normal.state_hash()


@pytest.mark.parametrize(
    ("world", "settings", "message"),
    [
        ("forage", ["genome.size.crossover=midpoint"], "genome.size: crossover 'midpoint' needs an array"),
        ("forage", ["genome.size.redraw=true", "genome.size.distribution=normal"], "cannot both redraw"),
        (
            "brains",
            ["genome.weights.crossover=none", "inheritance.chromosomes.a={genes=['weights'], recombination=0.1}"],
            "genome.weights.crossover: this gene is on a chromosome",
        ),
    ],
)
def test_operators_that_cannot_apply_are_refused(cli, world, settings, message):
    outcome = cli("check", world, *(part for each in settings for part in ("--set", f"prefabs.organism.{each}")))
    assert outcome.code == 2 and message in outcome.err
