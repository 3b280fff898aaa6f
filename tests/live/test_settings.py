"""Which settings of a live run can be changed, their ranges, and that a change acts."""

import random

import pytest

import ecosim
from ecosim.files import shipped
from ecosim.live import control_run
from ecosim.protocols.controls import SetValue
from tests.live.driving import advance_by, another_value, apply, count, live_hash, small_generational, value
from tests.replay.files import WINTER, small

pytestmark = pytest.mark.usefixtures("folder")


def shrunk(world):
    if "_10" in world:
        return ecosim.load(world, seed=1, overrides={"size": [30, 30], "spawn.organism": 40, "food.count": 20})
    simulation = ecosim.load(world, seed=1)
    return (
        small_generational(world, **{"evolve.population": 6})
        if simulation.organisms and simulation.world.generation_size
        else simulation
    )


@pytest.mark.parametrize("world", shipped.worlds())
def test_every_live_setting_of_every_shipped_world_can_be_moved(world):
    rng, refused = random.Random(world), []
    with control_run(shrunk(world)) as controller:
        advance_by(controller, 3)
        # A choice can take other settings away, so choices come last.
        for key in [
            setting.key for setting in sorted(controller.live_settings(), key=lambda setting: bool(setting.choices))
        ]:
            for setting in (setting for setting in controller.live_settings() if setting.key == key):
                wanted, before = another_value(setting, rng), live_hash(controller)
                controller.submit(SetValue(key, wanted))
                if controller.apply_commands():
                    assert (value(controller, key), live_hash(controller)) == (setting.value, before)
                    refused.append(key)
                else:
                    assert (
                        key not in [each.key for each in controller.live_settings()] or value(controller, key) == wanted
                    )
                advance_by(controller, 1)
                assert controller.failure is None, key
        assert len(refused) <= 3


def test_live_settings_have_ranges_and_descriptions_and_leave_out_what_cannot_act(write):
    with control_run(small([write("winter.py", WINTER)])) as controller:
        live_settings = {setting.key: setting for setting in controller.live_settings()}
        assert (live_settings["winter.chill"].low, live_settings["winter.chill"].high) == (0, pytest.approx(0.4))
        assert (live_settings["reproduction.mutation_chance"].high, live_settings["food.count"].high) == (1, 50)
        assert "stay alive" in live_settings["metabolism.upkeep"].description
        assert (
            "prefabs.organism.genome.speed.step" in live_settings
            and "prefabs.organism.energy.level" not in live_settings
        )
        apply(controller, SetValue("food.count", 3))
        assert next(setting.high for setting in controller.live_settings() if setting.key == "food.count") == 50
    with control_run(ecosim.load("split")) as controller:
        assert value(controller, "regions.areas.east.costs.moving") == 4
    with control_run(small_generational("dots")) as controller:
        keys = {setting.key for setting in controller.live_settings()}
        assert "evolve.polish" in keys and not keys & {"dots.length", "evolve.elites"}
        apply(controller, SetValue("evolve.strategy", "classic"))
        assert value(controller, "evolve.elites") == 0


def test_the_food_follows_its_slider_up_and_down_at_once():
    with control_run(small()) as controller:
        for wanted in (40, 5, 0, 9):
            apply(controller, SetValue("food.count", wanted))
            assert count(controller, "food") == wanted
            advance_by(controller, 10)
            assert count(controller, "food") == wanted


def test_a_regions_food_follows_its_slider_at_once_and_no_rate_sows_meanwhile():
    areas = {"regions.areas.west.food.rate": False, "regions.areas.east.food.rate": 100}
    with control_run(ecosim.load("split", seed=1, overrides=areas)) as controller:
        for wanted in (5, 70):
            apply(controller, SetValue("regions.areas.west.food.count", wanted))
            assert count(controller, "food") == wanted + 60


def test_a_choice_that_does_not_suit_the_genes_is_not_offered():
    for world, suited in {"dots_classic": {"regrow", "bend"}, "maze_classic": {"regrow"}, "birds": set()}.items():
        with control_run(small_generational(world)) as controller:
            (choices,) = (setting.choices for setting in controller.live_settings() if setting.key == "evolve.mutation")
            assert {"regrow", "bend"}.intersection(choices) == suited


def test_upkeep_and_mutation_act():
    with control_run(small()) as controller:
        advance_by(controller, 5)
        apply(controller, SetValue("metabolism.upkeep", 4.0))
        ledger = controller.branch.simulation.world.ledger["organism"]
        before = ledger["living"]
        advance_by(controller, 1)
        assert before - ledger["living"] == pytest.approx(20 * 4.0 * 0.1)

    def new_speeds(*commands):
        with control_run(simulation := small()) as controller:
            founders = set(simulation.population()["genome.speed"])
            apply(controller, *commands)
            advance_by(controller, 250)
            assert simulation.summary()["births"]["organism"]
            return set(simulation.population()["genome.speed"]) - founders

    assert new_speeds()
    assert not new_speeds(SetValue("reproduction.mutation_chance", 0.0))
    assert not new_speeds(SetValue("prefabs.organism.genome.speed.step", 0.0))


def test_the_population_of_the_next_generation_follows_its_slider():
    with control_run(simulation := small_generational("dots_classic")) as controller:
        advance_by(controller, 5)
        apply(controller, SetValue("evolve.population", 33))
        while simulation.world.generations < 2:
            advance_by(controller, 20)
        assert count(controller, "dot") == 33 and simulation.world.evaluations >= 53


@pytest.mark.parametrize("world", ["forage", "split", "drift"])
def test_the_settings_keep_their_order_through_changes_rewinding_and_forks(world):
    with control_run(ecosim.load(world, seed=1)) as controller:
        order = [setting.key for setting in controller.live_settings()]
        advance_by(controller, 4)
        slider = next(
            setting
            for setting in controller.live_settings()
            if type(setting.value) is float and setting.value < setting.high
        )
        for act in (
            lambda: apply(controller, SetValue(slider.key, slider.high)),
            lambda: controller.seek(2),
            controller.fork,
        ):
            act()
            assert [setting.key for setting in controller.live_settings()] == order


def test_a_setting_that_could_do_nothing_is_refused_or_has_no_slider():
    with control_run(ecosim.load("split", seed=1)) as controller:
        controller.submit(SetValue("food.count", 5))
        assert "regions cover the whole arena" in controller.apply_commands()[0]
    with control_run(small_generational("birds")) as controller:
        for mutation, offered in (("reshape", {"birds.curves.changes"}), ("drift", {"birds.drift.own_step"})):
            apply(controller, SetValue("evolve.mutation", mutation))
            keys = {setting.key for setting in controller.live_settings()}
            assert keys & {"birds.curves.changes", "birds.drift.own_step"} == offered
