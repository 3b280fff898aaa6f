"""Births, deaths and searches in a system function."""

import numpy as np
import pytest

import ecosim
from ecosim import Body, Context, Energy, Food, Genome, Life, Nearby, Query
from tests.ecs.systems.meadow import Notes, foxes, load, rabbits, run_both_ways


@ecosim.system
def breed(energy: Energy, notes: Notes, kin: Query[Notes], ctx: Context, litter: int) -> None:
    notes.count += 1
    for _ in range(litter):
        if child := ctx.hatch(energy.id):
            kin[child].number = energy.id
        energy.level -= 1


def test_a_table_may_grow_in_the_middle_of_a_turn():
    simulation = run_both_ways(breed.bind(litter=90))
    energy, notes, life, genome = rabbits(simulation, Energy, Notes, Life, Genome)
    born = life.generation == 1
    assert born.sum() == 12 * 90 and set(energy.level[~born]) == {10}
    assert set(notes.count) == {1}, "the newborn have no turn yet"
    assert np.array_equal(notes.number[born], life.first_parent[born])
    assert np.array_equal(genome.spots[born], genome.spots[genome.rows_of(life.first_parent[born])])


def test_births_stop_at_the_limit_of_entities():
    summary = run_both_ways(breed.bind(litter=2), ticks=9, max_entities=100).summary()
    assert summary["ticks"] == 2 and "limit of 100" in summary["ending"]
    assert summary["population"]["rabbit"] == 100 - 4 - 5


def test_spawning_and_inheriting():
    @ecosim.system
    def sow(foods: Query[Food], parents: Query[Life], ctx: Context) -> None:
        foods[ctx.spawn("food", at=(1, 2))].energy = len(foods)
        ctx.spawn("fox")
        first = second = 0
        for life in parents:
            first, second = life.id, first
        ctx.spawn_child(first, second, (3, 4), 0.0)
        if ctx.is_a(first, "rabbit") and ctx.tick == 2:
            ctx.stop("sown")

    simulation = run_both_ways(sow, ticks=5)
    food, (life, genome) = simulation.world.columns_of("food", Food), rabbits(simulation, Life, Genome)
    assert simulation.ending == "sown" and len({*map(tuple, foxes(simulation, Body).position)}) == 6
    assert food.energy[-2:].tolist() == [5, 6] and food.position[-1].tolist() == [1, 2]
    parents = genome.rows_of(np.array([life.first_parent[-1], life.second_parent[-1]]))
    assert life.generation[-1] == 2 and (genome.spots[parents] == genome.spots[-1]).any(axis=0).all()


def test_the_despawned_get_no_turn_and_are_not_found():
    @ecosim.system(random_order=True)
    def hunt(body: Body, notes: Notes, others: Nearby[Body], ctx: Context) -> None:
        if prey := others.nearest(body.position, 100):
            ctx.despawn(prey, "hunted")
            ctx.despawn(prey, "twice")
            notes.flag = prey in others or ctx.exists(prey)
            notes.number = others[prey].radius
            notes.count = len(others) - len(others.within(body.position, 100))

    simulation = run_both_ways(hunt)
    deaths = [simulation.world.deaths(prefab) for prefab in ("rabbit", "fox")]
    assert {cause for each in deaths for cause in each} == {"hunted"}
    assert 8 <= sum(each["hunted"] for each in deaths) < 16
    for notes in simulation.columns(Notes):
        assert not notes.flag.any() and set(notes.count) <= {1} and set(notes.number) <= {0.2, 0.4}


@ecosim.system
def look(body: Body, notes: Notes, all: Nearby[Body, Energy | None], prey: Nearby[Body], reach: float) -> None:
    for other, energy in all.within(body.position, reach):
        notes.number += other.id
        notes.flag |= energy is None
    notes.count = all.nearest(body.position, reach)
    notes.place = prey.nearest_up_to(body.position, reach, 1.3), prey.nearest_from(body.position, reach, 1.7)


@pytest.mark.parametrize(("count", "reach"), [(0, 5), (1, 100), (150, 0), (150, 0.7), (150, 3), (40, np.inf)])
def test_searches_agree_with_brute_force(count, reach):
    system = look.bind(prey=ecosim.only("rabbit", compared_by="genome.speed"), reach=reach)
    simulation = run_both_ways(system, **{"spawn.rabbit": count})

    def joined(component, field):
        return np.concatenate([getattr(each(simulation, component), field) for each in (rabbits, foxes)])

    ids, position, speed = joined(Body, "ids"), joined(Body, "position"), joined(Genome, "speed")
    distance, is_rabbit = np.linalg.norm(position[:, None] - position, axis=2), np.arange(len(ids)) < count
    near = (distance <= reach) & ~np.eye(len(ids), dtype=bool)

    def nearest(among):
        return np.where(among.any(axis=1), ids[np.where(among, distance, np.inf).argmin(axis=1)], 0)

    assert np.array_equal(joined(Notes, "number"), near @ ids)
    assert np.array_equal(joined(Notes, "flag"), (near & ~is_rabbit).any(axis=1))
    assert np.array_equal(joined(Notes, "count"), nearest(near))
    slow, fast = (nearest(near & is_rabbit & test) for test in (speed <= 1.3, speed >= 1.7))
    assert np.array_equal(joined(Notes, "place"), np.column_stack([slow, fast]))


