import re
import shlex
from pathlib import Path

from ecosim.lab.claims import Claim
from ecosim.lab.experiment import ExperimentSettings

PAGE = (Path(__file__).parents[2] / "docs/experiments.md").read_text(encoding="utf-8")


def first(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)[1]


def test_the_first_example_runs(cli, write, no_processes, folder, capsys):
    write("scarcity.toml", first("toml").replace("ticks = 3000", "ticks = 20"))
    for line in first("sh").splitlines():
        assert cli(*shlex.split(line, comments=True)[1:]).code == 0
    assert "Size falls in at least 7 of 8 seeds." in (folder / "scarcity/report.html").read_text(encoding="utf-8")
    exec(first("python"), {})
    assert "organism.speed.mean" in capsys.readouterr().out


def test_every_key_is_listed():
    assert [key for key in (*ExperimentSettings.model_fields, *Claim.model_fields) if f"`{key}`" not in PAGE] == []
