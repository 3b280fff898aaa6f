"""A bad value is stopped where it is written, and users' code cannot change what it is only given to read."""

import enum
import json

import esper
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim import Body, Energy, Genome
from ecosim.kernels.bounds import first_out_of_bounds


class Mood(enum.IntEnum):
    CALM = 0
    CROSS = 1


@ecosim.component
class Coat:
    depth: float = ecosim.field(0.5, "How thick it is", min=0, max=1)
    moults: int = 0
    mood: Mood = Mood.CALM
    nearest: float = np.inf
    wet: bool = False
    soaked: float = ecosim.field(np.nan, "NaN if it has never been", min=0, max=1)
    since: float = ecosim.field(-1.0, "-1 for never", min=0)


def load(act, hook="process"):
    """With a mod whose system does `act(system)` from tick 3 on, or in another hook."""

    def method(self, *_):
        if hook != "process" or self.world.tick >= 3:
            act(self)

    def careless(app):
        app.add_component(Coat)
        app.add_layer("scent", 0.0)
        app.add_layer("visits", 0)
        app.add_system(type("Slip", (ecosim.System,), {hook: method})(), "decide")

    return ecosim.load("forage", seed=1, mods=careless)


def writing(component, field, value):
    def act(system):
        getattr(system.columns(component)[0], field)[7] = value

    return act


def test_dividing_by_a_speed_of_zero_ends_the_run_and_names_all_that_it_can(cli, write):
    mod = """
    import numpy as np
    import ecosim

    class Drag(ecosim.System):
        def process(self, dt):
            for body, energy in self.columns(ecosim.Body, ecosim.Energy):
                body.velocity[4] *= self.world.tick < 7
                with np.errstate(invalid="ignore"):
                    energy.level -= body.velocity[:, 0] / np.hypot(*body.velocity.T)

    def plugin(app):
        app.add_system(Drag())
    """
    options = "--set", "food.count=0", "--set", "spawn.organism=5", "--seed", 1, "--headless", "--json"
    outcome = cli("forage", "--mod", write("drag.py", mod), *options)
    assert (outcome.code, outcome.out) == (1, "")
    assert "drag.py failed at tick 7, in Drag: energy.level of entity 5 (organism) is nan" in outcome.err


@pytest.mark.parametrize(
    ("act", "problem"),
    [
        (writing(Body, "radius", -1), r"body\.radius of entity 8 \(organism\) is -1.0, but it should be at least 0\."),
        (writing(Body, "mass", 0), r"body\.mass of entity 8 .* at least 1e-09"),
        (writing(Body, "position", (3, np.nan)), r"body\.position of entity 8 .* not a number"),
        (writing(Body, "position", (3, 1e9)), r"body\.position of entity 8 .* at most 40000"),
        (writing(Energy, "level", np.inf), r"energy\.level of entity 8 .* finite"),
        (writing(Genome, "size", 9), r"genome\.size of entity 8 .* at most 5"),
        (writing(Genome, "size", 0), r"genome\.size of entity 8 .* at least 1"),
        (writing(Coat, "depth", 1.5), r"coat\.depth of entity 8 .* at most 1"),
        (writing(Coat, "mood", 2), r"coat\.mood of entity 8 .* one of CALM = 0, CROSS = 1"),
        (writing(Coat, "nearest", np.nan), r"coat\.nearest of entity 8 .* not a number"),
        (writing(Coat, "soaked", 2), r"coat\.soaked of entity 8 .* is 2.0, but it should be at most 1\.$"),
        (writing(Coat, "since", -0.5), r"coat\.since of entity 8 .* at least 0\.$"),
        (lambda system: setattr(system.world.get(8, Coat), "wet", np.nan), r"coat\.wet: found nan"),
        (lambda system: system.world.layers.__setitem__("visits", 0.5), r"the layer 'visits': found 0\.5"),
        (lambda system: setattr(system.world, "tick", 0), r"assigned to world\.tick"),
        (lambda system: setattr(system.world, "tick", 4), r"assigned to world\.tick"),
        (writing(ecosim.Mating, "partner", -1), r"mating\.partner of entity 8 .* at least 0"),
        (writing(ecosim.Food, "energy", np.nan), r"food\.energy of entity \d+ \(food\) is nan"),
        (lambda system: setattr(system.columns(Coat)[0], "moults", 0.5), r"coat\.moults: found 0\.5"),
        (lambda system: setattr(system.columns(Coat)[0], "moults", np.nan), r"coat\.moults: found nan"),
        (lambda system: setattr(system.world.get(8, Body), "mass", np.nan), r"body\.mass of entity 8"),
        (lambda _: setattr(esper.get_component(Energy)[7][1], "level", np.nan), r"energy\.level of entity 8"),
        (lambda system: system.spawn("organism", genes={"speed": 99}), r"genome\.speed of entity \d+ .* at most 8"),
        (lambda system: system.spawn("organism", at=(np.nan, 1)), r"body\.position of entity \d+"),
        (lambda system: system.spawn("organism", fields={"life.generation": 0.5}), r"life\.generation: found 0\.5"),
        (lambda system: system.spawn("organism", -2), "cannot spawn -2"),
        (lambda it: it.hatch(it.columns(Body)[0], [0], fields={"energy.level": np.nan}), r"energy\.level of entity"),
        (lambda system: system.world.move(system.columns(Body)[0], (np.nan, 0)), "the step of entity 1 is"),
        (lambda system: system.world.layers["scent"][2].fill(np.nan), r"the layer 'scent' became nan at \[2, 0\]"),
        (lambda system: system.world.ledger["organism"].update(sun=np.nan), "the ledger's 'sun' for organism is nan"),
        (lambda system: setattr(system.world, "dt", 0.5), r"world\.dt.*ecosim\.change"),
    ],
)
def test_a_bad_value_names_the_mod_and_the_tick(act, problem):
    with pytest.raises(ecosim.RunError, match=f"the mod 'careless' failed at tick 3, in Slip: .*{problem}"):
        load(act).run(5)


