"""The code that runs is the code that the user wrote, and its random numbers follow the seed."""

import importlib
import os
import random
import sys
import warnings
from contextlib import nullcontext

import esper
import numpy as np
import pytest

import ecosim
from ecosim import Energy
from ecosim.run.scene_source import SimulationScene

RUN = "forage", "--headless", "--json", "--seed", 1, "--ticks", 20
TAXING = """
import ecosim
from ecosim.kernels import kernel
{head}

@kernel
def take(level):
    for row in range(len(level)):
        level[row] -= COST

class Tax(ecosim.System):
    def process(self, dt):
        for energy in self.columns(ecosim.Energy):
            take(energy.level)

def plugin(app, cost: float = 1.0):
    {body}
    app.add_system(Tax())
"""
FROM_PARAMS = TAXING.format(head="from params import COST", body="pass")


def load(*mods, seed=1):
    return ecosim.load("forage", seed=seed, mods=mods)


def taken(simulation):
    """What mods took from each organism in the next tick."""
    plain = load().run(1).columns(Energy)[0].level
    return pytest.approx(np.mean(plain - simulation.run(1).columns(Energy)[0].level))


def test_an_edited_module_beside_a_mod_reaches_its_kernel(write):
    write("tax.py", FROM_PARAMS)
    for cost in (1, 5, 1):  # within one second, and with one length, which is all that a .pyc file notices
        write("params.py", f"COST = {cost}")
        assert taken(load("tax.py")) == cost


def test_each_setting_of_a_sweep_reaches_a_kernel_through_a_global(cli, write, no_processes):
    import pandas

    write("tax.py", TAXING.format(head="", body="global COST; COST = cost"))
    write("e.toml", 'world = "forage"\nticks = 5\nseeds = 1\n[vary]\n"tax.cost" = [1, 50]')
    assert cli("sweep", "e.toml", "--mod", "tax.py", "--out", "out").code == 0
    alone = [cli(*RUN[:-1], 5, "--mod", "tax.py", "--set", f"tax.cost={cost}").json["state_hash"] for cost in (1, 50)]
    assert pandas.read_parquet("out/runs.parquet")["state_hash"].tolist() == alone and len(set(alone)) == 2


def test_mods_in_two_folders_have_their_own_modules(write, folder):
    for name, cost in (("a/one.py", 1), ("b/two.py", 10)):
        (folder / name).parent.mkdir()
        write(name, FROM_PARAMS), write(f"{name[0]}/params.py", f"COST = {cost}")
    assert taken(load("a/one.py", "b/two.py")) == 11
    (folder / "b/params.py").unlink()
    with pytest.raises(ecosim.InputError, match=r"two\.py: line 4: ModuleNotFoundError"):
        load("a/one.py", "b/two.py")


def test_a_mod_imports_packages_and_its_neighbour(write, folder):
    (folder / "lib/deep").mkdir(parents=True)
    write("lib/__init__.py", "from .deep.numbers import TWO")
    write("lib/deep/numbers.py", "from .. import one\nTWO = 2 * one.ONE")
    write("lib/one.py", "ONE = 1")
    write(
        "fur.py",
        "import ecosim\n@ecosim.component\nclass Coat:\n depth: float = 3.0\ndef plugin(app): app.add_component(Coat)",
    )
    mod = """
    import lib.deep.numbers
    from fur import Coat
    def plugin(app):
        app.add_metric("depth", lambda world: lib.TWO * lib.deep.numbers.TWO * world.columns(Coat)[0].depth[0])
    """
    assert load(write("census.py", mod), "fur.py").sample()["depth"] == 12


def test_an_error_in_a_module_beside_a_mod_names_that_module(write):
    write("tax.py", FROM_PARAMS)
    for text, problem in (("\nCOST = 1 / 0", "ZeroDivisionError"), ("\nCOST = (", "SyntaxError")):
        write("params.py", text)
        with pytest.raises(ecosim.InputError, match=rf"tax\.py: params\.py, line 2: {problem}"):
            load("tax.py")


