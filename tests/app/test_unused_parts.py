"""What does nothing says so, and a mod has a way to change a setting."""

import warnings

import pytest

import ecosim
from ecosim.files import shipped
from ecosim.live import control_run
from ecosim.run.limits import Limit

MOD = """
import esper
import ecosim

@ecosim.component
class Coat:
    depth: float = 0.0

class Frost(ecosim.System):
    def process(self, dt):
        {process}

def plugin(app, strength: float = 1.0):
    {plugin}
    app.add_system(Frost())
"""
GENE = "app.add_gene('fur', min=0, max=1)"
COAT = f"{GENE}; app.add_component(Coat, depth={{'gene': 'fur'}})"


@pytest.fixture
def run_and_check(cli, write):
    """What a run and `check` make of a mod."""

    def run_and_check(process="pass", plugin="pass", world="forage"):
        mod = "--mod", write("frost.py", MOD.format(process=process, plugin=plugin))
        return cli(world, *mod, "--headless", "--ticks", 5), cli("check", world, *mod)

    return run_and_check


@pytest.mark.parametrize("query", ["self.columns(Coat, ecosim.Energy)", "esper.get_component(Coat)"])
def test_a_mods_own_component_that_no_prefab_has_is_an_error(run_and_check, query):
    for outcome in run_and_check(query):
        assert outcome.code == 1 and "frost.py" in outcome.err and "app.add_component(Coat)" in outcome.err


@pytest.mark.parametrize(
    ("mod", "warning"),
    [
        (["self.columns(ecosim.Danger)"], "frost.py asks for the component Danger, which no prefab has"),
        (["esper.get_components(ecosim.Food, ecosim.Energy)"], "Food and Energy, which no prefab has together"),
        (["pass", GENE], "the gene 'fur' of organism has had no effect"),
        (["pass", COAT], "the gene 'fur' of organism has had no effect"),
        (["pass", GENE + "; app.add_metric('m', lambda w: w.columns(ecosim.Genome)[0].fur.sum())"], "gene 'fur'"),
        (["pass", GENE + "; app.add_metric('m', lambda w: w.get(1, ecosim.Genome).fur)"], "gene 'fur'"),
        (["pass", "app.add_colouring('coat', Coat, 'depth')"], "the colouring 'coat' is never shown"),
        (["pass", "app.add_inspector(print, Coat)"], "an inspector or highlight of frost.py is never shown"),
        (["self.world.ledger['organisms']['frost'] -= 1"], "no prefab has that name; did you mean 'organism'?"),
        (["pass", "app.add_component(Coat, to=ecosim.Danger)"], "frost.py adds the component 'coat' to no prefab"),
    ],
)
def test_what_does_nothing_is_a_warning_in_a_run_and_in_check(run_and_check, mod, warning):
    run, check = run_and_check(*mod)
    assert (run.code, check.code, run.err.count(warning)) == (0, 0, 1)
    assert warning in check.out and "is fine" not in check.out


@pytest.mark.parametrize(
    "mod",
    [
        ["self.columns(ecosim.Genome)[0]['fur']", GENE],
        ["self.columns(Coat)[0].depth", COAT],
        ["[genome.fur for _, genome in esper.get_component(ecosim.Genome)]", GENE],
        ["pass", GENE + "; app.add_component(ecosim.Costs, living={'gene': 'fur'})"],
    ],
)
def test_a_gene_that_is_used_is_fine(run_and_check, mod):
    run, check = run_and_check(*mod)
    assert "Warning" not in run.err and "is fine" in check.out


def test_a_world_files_unused_gene_or_plugin_is_a_warning():
    with pytest.warns(ecosim.EcosimWarning, match="the gene 'fur'"):
        ecosim.load("forage", overrides={"prefabs.organism.genome.fur": {"min": 0, "max": 1}}).run(1)
    with pytest.warns(ecosim.EcosimWarning, match=r"\[metabolism\] does nothing in this world"):
        ecosim.load("dots", overrides={"metabolism": True}).run(1)


@pytest.mark.parametrize("name", [name for name in shipped.worlds() if not name.endswith("k")])
def test_no_shipped_world_has_a_warning(name):
    with warnings.catch_warnings(action="error", category=ecosim.EcosimWarning):
        assert ecosim.load(name, seed=1).run(3).tick == 3


