"""A change of settings that is made in place gives the same run as loading the world again."""

import random
from contextlib import contextmanager
from pathlib import Path

import pytest

import ecosim
from ecosim.app.plugin_record import NeedsReloadError
from ecosim.live import control_run
from ecosim.live.sliders import LiveSettingFinder
from ecosim.protocols.controls import SetValue
from ecosim.replay import snapshot
from ecosim.replay.serialisation import pack
from ecosim.run.scene_source import SimulationScene

pytestmark = pytest.mark.filterwarnings("ignore::ecosim.EcosimWarning")


@contextmanager
def reloading():
    def refuse(*_):
        raise NeedsReloadError

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ecosim.replay.settings_change._change_in_place", refuse)
        yield


def full_state(simulation):
    """Its state, what plugins remember, and whatever it shows."""
    state, scene = snapshot.take(simulation), SimulationScene(simulation)
    # An account that is still empty is listed once compiled code has looked up its name.
    state["ledger"] = {prefab: sorted(accounts.items()) for prefab, accounts in state["ledger"].items()}
    return {
        **{name: pack(part) for name, part in state.items()},
        "summary": repr(simulation.summary() | {"seconds": 0}),
        "metrics": repr(simulation.sample()),
        "resolved": simulation.resolved(),
        "warnings": simulation.warnings(),
        "scene_info": scene.scene_info,
        "draw_commands": repr(scene.draw_commands()),
        "live_settings": set(LiveSettingFinder().find(simulation)),
        "values_at_load": simulation.app.values_at_load,
    }


def refusal_of(simulation, settings):
    try:
        ecosim.change(simulation, settings)
    except ecosim.InputError as error:
        return str(error)
    return None


def change_both_ways(in_place, reloaded, settings):
    """Change one run as usual and the other by a reload, and compare them. Return whether the first kept its world."""
    world, refusal = in_place.world, refusal_of(in_place, settings)
    with reloading():
        assert refusal_of(reloaded, settings) == refusal
    assert full_state(in_place) == full_state(reloaded), settings
    assert full_state(in_place.run(7)) == full_state(reloaded.run(7)), settings
    return in_place.world is world and not refusal


def two_runs(world, mods=(), **options):
    return [ecosim.load(world, seed=3, mods=mods, **options).run(12) for _ in range(2)]


def random_value(setting, rng):
    if setting.choices or isinstance(setting.value, bool):
        return rng.choice(setting.choices or (False, True))
    return (rng.randint if isinstance(setting.value, int) else rng.uniform)(setting.low, setting.high)


@pytest.mark.parametrize(
    ("world", "mods"),
    [
        ("forage", ()),
        ("forage", ("seasons", "ageing", "disease")),
        *((world, ()) for world in ("predators", "split", "brains", "price", "wolf_sheep", "boids")),
    ],
)
def test_every_slider_gives_what_a_reload_gives(world, mods):
    rng, (in_place, reloaded) = random.Random(f"{world} {mods}"), two_runs(world, mods)
    live_settings = [
        setting
        for setting in LiveSettingFinder().find(in_place)
        if setting.key.split(".")[0] in ((*mods, "food") if mods else in_place.app.plugins)
    ]
    chosen = rng.sample(live_settings, min(len(live_settings), 20 if world == "forage" else 8))
    kept_world = [change_both_ways(in_place, reloaded, {setting.key: random_value(setting, rng)}) for setting in chosen]
    assert sum(kept_world) >= 0.7 * len(chosen), [
        (setting.key, kept) for setting, kept in zip(chosen, kept_world, strict=True)
    ]


