"""What the bridge assumes about esper, and what each of esper's calls does in a simulation."""

import gc
import weakref
from dataclasses import dataclass

import esper
import pytest

import ecosim
from ecosim import Body, Energy, Food


@dataclass
class Tag:
    name: str = ""


@pytest.fixture
def scratch():
    """An ordinary esper world."""
    esper.switch_world("scratch")
    yield
    esper.switch_world("default")
    esper.delete_world("scratch")


@pytest.fixture
def sim():
    return ecosim.load("forage", seed=1)


def ids(sim, component):
    return sorted(id for columns in sim.columns(component) for id in columns.ids.tolist())


def running(action, **options):
    """Forage with a plain processor that calls `action`."""

    class Plain(esper.Processor):
        def process(self):
            action()

    def plain(app):
        app.add_system(Plain())

    return ecosim.load("forage", seed=1, mods=[plain], **options)


def test_esper_keeps_entities_in_the_tables_that_the_bridge_fills(scratch):
    esper._entity_count = iter([70])
    assert esper.create_entity(tag := Tag()) == 70
    assert (esper._entities, esper._components) == ({70: {Tag: tag}}, {Tag: {70}})
    esper.delete_entity(70)
    assert esper._dead_entities == {70}
    esper.clear_dead_entities()
    assert (esper._entities, esper._dead_entities) == ({}, set())


def test_esper_asks_its_caches_with_get_before_it_searches(scratch):
    class Cache(dict):
        def get(self, query, default=None):
            return [query]

    esper._get_component_cache = esper._get_components_cache = Cache()
    esper.clear_cache()
    assert (esper.get_component(Tag), esper.get_components(Tag, int)) == ([Tag], [(Tag, int)])


def test_esper_carries_replaced_tables_from_one_switch_to_the_next(scratch):
    names = ["_entities", "_components", "_get_component_cache", "_get_components_cache", "_dead_entities"]
    own = {name: type(getattr(esper, name))() for name in names} | {"_entity_count": iter([9])}
    vars(esper).update(own)
    esper.switch_world("default")
    assert not any(getattr(esper, name) is table for name, table in own.items())
    esper._context_map["scratch"] = esper._context_map.pop("scratch")
    esper.switch_world("scratch")
    assert all(getattr(esper, name) is table for name, table in own.items())


def test_esper_runs_processors_of_one_priority_in_the_order_they_came(scratch):
    calls = []

    class Note(esper.Processor):
        def process(self, dt):
            calls.append((self, dt))

    notes = [Note() for _ in range(5)]
    for note in notes:
        esper.add_processor(note)
    esper.process(0.5)
    assert calls == [(note, 0.5) for note in notes]
    assert (esper._processors, esper._processors_dict) == (notes, {Note: notes[-1]})


def test_queries_follow_births_and_deaths_in_order_of_id():
    def compare():
        assert [id for id, _ in esper.get_component(Food)] == ids(sim, Food)
        assert [id for id, _ in esper.get_components(Body, Energy)] == ids(sim, Body)
        assert all(energy.level == sim.get(id, Energy).level for id, energy in esper.get_component(Energy)[::9])
        assert esper.get_components(Body, Food) == []

    sim = running(compare)
    summary = sim.run(300).summary()
    assert summary["births"]["organism"] > 10 and summary["deaths"]["organism"]["starved"] > 10


LOOKUPS = {
    "component_for_entity": lambda id: esper.component_for_entity(id, Energy).level == 77,
    "components_for_entity": lambda id: sum(isinstance(each, Body) for each in esper.components_for_entity(id)) == 1,
    "try_component": lambda id: esper.try_component(id, Energy).level == 77 and esper.try_component(id, Food) is None,
    "try_components": lambda id: esper.try_components(id, Body, Energy)[1].level == 77,
    "has_component": lambda id: esper.has_component(id, Body) and not esper.has_component(id, Food),
    "has_components": lambda id: esper.has_components(id, Body, Energy) and not esper.has_components(id, Body, Food),
    "entity_exists": lambda id: esper.entity_exists(id) and not esper.entity_exists(id + 1),
    "get_entities": lambda id: list(esper.get_entities()) == list(range(1, id + 1)),
}


@pytest.mark.parametrize("call", LOOKUPS)
def test_each_lookup_works_as_the_first_call(sim, call):
    organism = sim.spawn("organism", fields={"energy.level": 77})
    with sim.esper():
        assert LOOKUPS[call](organism)


def test_a_component_writes_through_to_its_column(sim):
    with sim.esper():
        for _, (body, energy) in esper.get_components(Body, Energy):
            body.position, energy.level = (1, 2), 3
    ((body, energy),) = sim.columns(Body, Energy)
    assert (body.position == [1, 2]).all() and (energy.level == 3).all()


