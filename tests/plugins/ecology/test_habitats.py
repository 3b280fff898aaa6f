"""What layers do to food and to moving, food that grows back locally, and several kinds of food."""

import numpy as np
import pytest
from scipy import stats

import ecosim
from ecosim import Body, Energy, Food, Motion

BARE = {"size": [10, 8], "spawn.organism": 0, "ledger": False}


def load(changes, soil=None, seed=1, **options):
    """A small forage with nobody in it. `soil` is the values of a layer of that name, which a mod adds."""

    def plugin(app):
        app.add_layer("soil", np.ravel(soil)[0].item())
        app.world.layers["soil"] = soil

    mods = [] if soil is None else [plugin]
    return ecosim.load("forage", seed=seed, overrides=BARE | changes, mods=mods, threads=1, **options)


def items(sim, prefab="food"):
    return sim.world.columns_of(prefab, Food)


def tiles(sim, prefab="food"):
    return sorted(map(tuple, items(sim, prefab).position.astype(int).tolist()))


def graze(sim, prefab="food", keep=lambda x: x < 0):
    food = items(sim, prefab)
    with sim.modifying(ecosim.InputError):
        sim.world.despawn(food.ids[~keep(food.position[:, 0])], "eaten")


def test_a_tile_gets_food_in_proportion_to_its_weight_and_none_without_one():
    weights = np.array([-5, 0, 100, 200, 300, 0, 0, 0, 0, 400.0])
    sim, counts = load({"food": {"count": 1, "layer": "soil"}}, np.tile(weights[:, None], 8)), np.zeros((10, 8))
    for _ in range(1000):
        counts[tiles(sim)[0]] += 1
        graze(sim)
        sim.run(1)
    assert not counts[weights <= 0].any()
    assert stats.chisquare(counts[weights > 0].ravel(), np.repeat(weights[weights > 0], 8) / 8).pvalue > 0.001


@pytest.mark.parametrize("seed", range(5))
def test_food_finds_every_tile_that_has_any_weight_however_unequal_they_are(seed):
    random = np.random.default_rng(seed)
    soil = 10 ** random.uniform(-100, 100, (10, 8)) * random.integers(-1, 2, (10, 8))
    soil[0, 0] = np.inf
    changes = {"food": {"count": 0, "rate": 1000, "layer": "soil"}, "walls.obstacles": [{"rect": [4, 0, 2, 8]}]}
    expected = [(x, y) for x, y in np.argwhere(soil > 0).tolist() if x not in (4, 5)]
    assert tiles(load(changes, soil, seed).run(2)) == expected


def test_a_barren_layer_is_warned_of_and_food_comes_once_it_is_fertile():
    with pytest.warns(ecosim.EcosimWarning, match="no food can grow so far, because the layer 'soil' is nowhere above"):
        sim = load({"food": {"count": 9, "layer": "soil"}, "landscape.soil.value": 0})
    assert not tiles(sim.run(3))
    ecosim.change(sim, {"landscape.soil.value": 0.001})
    assert len(tiles(sim.run(1))) == 9


def test_a_layer_of_booleans_with_too_few_tiles_is_filled_with_a_warning():
    with pytest.warns(ecosim.EcosimWarning, match="food.count is 40, but the layer 'soil' has room for only 8"):
        sim = load({"food.layer": "soil"}, np.eye(10, 8, dtype=bool), compile=False)
    assert tiles(sim) == [(n, n) for n in range(8)]


def test_an_eaten_item_grows_again_on_its_tile_after_the_delay_and_later_on_poor_soil():
    soil = np.tile(np.repeat([7, 0.5], 5)[:, None], 8)
    sim = load({"food": {"count": 60, "regrowth": 2, "layer": "soil"}}, soil).run(5)
    before = tiles(sim)
    graze(sim)
    assert not tiles(sim.run(19))
    assert tiles(sim.run(1)) == tiles(sim.run(19)) == [tile for tile in before if tile[0] < 5] != before
    assert tiles(sim.run(1)) == tiles(sim.run(100)) == before


def test_food_spreads_only_from_its_edge_and_not_at_all_once_it_is_grazed_bare():
    sim = load({"food": {"count": 80, "spread": 100, "spread_range": 2}})
    graze(sim, keep=lambda x: x < 1)
    assert [max(tiles(sim.run(1)))[0] for _ in range(3)] == [2, 4, 6]
    assert len(set(tiles(sim.run(20)))) == len(tiles(sim)) == 80
    graze(sim)
    assert not tiles(sim.run(50))


@pytest.mark.parametrize("soil", [1.0, 0.5])
def test_seeds_that_fall_far_give_logistic_growth(soil):
    food = {"count": 2000, "spread": 0.2, "spread_range": 6, "layer": "soil"}
    sim = load({"size": [200, 200], "food": food, "landscape.soil.value": soil}).run(150)
    assert sim.metrics()["food.items"][-1] == pytest.approx(40_000 / (1 + 19 * np.exp(-3 * soil)), rel=0.1)


