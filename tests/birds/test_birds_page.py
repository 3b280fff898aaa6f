"""The page's examples run as printed, and it names every setting."""

import inspect
import re
import shlex
from pathlib import Path

from ecosim.genetics import CurveSettings
from ecosim.plugins import birds, creatures

PAGE = (Path(__file__).parents[2] / "docs/birds.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_the_commands_run(cli):
    scores = [
        cli(*shlex.split(line)[1:], "--seed", 1, "--json").json["best"]["fitness"]
        for line in "".join(blocks("sh")).splitlines()
    ]
    alone, seeded, evolved, finer, limp = scores
    assert round(alone, 2) == 220.62 < seeded
    assert evolved != finer != limp


def test_the_worm_crawls_to_the_left_and_the_wind_blows(cli, write):
    (world,), (mod,) = blocks("toml"), blocks("python")
    assert cli(write("worm.toml", world), "--headless", "--seed", 1, "--json").json["best"]["distance"] < -1
    run = "flyers", "--headless", "--generations", 1, "--set", "evolve.population=2", "--seed", 1, "--json"
    assert cli(*run, "--mod", write("wind.py", mod)).json["best"]["distance"] < -3


def test_every_setting_is_named():
    tables = CurveSettings, creatures.LimbSettings, creatures.JointSettings, creatures.Goal, creatures.Ground
    keys = [key for table in tables for key in table.model_fields]
    keys += [key for plugin in (birds, creatures) for key in inspect.signature(plugin.plugin).parameters]
    assert [key for key in keys if key != "app" and not re.search(rf"[`.]{key}[`.\]]|^{key} = ", PAGE, re.M)] == []
