"""No random draw, rounding or tie-break favours a direction, a low id, the first prefab or the first parent.

Each test is seeded, and allows four standard errors.
"""

import numpy as np
import pytest

import ecosim
from ecosim import Body, Food, Life, Mating, Sense, mazes
from ecosim.genetics import HEADINGS, MOVES, GenomeBatch, GenomeSpec, crossover, mutation, segments, selection

ONLY_WANDERING = {"food.count": 0, "metabolism": False, "reproduction": False, "physics": False}


def assert_centred(samples, centre=0.0):
    """Each column's mean is the centre. The rows must be independent."""
    samples = np.asarray(samples, float)
    error = samples.std(axis=0) / np.sqrt(len(samples))
    assert (abs(samples.mean(axis=0) - centre) <= 4 * error).all(), (samples.mean(axis=0), error)


def places(sim, prefab="organism"):
    return sim.world.columns_of(prefab, Body).position.copy()


@pytest.mark.parametrize("reach", [1, 2.3, 2.5, 2.9, 100])
def test_wanderers_stay_centred_in_the_arena(reach):
    changes = ONLY_WANDERING | {"spawn.organism": 1_000, "behaviour.wander_range": reach}
    assert_centred(places(ecosim.load("forage", seed=1, overrides=changes).run(3_000)), 25)


def test_founders_and_food_are_centred_in_the_arena():
    sim = ecosim.load("forage", seed=1, overrides={"size": [9, 7], "spawn.organism": 4_000, "food.count": 0})
    assert_centred(places(sim), (4.5, 3.5))
    # With 60 of 63 tiles taken, most items are drawn without replacement.
    for count in (3, 60):
        sim = ecosim.load("forage", seed=1, overrides={"size": [9, 7], "spawn.organism": 0, "food.count": count})
        means = []
        for _ in range(400):
            with sim.esper():
                sim.world.despawn(sim.columns(Food)[0].ids)
            means.append(sim.run(1).columns(Food)[0].position.mean(axis=0))
        assert_centred(means, (4.5, 3.5))


def test_an_organism_that_nothing_steers_heads_for_no_corner():
    sim = ecosim.load("forage", seed=1, overrides=ONLY_WANDERING | {"behaviour": False})
    before = places(sim)
    assert np.array_equal(places(sim.run(20)), before)


def test_equal_regions_get_equal_shares_of_wanderers():
    changes = ONLY_WANDERING | {"spawn.organism": 2_000, "regions.gap": 10, "behaviour.wander_range": 7.5}
    changes |= {f"regions.areas.{name}": {"food": False, "costs": False} for name in ("west", "east")}
    assert_centred(places(ecosim.load("split", seed=1, overrides=changes).run(1_000)), (50, 25))


def at_sites(sim, prefab, offsets, **given):
    """One entity at each offset from each of many sites that are out of each other's sight. Their ids, by offset."""
    sites = 6.5 + 12 * np.argwhere(np.ones((30, 30)))
    with sim.esper():
        return [sim.world.spawn(prefab, len(sites), at=sites + offset, **given) for offset in offsets]


def wide(world, changes):
    empty = {"size": [360, 360], "food.count": 0, "food.rate": 0, "metabolism": False, "physics": False}
    return ecosim.load(world, seed=1, overrides=empty | changes)


def picks(sim, seekers, field, candidates, ticks=200):
    """For each tick, the share of the seekers that see each of the candidates as the nearest."""
    shares = []
    for _ in range(ticks):
        sim.run(1)
        (sense,) = [each for each in sim.columns(Sense) if seekers[0] in each.ids]
        seen = getattr(sense, field)[sense.rows_of(seekers)]
        shares.append([np.mean(seen == each) for each in candidates])
    return shares


STILL = {"behaviour": False, "movement": False, "reproduction": False}
FAR_SIGHTED = {"genes": {"sense": 4.0}}


def test_of_equally_near_food_no_side_is_favoured():
    sim = wide("forage", STILL | {"spawn.organism": 0})
    (seekers,) = at_sites(sim, "organism", [(0, 0)], **FAR_SIGHTED)
    assert_centred(picks(sim, seekers, "food", at_sites(sim, "food", MOVES)), 0.25)


@pytest.mark.parametrize("offsets", [MOVES, [(1, 0)] * 4], ids=["all round", "on one spot"])
def test_of_equally_near_mates_none_is_favoured(offsets):
    sim = wide("forage", STILL | {"spawn.organism": 0, "prefabs.organism.mating": {"ready": True}})
    seekers, *mates = at_sites(sim, "organism", [(0, 0), *offsets], **FAR_SIGHTED)
    assert sim.get(seekers[0], Mating).ready
    assert_centred(picks(sim, seekers, "mate", mates), 0.25)


