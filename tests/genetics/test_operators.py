import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.genetics import HEADINGS, GenomeBatch, GenomeSpec, crossover, mutation, segments, selection

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
STEPS = HEADINGS * 5
WALK = GenomeSpec(80, 400, 360, steps=STEPS)
REALS = GenomeSpec(20, 20, low=-2.0, high=3.0)
SELECTORS = {
    "truncation": lambda *given: selection.truncation(*given, pool=2),
    "roulette": selection.roulette,
    "tournament": lambda *given: selection.tournament(*given, size=3),
}


def shares(name, fitness):
    chosen = SELECTORS[name](np.array(fitness, float), 40_000, np.random.default_rng(1))
    return np.bincount(chosen, minlength=len(fitness)) / len(chosen)


def genomes(batch):
    return [row[:length].tolist() for row, length in zip(batch.genes, batch.lengths, strict=True)]


@pytest.mark.parametrize("name", SELECTORS)
@quick
@given(fitness=st.lists(st.floats(allow_nan=False), min_size=1, max_size=12), count=st.integers(0, 9), seed=seeds)
def test_a_selector_copes_with_any_fitness(name, fitness, count, seed):
    chosen = SELECTORS[name](np.array(fitness), count, np.random.default_rng(seed))
    assert len(chosen) == count
    assert all(0 <= index < len(fitness) for index in chosen)


@pytest.mark.parametrize("name", SELECTORS)
@pytest.mark.parametrize("fitness", [[-9, -5, -1, -0.5], [0, 0, 1, 2], [-math.inf, 1, 2, math.inf]])
def test_the_fitter_are_never_chosen_less(name, fitness):
    chosen = shares(name, fitness)
    assert (np.diff(chosen) > -0.015).all()
    assert chosen[-1] > 0.3


@pytest.mark.parametrize("name", SELECTORS)
def test_a_selector_refuses_nan(name):
    with pytest.raises(ecosim.RunError, match="NaN"):
        shares(name, [1, math.nan])


@pytest.mark.parametrize("equal", [0, -3, 7, math.inf, -math.inf])
@pytest.mark.parametrize("name", SELECTORS)
def test_equals_have_equal_odds(name, equal):
    random = np.random.default_rng(2)
    chosen = [SELECTORS[name](np.full(4, float(equal)), 1, random)[0] for _ in range(1000)]
    assert np.bincount(chosen) / 1000 == pytest.approx([0.25] * 4, abs=0.05)


def test_each_selector_gives_its_textbook_shares():
    assert shares("roulette", [1, 2, 3, 4]) == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.01)
    assert shares("truncation", [3, 1, 4, 2]) == pytest.approx([0.5, 0, 0.5, 0], abs=0.01)
    assert shares("tournament", [1, 2, 3, 4]) == pytest.approx(np.array([1, 7, 19, 37]) / 64, abs=0.01)