def test_a_sweep_warns_once_and_not_of_its_own_neutral_genes(cli, write, no_processes):
    write(
        "frost.py",
        MOD.format(process="pass", plugin=GENE + "; app.add_warnings(lambda world: f'it is cold: {world.key}')"),
    )
    write("e.toml", 'world = "forage"\nticks = 3\nseeds = 2')
    output = cli("sweep", "e.toml", "--mod", "frost.py", "--out", "out").err
    assert (output.count("Warning"), output.count("the gene 'fur' of"), output.count("it is cold")) == (2, 1, 1)


@pytest.mark.parametrize("more", [(), ("--set", "sensing=true", "--set", "movement=true")])
def test_brains_with_no_prefab_to_have_one_are_refused(cli, more):
    outcome = cli("dots", "--headless", "--set", "brains=true", *more)
    assert outcome.code == 2 and "no prefab can have a brain" in outcome.err


def test_columns_are_not_asked_for_before_there_are_any(run_and_check):
    assert all(
        "in a system's start or process" in each.err for each in run_and_check("pass", "app.world.columns(ecosim.Body)")
    )


@pytest.mark.parametrize(
    "mistake",
    [
        "app.require('food'); app.settings['food']['count'] = 10",
        "app.settings['food'] = {}",
        "app.settings['frost'].update(strength=2)",
        "ecosim.change(app.world, {'food.count': 10})",
    ],
)
def test_a_change_of_settings_that_cannot_work_points_to_the_one_that_does(run_and_check, mistake):
    for outcome in run_and_check("pass", mistake):
        assert outcome.code == 2 and "frost.py: line" in outcome.err and "ecosim.change" in outcome.err


DROUGHT = MOD.format(process="if self.world.tick >= 30: ecosim.change(self.world, {'food.count': 10})", plugin="pass")


def test_a_mod_changes_a_setting_as_a_script_would(write):
    by_script = ecosim.load("forage", seed=1).run(30)
    ecosim.change(by_script, {"food.count": 10})
    expected = by_script.run(30).state_hash()
    simulation = ecosim.load("forage", seed=1, mods=write("drought.py", DROUGHT))
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(60)
    assert simulation.state_hash() == expected
    assert simulation.summary()["interventions"] == [{"tick": 30, "what": "food.count = 10"}]
    assert ecosim.verify("run.ecosim", mods="drought.py") is None
    for tick in (29, 30, 31):
        resumed = ecosim.resume("run.ecosim", tick, mods="drought.py").run(60 - tick)
        assert (resumed.state_hash(), len(resumed.interventions)) == (expected, 1)
        assert "parent" not in resumed.summary()  # the mod asks again, so nothing is left behind


def test_a_change_that_is_still_to_be_made_is_saved_and_works_in_the_window(write):
    once = write("drought.py", DROUGHT.replace(">= 30", "== 30"))
    expected = ecosim.load("forage", seed=1, mods=once).run(60).state_hash()
    with ecosim.record(simulation := ecosim.load("forage", seed=1, mods=once), "run.ecosim"):
        simulation.run(30)
    assert ecosim.resume("run.ecosim", mods=once).run(30).state_hash() == expected
    with control_run(ecosim.load("forage", seed=1, mods=once), Limit(ticks=60)) as controller:
        controller.advance(45, 60)
        assert len(controller.frame().entities["food"]["ids"]) == 10
        controller.seek(30)
        controller.fork()
        controller.advance(30, 60)
        while controller.tick < 60:
            controller.advance(30, 60)
        assert controller.branch.simulation.state_hash() == expected


def test_a_refused_change_names_the_mod(run_and_check):
    run, _ = run_and_check("ecosim.change(self.world, {'food.cuont': 10})")
    assert run.code == 1 and "frost.py failed at tick 1, in Frost" in run.err and "did you mean 'count'" in run.err


def test_a_mod_given_as_a_world_is_pointed_to_the_option(cli, write):
    outcome = cli(write("swamp.py", "def plugin(app): pass"))
    assert outcome.code == 2 and "ecosim forage --mod swamp.py" in outcome.err


