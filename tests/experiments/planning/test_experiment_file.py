import pytest

from ecosim.experiments.planning.experiment_file import read_experiment
from ecosim.experiments.planning.plan import plan_sweep
from ecosim.files import shipped

WORLD = 'world = "forage"\n'
VARY = WORLD + '[vary]\n"food.count" = '
CLAIM = VARY + '[40, 80]\n[[claims]]\nmetric = "organism.population"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VARY + "[40, 80, -1]", "with food.count = -1: food.count: found -1"),
        (VARY + "[40, 200]\nsize = [[50, 50], [10, 10]]", "with food.count = 200, size = [10, 10]"),
        (WORLD + '[vary]\n"food.cuont" = [1]', "did you mean 'count'"),
        (VARY + "{ from = 1, to = 1e12, step = 1 }", "10,000,000,000,000 runs"),
        (VARY + "{ from = 0, to = 1, step = 1e-300 }", "1.00e+301 runs"),
        (WORLD + "seeds = 1_000_000_000_000", "1,000,000,000,000 runs"),
        ("samples = 999999999\n" + VARY + "{ random = [1, 2] }", "9,999,999,990 runs"),
        (VARY + "{ random = [1, 2] }", "samples: is missing"),
        (VARY + "{ from = 9, to = 1, step = 1 }", "should rise"),
        (VARY + "{ from = 1, to = 9 }", "either a step or a count"),
        (VARY + "{ from = 0, to = 9, count = 3, log = true }", "above 0"),
        (VARY + "40", "should be a list"),
        (VARY + "[]", "is empty"),
        (VARY + "[40, 40.0]", "twice"),
        (VARY + "[nan]", "finite"),
        (VARY + "[40]\n[set]\nfood.count = 1", "also given one fixed value"),
        (WORLD + "[vary]\nseed = [1, 2]", "seeds = [1, 2, 3]"),
        (WORLD + "[vary]\nticks = [-1]", "ticks"),
        (WORLD + "seeds = 0", "seeds: found 0"),
        (WORLD + "seeds = [1, 1]", "twice"),
        (WORLD + "tiks = 5", "did you mean 'ticks'"),
        (WORLD + "generations = 5", "does not count generations"),
        (WORLD + 'mods = ["evil.py"]', "unknown key"),
        ('world = "forrage"', "did you mean 'forage'"),
        ('replay = "absent.replay"\nticks = 1', "absent.replay"),
        ('replay = "absent.replay"', "ticks: is missing"),
        ("ticks = 5", "either a world"),
        ("world = ", "not valid TOML"),
        (CLAIM, "either above or below"),
        (CLAIM + "above = \"__import__('os').mkdir('out')\"", "should be a number"),
        (CLAIM + "above = 1\nat_least = 11", "only 10 seeds"),
        (CLAIM + "above = 1\nwhere = { food.count = 41 }", "no run has food.count = 41"),
        (CLAIM + 'above = { "food.count" = 41 }', "no other runs"),
        (CLAIM + "above = { dt = 1 }", "'dt' is not varied"),
        (CLAIM.replace("population", "populaton") + "above = 1", "did you mean 'organism.population'"),
    ],
)
def test_bad_input_is_refused_before_any_run(text, message, sweep, folder):
    outcome = sweep(text)
    assert outcome.code == 2
    assert message in outcome.err
    assert "trial.toml" in outcome.err or "replay" in text
    assert not (folder / "out").exists()


def test_the_shipped_experiments_are_listed_and_valid(cli):
    assert len(shipped.experiments()) >= 3
    for name in shipped.experiments():
        assert name in cli("list").out
        assert plan_sweep(read_experiment(name), (), lambda *_: None, print).manifest.claims