HEAD = """
import random
import esper
import numpy as np
import ecosim

class Drain(ecosim.System):
    def __init__(self, cold):
        self.cold, self.ticks = cold, 0

    def amount(self):
        return self.cold

    def process(self, dt):
        self.ticks += 1
        for energy in self.columns(ecosim.Energy):
            energy.level -= self.amount() * dt
"""
# Each has the body of plugin(app, cold), and whether a change of `cold` needs no reload.
MODS = {
    "an attribute": ("app.add_system(Drain(cold))", True),
    "a derived array": ("app.add_system(Drain(np.full(1, cold / 2)))", True),
    "closures": (
        "app.add_system(drain := Drain(1))\n"
        "app.add_metric('chill', lambda world: cold * drain.ticks)\n"
        "app.add_painter(lambda world, canvas: canvas.caption(str(cold)))",
        True,
    ),
    "a listener that counts": (
        "seen = [0]\n"
        "app.on_birth(lambda prefab, rows: seen.__setitem__(0, seen[0] + cold))\n"
        "app.add_metric('seen', lambda world: seen[0])",
        True,
    ),
    "random numbers at load": ("app.add_system(Drain(cold * random.random() * app.world.random.random()))", True),
    "the tick at load": ("app.add_system(Drain(cold + app.world.tick))", True),
    "a later step": ("app.after_prefabs(lambda: app.add_system(Drain(cold)))", True),
    "another plugin's setting": (
        "app.require('metabolism')\napp.add_system(Drain(cold * app.settings['metabolism']['upkeep']))",
        True,
    ),
    "a plugin that has not loaded": ("app.add_system(Drain(cold + ('metabolism' in app.settings)))", False),
    "a system only sometimes": ("cold > 2 and app.add_system(Drain(cold))", False),
    "a gene": ("app.add_gene('fur', min=0, max=cold)", False),
    "a variable of the module": ("global COLD\nCOLD = cold\napp.add_metric('cold', lambda world: COLD)", False),
    "an attribute of a class": (
        "Drain.amount, Drain.most = lambda _: Drain.most, cold\napp.add_system(Drain(0))",
        False,
    ),
    "an attribute of the world": ("app.world.cold = cold\napp.add_metric('cold', lambda world: world.cold)", False),
    "a layer": ("app.add_layer('snow')\napp.world.layers['snow'][3] += cold", False),
    "the limit of entities": ("app.world.max_entities = int(1000 * cold)", False),
    "an attribute only sometimes": ("app.add_system(drain := Drain(1))\nif cold < 2:\n    drain.spare = 1", True),
    "a search for a layer": (
        "app.add_layer('snow')\napp.add_system(Drain(cold + ('snow' in app.world.layers)))",
        False,
    ),
    "a system within a try": ("try:\n    cold > 2 and app.add_system(Drain(cold))\nexcept Exception:\n    pass", False),
    "a refusal": ("assert cold < 2\napp.add_system(Drain(cold))", False),
}


def mod_with(write, body, head=""):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return write("chill.py", f"{HEAD}{head}\ndef plugin(app, cold=1.0):\n{lines}")


@pytest.mark.parametrize(("body", "is_in_place"), MODS.values(), ids=MODS)
def test_whatever_a_mod_does_with_a_setting(write, body, is_in_place):
    in_place, reloaded = two_runs("forage", [mod_with(write, body)])
    assert change_both_ways(in_place, reloaded, {"chill.cold": 3.0}) == is_in_place
    change_both_ways(in_place, reloaded, {"metabolism.upkeep": 2.0})
    change_both_ways(in_place, reloaded, {"chill.cold": 1.5, "food.count": 9})


def test_a_mod_that_holds_another_plugins_system_gets_the_new_one(write):
    head = """
class Spy(ecosim.System):
    def start(self):
        from chill import Drain
        self.drain = esper.get_processor(Drain)

    def process(self, dt):
        self.seen = self.drain.cold
"""
    spy = write("spy.py", f"import esper, ecosim\n{head}\ndef plugin(app):\n    app.add_system(Spy())")
    in_place, reloaded = two_runs("forage", [mod_with(write, "app.add_system(Drain(cold))"), spy])
    assert change_both_ways(in_place, reloaded, {"chill.cold": 3.0})