@pytest.mark.parametrize("body", ["self.columns(ecosim.Body)[0]", "self.world.get(1, ecosim.Body)"])
def test_reading_an_unknown_field_lists_the_fields(run_and_check, body):
    assert "its fields are position, velocity, radius, mass" in run_and_check(f"{body}.x")[0].err


def test_a_system_that_is_never_added_is_a_warning(cli, write):
    mod = MOD.format(process="pass", plugin="pass").replace("app.add_system(Frost())", "Frost()")
    assert "defines the system Frost, but never adds it" in cli("check", "forage", "--mod", write("frost.py", mod)).out


def test_only_a_system_that_no_setting_would_add_is_a_warning(cli, write):
    mod = MOD.format(process="pass", plugin="if strength > 5: app.add_system(Hail())\n    # app.add_system(Thaw())")
    mod += "class Hail(ecosim.System): pass\nclass Thaw(ecosim.System): pass\n"
    output = cli("check", "forage", "--mod", write("frost.py", mod)).out
    assert "defines the system Thaw, but never adds it" in output and "Hail" not in output


@pytest.mark.parametrize(
    ("base", "body", "problem"),
    [
        ("ecosim.System", "def __init__(self): pass\ndef process(self, dt): pass", "indent it as a method of Frost"),
        ("ecosim.System", "def __init__(self):\n        def process(self, dt): pass", "indent it as a method of Frost"),
        ("ecosim.System", "def process(self, dt): yield", "without `yield`"),
        ("esper.Processor", "def update(self): pass", "name it process"),
    ],
)
def test_a_process_that_would_never_run_is_refused(cli, write, base, body, problem):
    mod = f"import ecosim, esper\nclass Frost({base}):\n    {body}\ndef plugin(app): app.add_system(Frost())"
    outcome = cli("check", "forage", "--mod", write("frost.py", mod))
    assert outcome.code == 2 and problem in outcome.err


@pytest.mark.parametrize(
    "mod",
    [
        ["pass", f"app.after_prefabs(lambda: {GENE})"],
        ["pass", "app.after_prefabs(lambda: app.add_prefab('rock', body={}))"],
        ["Frost.app.add_metric('m', len)", "Frost.app = app"],
    ],
)
def test_what_is_added_too_late_is_refused(run_and_check, mod):
    for outcome in run_and_check(*mod):
        assert outcome.code and "frost.py" in outcome.err and "in plugin(app)" in outcome.err


def test_a_gene_that_a_brain_input_reads_entity_by_entity_is_in_use():
    def furry(app):
        app.add_gene("fur", min=0, max=1)
        app.offer("brain input", "fur", lambda world, prefab: world.get(1, ecosim.Genome).fur)

    with warnings.catch_warnings(action="error", category=ecosim.EcosimWarning):
        ecosim.load("brains", seed=1, mods=furry, overrides={"brains.inputs": ["fur"]}).run(2)


def test_a_gene_that_was_read_before_a_change_of_settings_is_in_use(run_and_check):
    once = "self.columns(ecosim.Genome)[0].fur, ecosim.change(self.world, {'food.count': 9})"
    run, _ = run_and_check(f"if self.world.tick == 2: {once}", GENE)
    assert run.code == 0 and "Warning" not in run.err


def test_a_mods_change_is_not_taken_for_one_from_python(cli, write, folder):
    process = "self.ticks = self.world.tick; self.ticks == 3 and ecosim.change(self.world, {'food.count': 10})"
    mod = "--mod", write("frost.py", MOD.format(process=process, plugin="pass"))
    cli("forage", *mod, "--headless", "--ticks", 6, "--record", "run.ecosim")
    assert "from Python" not in cli("replay", "run.ecosim", *mod, "--out", "out").err
    assert (folder / "out" / "pedigree.parquet").exists()


def test_a_changed_limit_counts():
    ecosim.change(simulation := ecosim.load("forage"), {"ticks": 7})
    assert simulation.run().tick == 7


def test_an_option_of_replay_that_does_nothing_says_so(cli):
    cli("forage", "--headless", "--ticks", 2, "--record", "run.ecosim")
    output = cli("replay", "run.ecosim", "--json", "--every", 5, "--mod", "seasons").err
    assert "--every is for a film" in output and "--mod does nothing" in output