@ecosim.system
def drift(body: Body, notes: Notes, others: Nearby[Body], ctx: Context, reach: float, wrap: bool) -> None:
    for way, other in others.around(body.position, reach, wrap=wrap, slack=3):
        notes.place += way * other.radius
        notes.count += 1
    body.position = ctx.wrapped(body.position + ecosim.Vector(3, 0)) if wrap else body.position * 0.9


@pytest.mark.parametrize(("reach", "wrap"), [(4, False), (4, True), (12, True)])
def test_a_search_can_go_round_the_edges_and_finds_those_that_have_moved(reach, wrap):
    system, crowd = drift.bind(reach=reach, wrap=wrap), {"spawn.rabbit": 60}
    bodies = load(system, **crowd).columns(Body)
    position, radius = (np.concatenate([getattr(body, name) for body in bodies]) for name in ("position", "radius"))
    notes = run_both_ways(system, **crowd).columns(Notes)
    counts, sums = (np.concatenate([getattr(each, name) for each in notes]) for name in ("count", "place"))
    for row, own in enumerate(position):
        ways = (position - own + 10) % 20 - 10 if wrap else position - own
        near = (np.hypot(*ways.T) <= reach) & (np.arange(len(position)) != row)
        assert counts[row] == near.sum() and sums[row] == pytest.approx(radius[near] @ ways[near])
        position[row] = (own + np.array([3, 0])) % 20 if wrap else own * 0.9


def test_loops_over_neighbours_can_be_nested_and_left_early():
    @ecosim.system
    def count_paths(body: Body, notes: Notes, others: Nearby[Body], ctx: Context) -> None:
        for other in others.within(body.position, 6):
            for _ in others.within(other.position, 100):
                break
            notes.count += len(others.within(other.position, 6))
            notes.number += ctx.row_of(other.id)

    simulation = run_both_ways(count_paths, ticks=2, **{"spawn.rabbit": 30, "spawn.fox": 0})
    body, notes = rabbits(simulation, Body, Notes)
    near = np.linalg.norm(body.position[:, None] - body.position, axis=2) <= 6
    others = near & ~np.eye(30, dtype=bool)
    assert np.array_equal(notes.count, 2 * others @ (near.sum(axis=1) - 1))
    assert np.array_equal(notes.number, 2 * others @ np.arange(30))


def test_a_search_can_be_kept_to_its_own_kind_or_to_those_with_a_flag():
    @ecosim.system
    def count(body: Body, notes: Notes, kin: Query[Body], flagged: Nearby[Body]) -> None:
        notes.count, notes.number = len(kin), len(flagged.within(body.position, 100))

    simulation = load(
        count.bind(kin=ecosim.only(own_prefab=True), flagged=ecosim.only(where="notes.flag")), compile=False
    )
    foxes(simulation).flag[:3] = True
    simulation.run(1)
    assert (set(rabbits(simulation).count), set(foxes(simulation).count)) == ({12}, {4})
    assert set(rabbits(simulation).number) == {3} and foxes(simulation).number.tolist() == [2, 2, 2, 3]


def test_walls_hide_and_hold_back():
    @ecosim.system
    def probe(notes: Notes, ctx: Context) -> None:
        notes.place = ctx.slide((5, 5), (10, 0), 0.5)
        notes.flag = ctx.is_in_sight((5, 5), (6, 9)) and not ctx.is_in_sight((5, 5), (15, 5))
        notes.count = 2 * ctx.touches_wall((9.8, 5), 0.5) + ctx.touches_wall((9, 5), 0.5)

    notes = rabbits(run_both_ways(probe, walls={"obstacles": [{"rect": [10, 0, 1, 20]}]}))
    assert notes.place[0] == pytest.approx((9.5, 5), abs=0.01) and notes.flag.all() and set(notes.count) == {2}


def test_a_search_among_no_prefabs_finds_nobody_after_a_death():
    @ecosim.system
    def look(body: Body, notes: Notes, others: Nearby[Body], ctx: Context) -> None:
        if body.id % 2:
            ctx.despawn(body.id)
        notes.count = 1 + others.nearest(body.position, 30)

    simulation = run_both_ways(look.bind(others=ecosim.only(without=Body)))
    assert rabbits(simulation).count.tolist() == [1] * 6