def test_a_refusal_from_retuned_takes_back_what_it_has_done(write):
    head = """
class Fussy(Drain):
    def retuned(self, changed):
        self.ticks = -1
        self.despawn(self.columns(ecosim.Energy)[0].ids[:5])
        self.world.ledger["organism"]["fuss"] += 1

class Refusing(Drain):
    def retuned(self, changed):
        if self.cold > 2:
            raise ecosim.SettingError("chill.cold", "too cold")
"""
    in_place, reloaded = two_runs(
        "forage", [mod_with(write, "app.add_system(Fussy(0))\napp.add_system(Refusing(cold))", head)]
    )
    before = full_state(in_place)
    with pytest.raises(ecosim.InputError, match="too cold"):
        ecosim.change(in_place, {"chill.cold": 3.0})
    assert full_state(in_place) == before
    assert change_both_ways(in_place, reloaded, {"chill.cold": 2.0})


@pytest.mark.parametrize(
    ("key", "moves"),
    [
        ("food.count", (5, 60, 30)),
        ("chill.cold", (9.0, 1.0)),
        ("feeding.reach", (0.2, 0.3, 5.0)),
        ("metabolism.upkeep", (2.0, 3.0)),
    ],
)
def test_dragging_a_slider_is_one_move_and_its_replay_verifies_either_way(write, key, moves):
    mod = mod_with(
        write, "app.add_system(Drain([cold]))", "Drain.amount = lambda self: self.cold.append(0) or self.cold[0]"
    )
    dragged, direct = two_runs("forage", [mod])
    with control_run(dragged, record=(path := Path("run.ecosim"))) as controller:
        for value in moves:
            controller.submit(SetValue(key, value))
            controller.apply_commands()
        controller.advance(9, 60)
    (made,) = dragged.interventions
    with reloading():
        ecosim.change(direct, made.settings)
    assert made.settings == {key: 0.3 if key == "feeding.reach" else moves[-1]}
    assert dragged.state_hash() == direct.run(9).state_hash()
    assert ecosim.verify(path, mods=[mod]) is None
    with reloading():
        assert ecosim.verify(path, mods=[mod]) is None
    assert ecosim.resume(path, 15, mods=[mod]).run(6).state_hash() == dragged.state_hash()


ASKING = """
import ecosim

@ecosim.system
def drought(life: ecosim.Life, ctx: ecosim.Context, wet: bool, count: int):
    if ctx.tick % 10 == 0:
        ctx.change("food.count", count)
        ctx.change("drought.wet", not wet)
        ctx.change("metabolism.upkeep", 1 + ctx.tick / 100)

def plugin(app, wet: bool = True, count: int = 10):
    app.add_system(drought.bind(wet=wet, count=count))
"""


def test_a_system_function_can_ask_for_a_change(cli, write):
    mod = write("drought.py", ASKING)
    run = ("forage", "--mod", mod, "--seed", 1, "--headless", "--ticks", 35, "--json")
    compiled = cli(*run, "--record", "run.ecosim", "--out", "quick")
    assert "numba" not in compiled.err
    made = [(each["tick"], each["what"]) for each in compiled.json["interventions"]]
    assert made[:3] == [(10, "food.count = 10"), (10, "drought.wet = false"), (10, "metabolism.upkeep = 1.1")]
    assert len(made) == 7
    assert cli(*run, "--no-compile").json["state_hash"] == compiled.json["state_hash"]
    assert cli("replay", "run.ecosim", "--verify", "--mod", mod, "--json").json["verified"]
    refused = cli(*run, "--set", "drought.count=-1")
    assert "drought.py failed at tick 10, in drought: ecosim.change was refused: food.count" in refused.err


def test_outputs_follow_a_change_that_is_made_in_place(cli, write, folder):
    run = ("forage", "--mod", write("drought.py", ASKING), "--seed", 1, "--headless", "--ticks", 205, "--out")
    assert cli(*run, "quick").code == 0
    with reloading():
        assert cli(*run, "slow").code == 0
    for name in ("pedigree.parquet", "metrics.csv", "interventions.csv", "world.toml"):
        assert (folder / "quick" / name).read_bytes() == (folder / "slow" / name).read_bytes()
