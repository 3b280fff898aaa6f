"""A bad event is refused before the run starts, with its file and key. Overrides find an event by name or number."""

import pytest

import ecosim
from ecosim.common.errors import EcosimWarning

DROUGHT = 'name = "dry"\ntick = 300\nset = { "food.count" = 10 }'


@pytest.fixture
def world(tmp_path):
    def write(event, base="forage", top=""):
        path = tmp_path / "mine.toml"
        path.write_text(f'extends = "{base}"\n{top}\n[[events]]\ntick = 1\ncaption = "Hello"\n[[events]]\n{event}\n')
        return path

    return write


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ('tik = 5\ncaption = "x"', ".tik: unknown key; did you mean 'tick'"),
        ('caption = "x"', ".tick: is missing"),
        ('tick = -1\ncaption = "x"', ".tick: found -1"),
        ('tick = 20_001\ncaption = "x"', ".tick: found 20,001, which is after the run's end"),
        ('generation = 5\ncaption = "x"', ".generation: this world does not count generations"),
        ('tick = 5\ngeneration = 5\ncaption = "x"', ".generation: the event has a tick too"),
        ("tick = 5", ": it does nothing"),
        (f'tick = 5\ncaption = "{"x" * 301}"', ".caption: has 301 characters"),
        ('tick = 5\nname = "a.b"\ncaption = "x"', '.name: "a.b" must start with a letter'),
        ('tick = 5\nset = { "food.cont" = 1 }', ".set.food.cont: unknown key; did you mean 'count'"),
        ('tick = 5\nover = 9\nset = { "food.cont" = 1 }', ".set.food.cont: unknown key; did you mean 'count'"),
        ("tick = 5\nset = { fod.count = 1 }", ".set.fod: unknown key or plugin; did you mean 'food'"),
        ('tick = 5\nset = { food.count = "few" }', '.set.food.count: found "few"'),
        ("tick = 5\nset = { food.count = 2.5 }\nover = 4", ".set.food.count: found 2.5"),
        ("tick = 5\nset = { food.count = 9999 }", ".set.food.count: found 9,999, but the arena has only"),
        ("tick = 5\nset = { spawn.organism = 1 }", ".set.spawn.organism: it cannot change during a run"),
        ("tick = 5\nset = { seed = 1 }", ".set.seed: it cannot change during a run"),
        ("tick = 5\nset = { size = [40, 40] }", ".set.size: the arena of a run that has begun can grow"),
        ("tick = 5\nset = { prefabs.organsim.energy.capacity = 1 }", "capacity: unknown prefab; did you mean"),
        ("tick = 5\nset = { food.rate = 1 }\nover = 4", ".set.food.rate: with over, it should have a number"),
        ('tick = 5\ncaption = "x"\nover = 4', ".over: only a change of settings can be gradual"),
        ('tick = 5\ncull = { prefab = "organsim", share = 1 }', ".cull.prefab: unknown species or prefab"),
        ('tick = 5\ncull = { prefab = "organism", share = 90 }', ".cull.share: found 90"),
        ('tick = 5\ncull = { prefab = "organism" }', ".cull: it should have either share or keep"),
        ('tick = 5\ncull = { prefab = "organism", keep = 1, rect = [40, 0, 20, 5] }', ".cull.rect: found [40"),
        ('tick = 5\nintroduce = { prefab = "organism", count = 1, genes = { sped = 1 } }', ".sped: unknown gene"),
        ('tick = 5\nintroduce = { prefab = "organism", count = 1, genes = { speed = 99 } }', ".genes.speed: "),
        ('tick = 5\nintroduce = { prefab = "organism", count = 6_000_000 }', ".introduce: makes 6,000,000"),
    ],
)
def test_a_bad_event_is_refused(world, event, message):
    with pytest.raises(ecosim.InputError, match=r"mine\.toml: events\[1\]") as refusal:
        ecosim.load(world(event), overrides={"events.0.tick": 2})
    assert message in str(refusal.value)


def test_an_event_is_checked_in_the_world_that_earlier_events_leave(world):
    later = "tick = 50\nset = { food.rate = 9 }\nover = 10\n[[events]]\ntick = 5\nset = { food.rate = 1 }"
    assert ecosim.load(world(later), seed=1).run(60).resolved()["food"]["rate"] == 9


def test_an_unknown_allele_is_refused(world):
    event = 'tick = 5\nintroduce = { prefab = "organism", count = 1, genes = { colour = "drak" } }'
    with pytest.raises(ecosim.InputError, match=r"events\[1\].introduce.genes.colour: .*did you mean 'dark'"):
        ecosim.load(world(event, top="prefabs.organism.genome.colour.alleles = { light = 1, dark = 0 }"))


def test_a_generational_world_refuses_a_cull(world):
    with pytest.raises(ecosim.InputError, match=r"events\[1\].cull: a plugin alone decides"):
        ecosim.load(world('generation = 1\ncull = { prefab = "dot", share = 0.5 }', "dots_inertia"))


def test_a_setting_with_no_effect_gets_a_warning(world):
    with pytest.warns(EcosimWarning, match=r"events\[1\].set.food.count: in this world, it may have no effect"):
        ecosim.load(world(DROUGHT), overrides={"food.rate": 5})


def test_a_shorter_run_only_warns_of_later_events(world, tmp_path):
    path = world(DROUGHT, top="ticks = 300")
    (child := tmp_path / "child.toml").write_text('extends = "mine.toml"\nticks = 100')
    for given, overrides in ((path, {"ticks": 100}), (child, {})):
        with pytest.warns(EcosimWarning, match=r"events\[1\].tick: the run ends after 100 ticks, before this event"):
            ecosim.load(given, overrides=overrides)
    with pytest.raises(ecosim.InputError, match=r"as overridden: events\[1\].tick: found 301"):
        ecosim.load(path, overrides={"events.dry.tick": 301})


@pytest.mark.parametrize("name", ["1", "dry"])
def test_an_override_finds_its_event(world, name):
    overrides = {f"events.{name}.tick": 3, f"events.{name}.set.food.count": 7, "events.0": False}
    simulation = ecosim.load(world(DROUGHT), overrides=overrides).run(5)
    assert simulation.summary()["interventions"] == [{"tick": 3, "what": "dry: food.count = 7", "event": True}]


def test_a_world_amends_replaces_or_drops_the_events_that_it_inherits(world, tmp_path):
    world(DROUGHT)
    for text, ticks in (
        ("", [1, 300]),
        ("[events.dry]\ntick = 9", [1, 9]),
        ('[[events]]\ntick = 4\ncaption = "x"', [4]),
        ("events = false", []),
    ):
        (child := tmp_path / "child.toml").write_text(f'extends = "mine.toml"\n{text}')
        assert [event.tick for event in ecosim.load(child).events] == ticks


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"events.dri.tick": 1}, "events.dri: unknown event; did you mean 'dry'"),
        ({"events.2.tick": 1}, "events.2: unknown event"),
        ({"events.tick": 1}, "in double brackets"),
        ({"events.dry": 1}, "events.dry: found 1"),
        ({"events.0.name": "dry"}, "events[0] is called 'dry' already"),
        ({"events": 5}, "events: found 5"),
        ({"events": [5]}, "events[0]: found 5"),
        ({"events": [{"tick": 1, "caption": "x"}] * 1001}, "the limit is 1,000"),
    ],
)
def test_a_bad_override_is_refused(world, overrides, message):
    with pytest.raises(ecosim.InputError) as refusal:
        ecosim.load(world(DROUGHT), overrides=overrides)
    assert message in str(refusal.value)