def test_a_view_that_was_kept_from_the_start_is_checked_too():
    class Keeping(ecosim.System):
        def start(self):
            [self.energy] = self.columns(Energy)

        def process(self, dt):
            self.energy.level[0] = np.nan

    def keeper(app):
        app.add_system(Keeping())

    with pytest.raises(ecosim.RunError, match=r"'keeper' failed at tick 1, in Keeping: energy\.level"):
        ecosim.load("forage", mods=keeper).run(1)


def test_a_listener_is_not_blamed_for_the_bad_value_that_it_trips_over():
    class Cloning(ecosim.System):
        def process(self, dt):
            self.spawn("organism", genes={"size": np.nan})

    def cloning(app):
        app.add_system(Cloning())

    def census(app):
        app.on_birth(lambda prefab, rows: int(app.world.columns(Genome)[0].size[rows[0]]))

    with pytest.raises(ecosim.RunError, match=r"'cloning' failed at tick 1, in Cloning: .* of entity 121 "):
        ecosim.load("forage", seed=1, mods=[cloning, census]).run(1)


@pytest.mark.parametrize("while_loading", [False, True])
def test_a_large_layer_is_not_blamed_on_another_mod(while_loading):
    class Spoiling(ecosim.System):
        def process(self, dt):
            self.world.layers["scent"][0, 0] = np.nan

    def innocent(app):
        app.add_system(ecosim.System(), "sense")

    def spoiling(app):
        app.add_layer("scent", np.nan if while_loading else 0.0)
        app.add_system(Spoiling())

    with pytest.raises(ecosim.EcosimError, match=r"^the mod 'spoiling'.*the layer 'scent' became nan"):
        ecosim.load("forage", seed=1, mods=[innocent, spoiling], overrides={"size": [100, 100]}).run(9)


@pytest.mark.parametrize("default", [0.5, np.nan])
def test_the_default_of_a_whole_number_is_whole(default):
    with pytest.raises(TypeError, match=r"Clutch\.eggs holds whole numbers"):
        ecosim.component(type("Clutch", (), {"__annotations__": {"eggs": int}, "eggs": default}))


def test_a_brain_output_is_blamed_for_what_it_spawns():
    def budding(app):
        app.offer("brain output", "bud", lambda world, prefab, values: world.spawn(prefab, at=(np.nan, 1)))

    with pytest.raises(ecosim.RunError, match=r"'budding' failed at tick 1, in brain output 'bud': body\.position"):
        ecosim.load("brains", seed=1, mods=budding, overrides={"brains.outputs": ["bud"]}).run(1)


def test_a_bad_value_before_the_first_tick_is_bad_input():
    with pytest.raises(ecosim.InputError, match=r"'careless' failed at tick 0, in Slip: body\.radius of entity 8"):
        load(writing(Body, "radius", -1), "start")


def test_what_is_declared_or_put_right_in_time_is_allowed():
    def act(system):
        [(coat, energy, body)] = system.columns(Coat, Energy, Body)
        energy.level[0], coat.nearest[0], coat.since[0], body.position[1] = -5, np.inf, -1, (-0.5, 51)
        coat.moults = np.floor(coat.depth * 4)
        coat.depth += 2
        coat.depth = coat.depth.clip(0, 1)
        coat.depth[2] = 7
        system.despawn(coat.ids[2])

    assert load(act).run(5).summary()["deaths"]["organism"] == {"removed": 3, "starved": 3}


@pytest.mark.parametrize("by_column", [False, True])
def test_a_script_is_told_of_its_bad_value_and_can_correct_it(by_column):
    simulation = ecosim.load("forage", seed=1).run(2)
    energy = simulation.columns(Energy)[0] if by_column else simulation.get(1, Energy)
    energy.level = np.nan
    with pytest.raises(ecosim.InputError, match=r"cannot go on from tick 2: energy\.level of entity 1 "):
        simulation.run(1)
    with pytest.raises(ecosim.InputError, match=r"energy\.level of entity 1 "):
        ecosim.change(simulation, {"food.count": 9})
    energy.level = 50
    assert simulation.run(1).tick == 3