def test_a_script_shares_with_its_mods_a_module_that_it_has_imported(write, folder, monkeypatch):
    write("tax.py", FROM_PARAMS), write("params.py", "COST = 1")
    monkeypatch.syspath_prepend(folder)
    try:
        importlib.import_module("params").COST = 4
        assert taken(load("tax.py")) == 4
    finally:
        del sys.modules["params"]


@pytest.mark.parametrize("importing", ["import tally", ""])
def test_the_state_of_a_module_beside_a_mod_is_saved_and_is_each_simulations_own(write, importing):
    write("tally.py", "ticks = 0")
    mod = f"""
    import ecosim
    {importing}
    class Tax(ecosim.System):
        def process(self, dt):
            import tally
            tally.ticks += 1
            self.columns(ecosim.Energy)[0].level -= tally.ticks
    def plugin(app): app.add_system(Tax())
    """
    simulation, other = load(write("tax.py", mod)), load("tax.py")
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(5)
    assert other.run(8).state_hash() == ecosim.resume("run.ecosim", mods="tax.py").run(3).state_hash()
    assert ecosim.verify("run.ecosim", mods="tax.py") is None


def test_a_resumed_run_takes_an_edited_constant_and_keeps_what_the_mod_has_learnt(write):
    mod = """
    import ecosim, params
    OWN = {0}
    class Count(ecosim.System):
        def __init__(self):
            self.rate, self.ticks = {0}, 0
        def process(self, dt):
            self.ticks += 1
    def plugin(app):
        app.add_system(count := Count())
        app.add_report(lambda world: {{"seen": [OWN, params.COST, count.rate, count.ticks]}})
    """
    write("params.py", "COST = 1")
    with ecosim.record(simulation := load(write("count.py", mod.format(1))), "run.ecosim"):
        simulation.run(5)
    write("params.py", "COST = 50"), write("count.py", mod.format(50))
    warned = []
    assert ecosim.resume("run.ecosim", mods="count.py", warn=warned.append).summary()["seen"] == [50, 50, 50, 5]
    assert "has been edited" in warned[0]


def test_a_mod_that_replaces_a_plugin_says_so(cli, write, folder):
    refused = cli("new", "movement.py")
    assert refused.code == 2 and "my_movement.py" in refused.err and not (folder / "movement.py").exists()
    write("movement.py", "def plugin(app): pass")
    assert "movement.py takes the place of the plugin 'movement'" in cli(*RUN, "--mod", "movement.py").err
    checked = cli("check", "forage", "--mod", "movement.py").out
    assert "takes the place of the plugin 'movement'" in checked and "is fine" not in checked


@pytest.mark.parametrize(
    ("own", "text", "command"),
    [
        ("forage.toml", 'extends = "forage"\nticks = 3', ("check", "forage")),
        ("forage.toml", 'extends = "forage"\nticks = 3', ("check", "child.toml")),
        ("forage.toml", 'extends = "forage"\nticks = 3', ("sweep", "e.toml", "--out", "out")),
        ("seasons.py", "def plugin(app): pass", ("check", "predators", "--mod", "seasons")),
        ("pushing.toml", 'world = "drift"', ("sweep", "pushing", "--out", "out")),
    ],
)
def test_a_name_that_is_both_shipped_and_the_users_is_refused(cli, write, own, text, command):
    write(own, text), write("child.toml", 'extends = "forage"'), write("e.toml", 'world = "forage"')
    outcome = cli(*command)
    assert outcome.code == 2 and f"Write {own} for yours, or worlds/" in outcome.err


def test_each_of_two_worlds_of_one_name_can_be_run(cli, write):
    write("forage.toml", 'extends = "forage"\nticks = 3')
    assert cli("forage.toml", "--headless", "--json").json["ticks"] == 3
    assert ecosim.load("worlds/forage.toml").limit.ticks == 20_000