def test_a_region_with_its_own_food_keeps_it_while_the_rest_fills_up():
    region = {"rect": [0, 0, 5, 8], "food": {"count": 3}}
    sim = load({"food": {"count": 5, "spread": 5, "regrowth": 1}, "regions.areas.west": region}).run(100)
    graze(sim, keep=lambda x: x > 5)
    assert np.bincount([x >= 5 for x, _ in tiles(sim.run(30))]).tolist() == [3, 40]


KINDS = {
    "food": {
        "count": 10,
        "kinds": {"berry": {"count": 6, "layer": "east"}, "moss": {"count": 5, "spread": 2, "spread_range": 3}},
    },
    "landscape.east.gradient.x": [-1, 1],
    "prefabs.berry.food.energy": 300,
}


def test_each_kind_has_its_own_prefab_layer_and_growth_and_no_two_share_a_tile():
    sim = load(KINDS).run(200)
    assert [len(tiles(sim, prefab)) for prefab in ("food", "berry", "moss")] == [10, 6, 64]
    assert len({*tiles(sim), *tiles(sim, "berry"), *tiles(sim, "moss")}) == 80
    assert min(tiles(sim, "berry"))[0] >= 5
    assert set(items(sim, "berry").energy) == {300}


def test_a_change_can_alter_the_count_of_a_kind_or_add_a_kind():
    sim = load(KINDS).run(1)
    graze(sim, "moss")
    ecosim.change(sim, {"food.kinds.berry.count": 2, "food.kinds.acorn": {"count": 7, "rate": 0}})
    assert [len(tiles(sim, prefab)) for prefab in ("food", "acorn", "berry", "moss")] == [10, 7, 2, 0]


def walk(changes, soil):
    """The distance that an organism covers in a tick at a speed of 2, and the energy that it spends."""
    sim = load(
        {"behaviour": False, "food.count": 0, "metabolism.upkeep": 1} | changes, np.tile([[9.0], [soil]], (5, 8))
    )
    walker = sim.spawn("organism", at=(1.1, 1), genes={"speed": 2, "size": 3}, fields={"energy.level": 100})
    sim.get(walker, Motion).target = (9, 1)
    sim.run(1)
    return sim.get(walker, Body).position[0] - 1.1, 100 - sim.get(walker, Energy).level


@pytest.mark.parametrize(("soil", "factor"), [(1, 1), (4, 4), (0.5, 0.5), (-2, 0)])
def test_a_layer_multiplies_the_cost_of_moving_but_not_that_of_living(soil, factor):
    assert walk({"metabolism.effort_layer": "soil"}, soil) == pytest.approx((0.2, 0.1 + 0.6 * factor))


@pytest.mark.parametrize(("soil", "share"), [(3, 1), (0.25, 0.25), (-1, 0.05)])
def test_a_layer_lowers_the_speed_but_never_to_a_standstill(soil, share):
    assert walk({"movement.speed_layer": "soil"}, soil)[0] == pytest.approx(0.2 * share)


def test_all_of_it_together_resumes_exactly(folder):
    changes = KINDS | {"size": [20, 20], "spawn.organism": 30, "food.regrowth": 3, "landscape.mud.gradient.y": [0, 2]}
    sim = load(changes | {"metabolism.effort_layer": "mud", "movement.speed_layer": "mud"})
    with ecosim.record(sim, "run.ecosim"):
        sim.run(100)
        ecosim.change(sim, {"food.regrowth": 1, "food.kinds.moss.spread": 0.1})
        sim.run(50)
    assert sim.world.deaths("food")["eaten"] > 10
    assert ecosim.resume("run.ecosim").run(80).state_hash() == sim.run(80).state_hash()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"food.layer": "soil"}, "food.layer: unknown layer 'soil'; add a table"),
        (
            KINDS | {"food.kinds.berry.layer": "eest"},
            "food.kinds.berry.layer: unknown layer 'eest'; did you mean 'east'",
        ),
        ({"metabolism.effort_layer": "mud"}, "metabolism.effort_layer: unknown layer 'mud'"),
        ({"movement.speed_layer": "mud"}, "movement.speed_layer: unknown layer 'mud'"),
        ({"food.regrowth": 0}, "food.regrowth: found 0, but it should be greater than 0"),
        ({"food.kinds.food": {}}, "food.kinds.food: needs another name"),
        ({"food.kinds.organism": {}}, "food.kinds.organism: 'organism' is a species"),
        ({"food.kinds.moss.count": 41}, "food.kinds.moss.count: found 41, but the walls and other food leave only 40"),
        ({"food.kinds": {f"k{n}": {} for n in range(33)}}, "food.kinds: found 33, but the limit is 32"),
    ],
)
def test_bad_settings_are_refused_with_their_key(changes, message):
    with pytest.raises(ecosim.InputError, match=message):
        load(changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"food.spread_range": 3}, "food.spread_range has no effect"),
        ({"food": {"count": 0, "spread": 1}}, "no food can spread or regrow"),
        ({"metabolism": {"effort": 0, "effort_layer": "mud"}, "landscape.mud.value": 1}, "effort_layer has no effect"),
    ],
)
def test_settings_that_can_do_nothing_are_warned_of(changes, message):
    with pytest.warns(ecosim.EcosimWarning, match=message):
        load(changes)
