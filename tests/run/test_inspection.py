"""What the inspector shows about one entity of a live run."""

import enum

import numpy as np
import pytest

import ecosim
from ecosim import Body, Energy, Life, Motion, Sense
from ecosim.protocols.scene import Link
from ecosim.run.scene_source import SimulationScene


def values_of(inspection):
    return {(section.title, each.name): each for section in inspection.sections for each in section.readings}


@pytest.mark.parametrize("world", ["forage", "predators", "brains", "split", "dots", "maze", "birds", "boids"])
def test_every_field_of_every_prefab_is_shown_and_the_run_is_unchanged(world):
    sim = ecosim.load(world, seed=2)
    scene = SimulationScene(sim)
    for _ in range(4):
        for table in sim.world.entities.tables.values():
            for entity in table.columns["ids"][-2:].tolist():
                scene.highlight(entity)
                shown = {".".join(key).replace(" ", "_") for key in values_of(scene.inspect(entity))}
                assert shown >= table.prefab.fields.keys()
        sim.run(10)
    assert sim.state_hash() == ecosim.load(world, seed=2).run(40).state_hash()


class Mood(enum.IntEnum):
    CALM = 3
    WORKED_UP = 7


@ecosim.component
class Temper:
    """How it feels."""

    mood: Mood = ecosim.field(Mood.WORKED_UP, "At present")
    heat: float = ecosim.field(37.5, "Of its blood", unit="degrees")
    rival: int = ecosim.field(2, "Whom it hates", entity=True)
    sulks: bool = True


def test_a_mods_component_is_shown_with_no_work_by_its_author():
    def tempers(app):
        app.add_component(Temper)

    sim = ecosim.load("forage", seed=1, mods=[tempers])
    scene = SimulationScene(sim)
    shown = values_of(scene.inspect(1))
    assert (shown["temper", "mood"].value, shown["temper", "sulks"].value) == ("worked up", "yes")
    heat = shown["temper", "heat"]
    assert (heat.value, heat.unit, heat.description) == ((37.5,), "degrees", "Of its blood")
    assert shown["temper", "rival"].links == (Link(2, "organism"),)
    sim.despawn(2)
    assert values_of(scene.inspect(1))["temper", "rival"].links == (Link(2, None),)


def test_a_gene_has_its_own_unit_or_that_of_a_field_which_it_sets_unscaled():
    genes = {"prefabs.organism.genome.sense.unit": "paces", "prefabs.organism.body.mass": 1}
    scene_info = SimulationScene(ecosim.load("forage", overrides=genes)).scene_info
    units = {"population": "organisms", "sense": "paces", "size": "", "speed": "tiles/s"}
    assert {chart.title: chart.unit for chart in scene_info.charts} == units


def test_parents_children_energy_sense_and_target():
    sim = ecosim.load("forage", seed=1).run(150)
    scene, organisms = SimulationScene(sim), sim.population()
    child = int(organisms["id"][-1])
    life = sim.get(child, Life)
    parents = values_of(scene.inspect(child))["family", "parents"].links
    assert [link.entity for link in parents] == [life.first_parent, life.second_parent]
    shown = values_of(scene.inspect(parent := life.second_parent))
    children = organisms["id"][(organisms["life.first_parent"] == parent) | (organisms["life.second_parent"] == parent)]
    assert [link.entity for link in shown["family", "living children"].links] == children.tolist()
    assert (*shown["", "energy"].value, shown["", "energy"].full) == (sim.get(parent, Energy).level, 600)
    walker = int(organisms["id"][organisms["body.velocity.x"] != 0][0])
    commands, at = (
        {command.kind: command.shapes[0] for command in scene.highlight(walker)},
        sim.get(walker, Body).position,
    )
    assert commands["rings"] == pytest.approx([*at, sim.get(walker, Sense).range])
    assert commands["lines"] == pytest.approx([*at, *sim.get(walker, Motion).target])


def test_a_death_between_two_inspections_is_shown_with_its_tick_cause_and_last_values():
    sim, reference = (ecosim.load("forage", seed=1, overrides={"food.count": 0}) for _ in range(2))
    scene = SimulationScene(sim)
    assert scene.inspect(5).cause_of_death is None
    sim.run(3000)
    while reference.world.exists(5):
        reference.run(1)
    last = scene.inspect(5)
    assert (last.cause_of_death, last.tick) == ("starved", reference.tick)
    assert values_of(last)["energy", "level"].value[0] <= 0
    assert (scene.highlight(5), scene.inspect(6), scene.inspect(10**9)) == ((), None, None)


def test_a_limb_leads_to_its_creature():
    sim = ecosim.load("birds", seed=1)
    wings, birds = sim.population("wing"), sim.population("bird")
    (link,) = values_of(SimulationScene(sim).inspect(int(wings["id"][-1])))["", "belongs to"].links
    assert link == Link(birds["id"][birds["trial.genome"] == wings["limb.genome"][-1]][0], "bird")


@pytest.mark.parametrize("hidden", [0, 4])
def test_a_brain_shows_the_activity_that_it_acted_on(hidden):
    acted = {}

    def spy(app):
        def note(world, prefab, values):
            acted.update(zip(world.columns(ecosim.Brain)[0].ids.tolist(), values.tolist(), strict=True))

        app.offer("brain output", "spied", note)

    settings = {"brains.hidden": hidden, "brains.outputs": ["turn", "speed", "eat", "spied"]}
    sim = ecosim.load("brains", seed=1, overrides=settings, mods=[spy])
    scene = SimulationScene(sim)
    assert values_of(scene.inspect(1))["network", "activity"].value == "from the next tick"
    sim.run(30)
    for entity in sim.population()["id"][:20].tolist():
        (network,) = (section.network for section in scene.inspect(entity).sections if section.network)
        assert (network.inputs, len(network.names), network.outputs) == (9, 13 + hidden, 4)
        assert (network.names[:2], network.names[-1]) == (("food ahead", "food right"), "spied")
        assert network.activity[-1] == acted[entity]
        total = network.biases + np.bincount(network.targets, network.weights * network.activity[network.sources])
        assert network.activity[9:] == pytest.approx((total / (1 + abs(total)))[9:])


@pytest.mark.parametrize(
    ("show", "words"),
    [
        (lambda world, entity, page: 1 / 0, "ZeroDivisionError"),
        (lambda world, entity, page: world.despawn(entity), "may not change the world"),
        (lambda world, entity, page: world.columns(Energy)[0].level.fill(0), "read-only"),
        (lambda world, entity, page: setattr(world.get(entity, Energy), "level", 0.0), "read-only"),
    ],
)
@pytest.mark.parametrize(("hook", "ask"), [("inspector", "inspect"), ("highlight", "highlight")])
def test_a_mod_that_raises_or_meddles_is_named(hook, ask, show, words):
    def nosy(app):
        getattr(app, f"add_{hook}")(show, Energy)

    sim = ecosim.load("forage", seed=1, mods=[nosy]).run(3)
    before, scene = sim.state_hash(), SimulationScene(sim)
    with pytest.raises(ecosim.RunError, match=f"'nosy' failed at tick 3, in {hook}: .*{words}"):
        getattr(scene, ask)(1)
    assert sim.state_hash() == before
    assert scene.inspect(int(sim.population("food")["id"][0])).prefab == "food"