def test_a_row_is_not_rerun_with_other_code_or_data(cli, write, no_processes):
    reading = "import params; COST = params.SCALE * float(open('cost.txt').read())"
    write("tax.py", TAXING.format(head=reading, body="pass")), write("params.py", "SCALE = 1"), write("cost.txt", "1")
    write("e.toml", 'world = "forage"\nticks = 5\nseeds = 1')
    assert cli("sweep", "e.toml", "--mod", "tax.py", "--out", "out").code == 0
    rerun = "rerun", "out", 0, "--mod", "tax.py", "--headless"
    assert cli(*rerun).code == 0
    write("cost.txt", "2")
    outcome = cli(*rerun)
    assert outcome.code == 1 and "not the sweep's run 0" in outcome.err and "tax.py" in outcome.err
    write("params.py", "SCALE = 2")
    outcome = cli(*rerun)
    assert outcome.code == 2 and "tax.py: this mod, or a module that it imports, has been edited" in outcome.err


DRAWS = [
    "random.random()",
    "np.random.random()",
    "np.random.default_rng().random()",
    "np.random.RandomState().rand()",
    "random.Random().random()",
    "random.seed() or random.random()",
    "in_a_kernel()",
]
DRAWING = """
import random
import numpy as np
import ecosim
from ecosim.kernels import kernel

@kernel
def in_a_kernel():
    return np.random.random() + random.random()

drawn = {{}}

def draw(place):
    drawn.setdefault(place, []).append({draw})
    return 0

class Drawing(ecosim.System):
    def __init__(self): draw("constructor")
    def build(self): draw("build")
    def start(self): draw("start")
    def process(self, dt): self.despawn(self.columns(ecosim.Body)[0].ids[:1]), draw("process")

def plugin(app):
    app.add_system(Drawing())
    app.after_loading(lambda: draw("after loading"))
    app.after_prefabs(lambda: draw("after prefabs"))
    app.add_metric("metric", lambda world: draw("metric"))
    app.add_painter(lambda world, canvas: draw("painter"))
    app.on_death(lambda prefab, rows, cause: draw("listener"))
    app.add_report(lambda world: {{"drawn": draw("report") or drawn}})

draw("top")
"""


@pytest.mark.parametrize("draw", DRAWS)
def test_all_of_a_mods_random_numbers_follow_the_seed(write, draw):
    def drawn(seed):
        simulation = load("drawing.py", seed=seed).run(10)
        SimulationScene(simulation).draw_commands()
        return simulation.summary()["drawn"]

    write("drawing.py", DRAWING.format(draw=draw))
    random.seed(0), np.random.seed(0)
    first, again, other = drawn(1), drawn(1), drawn(2)
    assert first == again and len(first) == 11
    numbers = [number for each in (first, other) for place in each.values() for number in place]
    assert len(set(numbers)) == len(numbers)
    # The caller's own random numbers are as they would have been.
    assert (random.random(), np.random.random()) == (random.Random(0).random(), np.random.RandomState(0).rand())
    assert np.random.default_rng().random() != np.random.default_rng().random()


def test_a_library_that_draws_as_it_is_imported_shifts_nothing(write, folder, monkeypatch):
    (folder / "site").mkdir()
    write("site/noisy.py", "import random\nrandom.random()")
    monkeypatch.syspath_prepend(folder / "site")
    write("m.py", "import noisy, random\nX = random.random()\ndef plugin(app): app.add_metric('x', lambda _: X)")
    assert load("m.py").sample()["x"] == load("m.py").sample()["x"]


def test_a_fork_with_another_seed_keeps_what_a_mod_drew_as_it_loaded(write):
    write("m.py", "import random\nX = random.random()\ndef plugin(app): app.add_metric('x', lambda _: X)")
    with ecosim.record(simulation := load("m.py"), "run.ecosim"):
        simulation.run(3)
    assert ecosim.resume("run.ecosim", seed=2, mods="m.py").sample()["x"] == simulation.sample()["x"]