@pytest.mark.parametrize("name", ["none", "midpoint", "one_point", "uniform"])
@quick
@given(lengths=st.tuples(st.integers(0, 30), st.integers(0, 30)), seed=seeds)
def test_each_gene_comes_whole_from_its_place_in_a_parent(name, lengths, seed):
    pair = GenomeBatch(np.array([np.arange(30), np.arange(100, 130)], np.int16), np.array(lengths))
    first, second = pair.take(np.array([0, 1]), WALK), pair.take(np.array([1, 0]), WALK)
    children = genomes(getattr(crossover, name)(first, second, WALK, np.random.default_rng(seed)))
    assert sorted(map(len, children)) == sorted(lengths)
    for child in children:
        assert [gene % 100 for gene in child] == list(range(len(child)))
        assert all(gene % 100 < lengths[gene // 100] for gene in child)
        assert name == "uniform" or np.count_nonzero(np.diff(np.array(child) // 100)) <= (name != "none")
    if name != "uniform":
        assert sorted(children[0] + children[1]) == sorted(sum(genomes(pair), []))  # noqa: RUF017


def test_where_each_crossover_cuts():
    def from_second(operator):
        parents = [GenomeBatch(np.full((4000, 10), value, np.int16), np.full(4000, 10)) for value in (0, 1)]
        return operator(*parents, WALK, np.random.default_rng(3)).genes.mean(axis=0)

    assert from_second(crossover.midpoint).tolist() == [0] * 5 + [1] * 5
    assert from_second(crossover.one_point) == pytest.approx(np.arange(10) / 9, abs=0.04)
    assert from_second(crossover.uniform) == pytest.approx([0.5] * 10, abs=0.04)


@pytest.mark.parametrize("chance", [0, 0.001, 0.05, 0.5, 1])
def test_redraw_changes_each_gene_with_its_probability(chance):
    batch = GenomeBatch(np.full((1000, 700), 9.0), np.full(1000, 600))
    genes = mutation.redraw(batch, REALS, np.random.default_rng(4), chance).genes
    changed = genes != 9
    for part in (changed[:, :1], changed[:, :300], changed[:, 300:600], changed[:, 599:600]):
        assert part.mean() == pytest.approx(chance, abs=4 * math.sqrt(chance * (1 - chance) / part.size))
    assert not changed[:, 600:].any()
    assert ((genes[changed] >= -2) & (genes[changed] <= 3)).all()


def test_add_holds_reals_within_bounds_and_lets_symbols_go_round():
    random = np.random.default_rng(5)
    reals = mutation.add(GenomeBatch(np.full((500, 20), 2.5), np.full(500, 20)), REALS, random, 1.0, 1.0).genes
    assert (reals.min(), reals.max(), (reals == 3).mean()) == pytest.approx((1.5, 3, 0.25), abs=0.02)
    symbols = mutation.add(GenomeBatch(np.zeros((500, 20), np.int16), np.full(500, 20)), WALK, random, 1.0, 2.0).genes
    assert set(symbols.ravel()) == {358, 359, 0, 1, 2}


def test_a_growing_genome_gains_the_same_genes_however_far_it_is_read():
    batch = GenomeBatch(np.full((3, 2), 7, np.int16), np.array([2, 0, 1]), key=11)
    short, long = (batch.take(np.array([2, 0]), WALK, np.full(2, length)).genes for length in (20, 3000))
    assert (long[:, :20] == short).all()
    assert long[0, 0] == long[1, 0] == long[1, 1] == 7
    assert set(long.ravel()) == set(range(360))


@quick
@given(degrees=st.floats(0, 360), length=st.floats(1e-3, 1e4))
def test_heading_of_is_the_nearest_degree(degrees, length):
    heading = segments.heading_of(length * math.cos(math.radians(degrees)), length * math.sin(math.radians(degrees)))
    assert abs((heading - degrees + 180) % 360 - 180) < 0.51


@pytest.mark.parametrize("operator", [segments.straighten, segments.bend])
def test_reshaping_a_stretch_keeps_the_end_in_place(operator):
    random = np.random.default_rng(6)
    parents = segments.random_walks(400, 80, WALK, random)
    before = genomes(parents)
    after = genomes(operator(parents, WALK, random, 1.0))
    moved = [math.dist(STEPS[old].sum(axis=0), STEPS[new].sum(axis=0)) for old, new in zip(before, after, strict=True)]
    assert max(moved) < 5.5
    assert sum(old != new for old, new in zip(before, after, strict=True)) > 300
    assert np.mean([len(new) for new in after]) < 80


def test_regrow_keeps_a_prefix_and_the_length():
    random = np.random.default_rng(7)
    parents = WALK.founders(500, random)
    children = segments.regrow(parents, WALK, random, 0.5)
    same = children.genes[:, :80] == parents.genes
    assert (children.lengths == 80).all()
    assert same.all(axis=1).mean() == pytest.approx(0.5, abs=0.07)
    assert same[:, 0].mean() > 0.97