@pytest.mark.parametrize(
    "meddle",
    [
        lambda world, rows: world.columns(Energy)[0].level.fill(1),
        lambda world, rows: setattr(world.get(1, Energy), "level", 1.0),
        lambda world, rows: world.spawn("organism"),
        lambda world, rows: esper.delete_entity(int(world.columns(Body)[0].ids[0])),
        lambda world, rows: world.ledger["organism"].update(sun=np.nan),
        lambda world, rows: world.genes("organism").clear(),
    ],
)
def test_a_listener_cannot_change_the_world(meddle):
    def listening(app):
        app.on_birth(lambda prefab, rows: app.world.tick and meddle(app.world, rows))

    simulation = ecosim.load("forage", seed=1, mods=listening)
    with pytest.raises(ecosim.RunError, match=r"'listening' failed at tick \d+, in listener"):
        simulation.run(300)


@pytest.mark.parametrize(
    "meddle",
    [
        lambda world: esper.delete_entity(1),
        lambda world: esper.delete_entity(1, immediate=True),
        lambda world: setattr(world, "dt", 1.0),
        lambda world: setattr(world, "size", (9.0, 9.0)),
    ],
)
def test_a_metric_cannot_change_the_world(meddle):
    def measuring(app):
        app.add_metric("meddling", lambda world: meddle(world) or 0)

    simulation = ecosim.load("forage", seed=1, mods=measuring)
    with pytest.raises(ecosim.RunError, match="'measuring' failed at tick 0, in metric 'meddling'"):
        simulation.run(1)


@pytest.mark.parametrize("steps", ["levels(world).sort(); yield", "yield; levels(world).sort()"])
def test_an_output_cannot_change_the_world(cli, write, steps):
    mod = f"""
    import contextlib
    import ecosim
    def levels(world): return world.columns(ecosim.Energy)[0].level
    @contextlib.contextmanager
    def output(world, folder): {steps}
    def plugin(app): app.add_output(output)
    """
    outcome = cli("forage", "--mod", write("ranking.py", mod), "--headless", "--ticks", 2, "--out", "out")
    assert outcome.code == 1 and "ranking.py failed in its output" in outcome.err and "read-only" in outcome.err


def test_a_listener_that_changes_its_rows_misleads_no_other():
    heard = []

    def listening(app):
        app.on_birth(lambda prefab, rows: rows.fill(0))
        app.on_birth(lambda prefab, rows: heard.append(rows.tolist()))

    ecosim.load("forage", mods=listening)
    assert heard == [list(range(80))]


def test_json_is_valid_whatever_a_mod_reports(cli, write):
    mod = """
    import numpy as np
    def plugin(app):
        deep = {1: [np.array([0.5, np.nan]), np.True_]}
        fields = {"none": np.nan, "far": -np.inf, "count": np.int64(3), "deep": deep}
        app.add_report(lambda world: fields)
    """
    run = "forage", "--mod", write("m.py", mod), "--headless", "--json", "--ticks", 2
    texts = cli(*run, "--out", "out", "--record", "run.ecosim").out, cli("replay", "run.ecosim", "--json").out
    for text in texts:
        summary = json.loads(text, parse_constant=pytest.fail)
        assert [summary[name] for name in ("none", "far", "count", "deep")] == [
            None,
            None,
            3,
            {"1": [[0.5, None], True]},
        ]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [({"population": 3}, "has a field 'population' already"), ({"seen": {1}}, "'seen' holds a set"), (3, "it gave 3")],
)
def test_a_report_that_does_not_fit_names_its_mod(fields, problem):
    def census(app):
        app.add_report(lambda world: fields)

    with pytest.raises(ecosim.RunError, match=f"'census' failed at tick 0, in report: .*{problem}"):
        ecosim.load("forage", mods=census).summary()


def test_a_metric_cannot_take_the_place_of_a_built_in_one():
    def census(app):
        app.add_metric("organism.population", lambda world: 0)

    with pytest.raises(ecosim.InputError, match=r"'census': there is a metric called 'organism\.population'"):
        ecosim.load("forage", mods=census)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.floats(), min_size=40, max_size=40), st.integers(0, 10), st.floats(-1e300, 0), st.floats(0, 1e300))
def test_the_kernel_finds_what_numpy_finds(values, count, low, high):
    cells = np.array(values)
    columns = cells[:10][:count], cells[10:30][: 2 * count], cells[30:].view(np.int64)[:count]
    expected = next((index for index, each in enumerate(columns) if not ((each >= low) & (each <= high)).all()), -1)
    layout, bounds = (
        np.array([[0, 8], [80, 16], [240, 8]]),
        np.array([[n == 2, low, high, low, high] for n in range(3)]),
    )
    assert first_out_of_bounds(cells.view(np.uint8), layout, count, bounds, np.ones(3, bool)) == expected