def test_a_kernel_that_draws_from_numpy_gives_one_run_on_any_number_of_threads():
    @ecosim.kernels.kernel
    def jitter(start, stop, level):
        for row in range(start, stop):
            level[row] += np.random.random()

    class Jitter(ecosim.System):
        def process(self, dt):
            [energy] = self.columns(Energy)
            self.world.parallel(jitter, len(energy.ids), energy.level, least=10)

    def noise(app):
        app.add_system(Jitter())

    hashes = {ecosim.load("forage", seed=1, mods=noise, threads=threads).run(3).state_hash() for threads in (1, 2, 2)}
    assert len(hashes) == 1


def test_a_kernel_that_is_given_a_generator_runs_on_one_thread():
    world, calls = ecosim.load("forage", threads=2).world, []
    world.parallel(lambda start, stop, generator: calls.append((start, stop)), 80, world.random, least=10)
    assert calls == [(0, 80)]


def test_what_a_system_draws_as_it_is_resumed_follows_the_seed():
    class Drawing(ecosim.System):
        def resumed(self):
            self.columns(Energy)[0].level *= random.random()

    def drawing(app):
        app.add_system(Drawing())

    runs = [ecosim.load("forage", seed=1, mods=drawing) for _ in range(2)]
    for run in runs:
        ecosim.change(run, {"food.count": 9})
    assert runs[0].state_hash() == runs[1].state_hash()


def test_state_on_the_world_or_in_a_reports_or_offers_closure_is_saved(write):
    mod = """
    import ecosim

    class Counting(ecosim.System):
        def process(self, dt):
            self.world.days += 1

    def plugin(app):
        app.world.days, born, calls = 0, [], [0]

        def clock(world, prefab):
            calls[0] += 1
            return calls[0] / 10

        app.add_system(Counting())
        app.offer("brain input", "clock", clock)
        app.on_birth(lambda prefab, rows: born.append(len(rows)))
        app.add_report(lambda world: {"counts": [world.days, sum(born)]})
    """
    simulation = ecosim.load("brains", seed=1, mods=write("counting.py", mod), overrides={"brains.inputs": ["clock"]})
    with ecosim.record(simulation.run(5), "run.ecosim"):
        simulation.run(5)
    resumed = ecosim.resume("run.ecosim", 5, mods="counting.py").run(5)
    assert resumed.state_hash() == simulation.state_hash()
    assert resumed.summary()["counts"] == simulation.summary()["counts"]


def test_what_a_mods_output_draws_follows_the_seed(cli, write, folder):
    mod = """
    import contextlib, random
    @contextlib.contextmanager
    def output(world, folder):
        first = random.random()
        yield
        (folder / "drawn.txt").write_text(f"{first} {random.random()}")
    def plugin(app): app.add_output(output)
    """
    for out in "ab":
        assert cli(*RUN, "--mod", write("m.py", mod), "--out", out).code == 0
    assert (folder / "a/drawn.txt").read_text() == (folder / "b/drawn.txt").read_text()


@pytest.mark.parametrize("change", ["pass", "params.NAMES['a'].add(3)", "params.CONFIG.rate += 1"])
def test_a_constant_that_cannot_be_saved_is_no_obstacle_until_it_changes(write, change):
    write(
        "params.py",
        "class Config: pass\nCONFIG = Config(); CONFIG.rate = 1\nNAMES = {'z': [0], 'a': {1, 2}}\nA = B = [0]",
    )
    mod = f"""
    import ecosim, params
    class Count(ecosim.System):
        def process(self, dt): params.A[0] += 1; {change}
    def plugin(app):
        app.add_system(Count())
        app.add_metric("count", lambda world: params.B[0])
    """
    refusal = pytest.raises(ecosim.InputError, match="cannot be recorded: m module params")
    with nullcontext() if change == "pass" else refusal:
        with ecosim.record(simulation := load(write("m.py", mod)), "run.ecosim"):
            simulation.run(3)
        assert ecosim.resume("run.ecosim", mods="m.py").run(2).sample()["count"] == 5