def test_of_prey_on_one_spot_none_is_favoured():
    sim = wide("predators", STILL | {"spawn": {"prey": 0, "hunter": 0}, "diet.species.hunter.size_advantage": 0})
    (hunters,) = at_sites(sim, "hunter", [(0, 0)], **FAR_SIGHTED)
    assert_centred(picks(sim, hunters, "food", at_sites(sim, "prey", [(2, 1)] * 3)), 1 / 3)


def test_of_two_equally_near_kinds_of_food_neither_is_favoured():
    foods = {f"prefabs.{name}.food": {"energy": 1} for name in ("apple", "berry")}
    diet = {"diet.species.hunter": {"eats": ["apple", "berry"]}, "spawn": {"prey": 0, "hunter": 0}}
    sim = wide("predators", STILL | foods | diet)
    (hunters,) = at_sites(sim, "hunter", [(0, 0)], **FAR_SIGHTED)
    candidates = at_sites(sim, "apple", [(2, 0)]) + at_sites(sim, "berry", [(-2, 0)])
    assert_centred(picks(sim, hunters, "food", candidates, ticks=20), 0.5)


def test_a_child_favours_neither_parent_and_no_side():
    sim = wide("forage", {"spawn.organism": 0, "reproduction": {"duration": 0, "mutation_chance": 0}})
    ready = {"life.age": 10.0, "mating.ready": True}
    (elders,) = at_sites(sim, "organism", [(-0.1, 0)], genes={"speed": 1.0, "size": 2.0}, fields=ready)
    at_sites(sim, "organism", [(0.1, 0)], genes={"speed": 3.0, "size": 2.0}, fields=ready)
    ((life, body, genome),) = sim.run(1).columns(Life, Body, ecosim.Genome)
    born = life.generation == 1
    assert born.sum() == 2 * len(elders)
    assert_centred(np.isin(life.first_parent[born], elders), 0.5)
    assert_centred(genome.speed[born], 2)
    assert_centred(body.position[born] % 12, 6.5)


def test_a_crowd_spreads_evenly_whatever_its_bodies_ids():
    crowd = STILL | {"food.count": 0, "metabolism": False, "spawn.organism": 60}
    crowd |= {"prefabs.organism.body.position": [25, 25]}
    runs = [places(ecosim.load("forage", seed=seed, overrides=crowd).run(10)) - 25 for seed in range(40)]
    assert_centred([run.mean(axis=0) for run in runs])
    assert_centred([run[:10].mean(axis=0) for run in runs])
    assert_centred([np.hypot(*run[:30].T).mean() - np.hypot(*run[30:].T).mean() for run in runs])


def test_bodies_step_out_of_a_new_wall_to_no_favoured_side():
    crowd = STILL | ONLY_WANDERING | {"spawn.organism": 1_000, "prefabs.organism.body.position": [25, 25]}
    for obstacle in ({"rect": [24, 0, 2, 50]}, {"circle": [25, 25, 3]}):
        ecosim.change(sim := ecosim.load("forage", seed=1, overrides=crowd), {"walls.obstacles": [obstacle]})
        assert (places(sim) != 25).any(axis=1).all()
        assert_centred(places(sim), 25)


def test_a_brain_starts_out_facing_any_way():
    sim = wide("brains", {"spawn.organism": 20_000, "brains.agility": 0, "reproduction": False})
    heading = sim.run(1).columns(ecosim.Brain)[0].heading
    assert_centred(heading)
    assert_centred(abs(heading).max(axis=1) > np.cos(np.pi / 8), 0.5)  # along an axis as often as along a diagonal


def test_sheep_and_wolves_drift_no_way():
    start = {"prefabs.sheep.body.position": [50.5, 50.5], "prefabs.wolf.body.position": [20.5, 20.5]}
    changes = start | {"wolf_sheep": {"sheep_reproduce": 0, "wolf_reproduce": 0}}
    runs = [ecosim.load("wolf_sheep", seed=seed, overrides=changes).run(4) for seed in range(40)]
    assert_centred([places(run, "sheep").mean(axis=0) for run in runs], 50.5)
    assert_centred([places(run, "wolf").mean(axis=0) for run in runs], 20.5)


def test_a_generated_maze_favours_neither_axis():
    ways = [mazes.generate(6, 6, seed, loops=0.3).openings() for seed in range(1_000)]
    assert_centred([int(down.sum()) - int(right.sum()) for down, right in ways])


