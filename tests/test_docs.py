"""The manual's examples run as printed, and its reference is complete."""

import dataclasses
import re
import shlex
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

import ecosim
from ecosim.cli.options import RunOptions
from ecosim.core.genome import Gene
from ecosim.core.prefab import LookSettings
from ecosim.files.mods import GROUP
from ecosim.run.watching import LiveRun
from ecosim.world_settings import WorldSettings

DOCS = Path(__file__).parents[1] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name", ["worlds", "mods", "commands", "python", "evolution", "editor", "benchmark-worlds", "inspecting"]
)
def test_examples_run(name, cli, write, folder, monkeypatch):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)
    plain = ecosim.load("forage", seed=1).run(20).state_hash()
    assert blocks
    for language, code in blocks:
        file = re.match(r"# (\w+\.\w+)\n", code)
        if language == "sh":
            for line in code.splitlines():
                program, *arguments = shlex.split(line)
                shorter = ["--ticks", 20] if arguments[0] == "forage" else []
                result = cli(*arguments, *shorter)
                assert (program, result.code) == ("ecosim", 0), result.err
        elif language == "python" and file:
            options = "--seed", 1, "--ticks", 20, "--headless", "--json", "--screenshot", "picture.png"
            assert cli("forage", "--mod", write(file[1], code), *options).json["state_hash"] != plain
            if "add_inspector" in code:
                live = LiveRun(ecosim.load("forage", seed=1, mods=[folder / file[1]]))
                assert file[1].removesuffix(".py") in [section.title for section in live.inspect(1).sections]
                assert any(mark.colour in code for mark in live.highlight(1))
        elif language == "python":
            exec(code, {})
        elif file:
            monkeypatch.syspath_prepend(folder)
            ((plugin, target),) = tomllib.loads(code)["project"]["entry-points"][GROUP].items()
            assert callable(EntryPoint(plugin, target, GROUP).load())
        else:
            assert ecosim.load(write("example.toml", code), seed=1).run(20).state_hash() != plain


def test_the_reference_lists_every_key_field_and_setting_of_forage():
    sim, text = ecosim.load("forage", overrides={"walls": {}}), page("worlds")
    keys = [*WorldSettings.model_fields.keys() - {"metrics"}, "metrics.every", *Gene.model_fields]
    keys += [f"look.{name}" for name in LookSettings.model_fields]
    for table in sim.world.entities.tables.values():
        keys += [name for name in table.prefab.fields if not name.startswith("genome.")]
    assert [key for key in keys if f"`{key}`" not in text] == []
    for plugin in sim.app.plugins.values():
        assert f"| `{plugin.name}` |" in text
        for name, parameter in plugin.parameters().items():
            default = f" {parameter.default:g} |" if isinstance(parameter.default, int | float) else ""
            assert f"| `{plugin.name}.{name}` |{default}" in text


def test_the_reference_lists_every_option_and_field_of_the_summary():
    options = [f"`--{field.name}" for field in dataclasses.fields(RunOptions)]
    fields = [f"`{name}`" for name in ecosim.load("forage").summary()]
    assert [name for name in options + fields if name not in page("commands")] == []


@pytest.mark.parametrize(
    "name", ["worlds", "mods", "commands", "python", "evolution", "editor", "benchmark-worlds", "inspecting"]
)
def test_links_lead_somewhere(name):
    links = re.findall(r"\]\(([^)#]+)", page(name))
    assert links and [link for link in links if not (DOCS / link).exists()] == []