@pytest.mark.parametrize("immediate", [False, True])
def test_deleting_an_entity_kills_it(sim, immediate):
    victims = ids(sim, Body)
    with sim.esper():
        for victim, _ in esper.get_component(Body):
            esper.delete_entity(victim, immediate)
            assert not esper.entity_exists(victim)
    assert sim.summary()["deaths"] == {"organism": {"removed": len(victims)}}
    newborn = sim.spawn("organism")
    with sim.esper():
        assert [id for id, _ in esper.get_component(Body)] == [newborn]


def test_ordinary_components_and_entities_live_alongside(sim):
    organism = ids(sim, Body)[3]
    with sim.esper():
        esper.add_component(organism, Tag("pet"))
        note = esper.create_entity(Tag("note"))
        assert [(id, tag.name) for id, (_, tag) in esper.get_components(Body, Tag)] == [(organism, "pet")]
    assert not sim.world.exists(note)
    sim.despawn(organism)
    with sim.esper():
        assert esper.get_component(Tag) == [(note, Tag("note"))]
        assert esper.remove_component(note, Tag) == Tag("note")
        esper.delete_entity(note)
    with sim.esper():
        assert not esper.entity_exists(note)


@pytest.mark.parametrize("remove", [esper.remove_component, esper.try_remove_component])
def test_a_prefabs_component_cannot_be_removed(sim, remove):
    organism = ids(sim, Body)[0]
    with sim.esper():
        esper.add_component(organism, Tag())
        with pytest.raises(ecosim.InputError, match="Energy cannot be removed"):
            remove(organism, Energy)
        assert organism in esper._components[Energy]
        assert [id for id, _ in esper.get_components(Energy, Tag)] == [organism]


@pytest.mark.parametrize("mirrored", [False, True])
def test_clearing_the_database_is_refused(sim, mirrored):
    with sim.esper():
        if mirrored:
            esper.get_component(Body)
        with pytest.raises(ecosim.InputError, match="clear_database"):
            esper.clear_database()
        assert len(list(esper.get_entities())) == 120 and len(esper._components[Body]) == 80


def test_one_of_ecosims_components_cannot_be_added(sim):
    with sim.esper(), pytest.raises(ecosim.InputError, match="esper cannot add Energy"):
        esper.add_component(esper.create_entity(), esper.get_component(Energy)[0][1], Energy)


def test_a_component_that_is_kept_follows_its_entity_as_rows_move(sim):
    ids = sim.columns(Energy)[0].ids.tolist()
    kept = {entity: sim.get(entity, Energy) for entity in ids}
    for entity, energy in kept.items():
        energy.level = entity
    for entity in ids[::-3]:
        sim.despawn(entity)
        with pytest.raises(ecosim.NoSuchEntityError):
            kept.pop(entity).level  # noqa: B018
    for energy in kept.values():
        energy.level += 1
    columns = sim.columns(Energy)[0]
    assert (columns.level == columns.ids + 1).all()


def test_a_processor_given_straight_to_esper_is_refused():
    class Stray(esper.Processor):
        def process(self, dt):
            pass

    def stray(app):
        esper.add_processor(Stray())

    with pytest.raises(ecosim.InputError, match=r"Stray .* use app\.add_system"):
        ecosim.load("forage", mods=[stray])


def test_a_system_can_be_found_by_its_type():
    class Idle(ecosim.System):
        pass

    def idle(app):
        app.add_system(system)

    system = Idle()
    with ecosim.load("forage", mods=[idle]).esper():
        assert esper.get_processor(Idle) is system


def test_events_stay_within_their_simulation(sim):
    heard = []

    def hear(word):
        heard.append(word)

    other = running(lambda: esper.dispatch_event("call", "other"))
    with sim.esper():
        esper.set_handler("call", hear)
    other.run(1)
    with sim.esper():
        esper.dispatch_event("call", "own")
        esper.remove_handler("call", hear)
    assert heard == ["own"]


def test_the_callers_own_esper_world_is_left_alone(scratch):
    mine = esper.create_entity(Tag())
    running(lambda: esper.get_component(Body)).run(3)
    assert (esper.current_world, list(esper.get_entities()), esper.get_component(Body)) == ("scratch", [mine], [])


def test_nothing_is_mirrored_until_somebody_asks(sim):
    assert not sim.run(20).world.entities.on_birth


def test_esper_keeps_no_finished_simulation():
    worlds = esper.list_worlds()
    world = weakref.ref(running(lambda: esper.get_component(Body)).run(3).world)
    gc.collect()
    assert world() is None and esper.list_worlds() == worlds