PUSHES = GenomeSpec(1, 1, 121, side=11)


def added(spec, gene, step=1.0):
    genomes = GenomeBatch(np.full((20_000, 1), gene, spec.dtype), np.ones(20_000, np.int64))
    return mutation.add(genomes, spec, np.random.default_rng(1), 1.0, step).genes[:, 0]


@pytest.mark.parametrize("step", [1, 1.5])
def test_add_changes_a_whole_number_by_at_most_its_step_and_holds_both_ends_alike(step):
    numbers = GenomeSpec(1, 1, 100)
    assert (set(added(numbers, 99, step)), set(added(numbers, 0, step))) == ({98, 99}, {0, 1})
    assert_centred(np.column_stack([added(numbers, 99, step) == 98, added(numbers, 0, step) == 1]), 1 / 3)
    assert_centred(added(numbers, 50, step), 50)


@pytest.mark.parametrize("steps", [MOVES, HEADINGS], ids=["moves", "headings"])
def test_add_turns_a_direction_to_its_neighbours_left_and_right_alike(steps):
    for gene in {0, 1, 2, len(steps) // 2, len(steps) - 1}:
        (x, y), turned = steps[gene], steps[added(GenomeSpec(1, 1, len(steps), steps=steps), gene)]
        degrees = np.degrees(np.arctan2(x * turned[:, 1] - y * turned[:, 0], turned @ (x, y))).round()
        assert set(degrees) == {-360 / len(steps), 0, 360 / len(steps)}
        assert_centred(degrees)


def test_add_changes_a_push_along_both_axes_alike():
    change = np.column_stack(np.divmod(added(PUSHES, 60), 11)) - 5
    assert_centred(change)
    assert_centred(abs(change), 2 / 3)
    assert set(added(PUSHES, 10)) == {9, 10, 20, 21}


def test_the_general_mutations_favour_no_end_of_a_curves_limits():
    spec, random = ecosim.load("birds").app.offers.of("task")["bird"].kind, np.random.default_rng(1)
    middle = np.rint(spec.limits.mean(axis=0))
    redrawn = mutation.redraw(spec.clamped(np.tile(middle, (4_000, 1))), spec, random, 1.0)
    assert_centred(spec.clamped(redrawn.genes).genes[:, :4], spec.limits.mean(axis=0)[:4])
    nudged = mutation.add(spec.clamped(np.tile(middle, (40_000, 1))), spec, random, 1.0, 1.0)
    assert_centred(spec.clamped(nudged.genes).genes[:, 0].astype(int), middle[0])


def test_a_regrown_tail_turns_left_as_often_as_right():
    spec, count = GenomeSpec(2, 2, 360, steps=HEADINGS), 3_000_000
    straight = GenomeBatch(np.full((count, 2), 180, np.int16), np.full(count, 2))
    genes = segments.regrow(straight, spec, np.random.default_rng(1), 1.0).genes
    turns = genes[genes[:, 0] == 180, 1] - 180
    assert_centred(turns[abs(turns) <= 10])


@pytest.mark.parametrize("spec", [GenomeSpec(30, 30, 360, steps=HEADINGS), GenomeSpec(30, 30, 4, steps=MOVES)])
def test_random_walks_go_no_way_on_average(spec):
    random = np.random.default_rng(1)
    for genomes in (spec.founders(5_000, random), segments.random_walks(5_000, 30, spec, random)):
        assert_centred(spec.steps[genomes.genes].sum(axis=1))


def test_the_archive_goes_round_a_wall_on_either_side():
    paths = [ecosim.load("dots", seed=seed).run(generations=6).summary()["best"]["path"] for seed in range(60)]
    assert_centred([np.mean(path, axis=0)[0] > 300 for path in paths], 0.5)


@pytest.mark.parametrize("name", ["midpoint", "one_point", "uniform"])
def test_a_crossover_takes_as_much_from_the_first_parent_as_from_the_second(name):
    first, second = (GenomeBatch(np.full((8_000, 10), gene, np.int16), np.full(8_000, 10)) for gene in (0, 1))
    children = getattr(crossover, name)(first, second, GenomeSpec(10, 10, 2), np.random.default_rng(1))
    assert_centred(children.genes[::2].sum(axis=1), 5)


def test_equally_fit_genomes_are_equally_likely_to_be_elites():
    random = np.random.default_rng(1)
    assert_centred([selection.ranked(np.ones(5), random)[0] for _ in range(2_000)], 2)