def test_numbas_own_cache_does_not_keep_an_old_constant_in_a_mod(write):
    write("tax.py", "import numba" + FROM_PARAMS.replace("@kernel", "@numba.njit(cache=True)"))
    for cost in (1, 5):
        write("params.py", f"COST = {cost}")
        assert taken(load("tax.py")) == cost


@pytest.mark.parametrize("draw", [DRAWS[0], DRAWS[1], DRAWS[-1]])
def test_a_system_that_draws_must_be_reseeded(write, draw):
    mod = DRAWING.format(draw=draw).replace("Drawing())", "Drawing(), reseed=False)")
    mod = mod.replace("def build", "def unused").replace("def start", "def unused")
    with pytest.raises(ecosim.RunError, match="cannot be added with reseed=False"):
        load(write("drawing.py", mod)).run(1)


@pytest.mark.parametrize(
    "definition",
    [
        "@numba.njit('f8(f8)', cache=True)\ndef cost(x): return x * COST",
        "@numba.vectorize(['f8(f8)'], cache=True)\ndef cost(x): return x * COST",
        "def cost(x): return numba.njit(cache=True)(lambda x: x * COST)(x)",
    ],
)
def test_no_other_use_of_numbas_cache_keeps_an_old_constant(write, definition):
    report = "def plugin(app): app.add_report(lambda world: {'cost': cost(1.0)})"
    write("costly.py", f"import numba\nfrom params import COST\n{definition}\n{report}")
    for cost in (1, 50):
        write("params.py", f"COST = {cost}")
        assert load("costly.py").summary()["cost"] == cost


def test_an_edit_of_a_module_that_python_holds_is_a_warning_until_it_is_reloaded(write, folder, monkeypatch):
    (folder / "common").mkdir()
    monkeypatch.syspath_prepend(folder / "common")
    write("common/shared_costs.py", "COST = 1")
    write("costly.py", "from shared_costs import COST\ndef plugin(app): app.add_report(lambda world: {'cost': COST})")
    load("costly.py")
    os.utime(write("common/shared_costs.py", "COST = 50"), (1e9, 1e9))
    with pytest.warns(ecosim.EcosimWarning, match=r"shared_costs\.py has been edited"):
        load("costly.py")
    importlib.reload(sys.modules["shared_costs"])
    with warnings.catch_warnings(action="error", category=ecosim.EcosimWarning):
        assert load("costly.py").summary()["cost"] == 50
    del sys.modules["shared_costs"]


def test_espers_handlers_are_called_in_the_order_in_which_they_were_set():
    heard = []
    handlers = [lambda number=number: heard.append(number) for number in range(30)]
    random.Random(1).shuffle(handlers)
    with load().esper():
        for handler in handlers:
            esper.set_handler("frost", handler)
        esper.remove_handler("frost", handlers.pop())
        esper.dispatch_event("frost")
        for handler in handlers:
            esper.remove_handler("frost", handler)
    assert heard == [handler.__defaults__[0] for handler in handlers]


@pytest.mark.parametrize(
    ("head", "draw"), [("import pandas", "pandas.Series(range(999)).sample(1).item()"), ("import dice", "dice.roll()")]
)
def test_a_mod_that_draws_only_through_another_module_follows_the_seed(write, head, draw):
    write("dice.py", "from random import random as roll")
    mod = f"""
    import ecosim
    {head}
    class Luck(ecosim.System):
        def process(self, dt): self.columns(ecosim.Energy)[0].level += {draw}
    def plugin(app): app.add_system(Luck())
    """
    assert load(write("luck.py", mod)).run(3).state_hash() == load("luck.py").run(3).state_hash()
