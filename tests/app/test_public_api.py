"""What comes with ecosim has no more rights than a mod: it uses only what is exported, or what the manual names."""

import ast
import importlib
import re
from pathlib import Path

import pytest

import ecosim
from ecosim.files.mods.discovery import built_in_plugins
from ecosim.plugins import SUBJECTS
from tests.support.manual import text
from tests.support.paths import ROOT

FOLDERS = "ecosim/plugins", "ecosim/examples", "ecosim/genetics", "worlds/mods"
SOURCES = sorted(path.relative_to(ROOT).as_posix() for folder in FOLDERS for path in (ROOT / folder).rglob("*.py"))
EXPORTS = {
    name: set(importlib.import_module(name).__all__)
    for name in ("ecosim", "ecosim.kernels", "ecosim.genetics", "ecosim.mazes")
}
EXPORTS["ecosim"] |= {"kernels", "genetics", "mazes"}
MANUAL = "".join(text(f"reference/{page}") for page in ("mods", "systems", "system-classes"))


def methods(cls):
    return {name for name in vars(cls) if not name.startswith("_")}


def in_the_manual(owner):
    return set(re.findall(rf"\b{owner}\.(\w+)", MANUAL))


# By what the source calls each of them.
ATTRIBUTES = {
    "app": in_the_manual("app"),
    "world": in_the_manual("world") | methods(ecosim.System) & methods(ecosim.World),
    "ctx": in_the_manual("ctx"),
    "canvas": methods(ecosim.Canvas),
    "card": methods(ecosim.Card),
    **{module.rpartition(".")[2]: names for module, names in EXPORTS.items()},
}
CALLED = {"App": "app", "World": "world", "Canvas": "canvas", "Card": "card", "Context": "ctx"}


def last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def overreach(source, package=None):
    """All that it uses beyond the public API. It may import from its own `package`."""

    def is_open(module, name):
        if module.partition(".")[0] != "ecosim" or (package and f"{module}.".startswith(f"{package}.")):
            return True
        return module in EXPORTS and (name is None or name in EXPORTS[module])

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names if not is_open(each.name, None))
            case ast.ImportFrom(module, names):
                yield from (f"{module}.{each.name}" for each in names if not is_open(module, each.name))
            case ast.Attribute(value, name):
                owner = last_name(value)
                private = name.startswith("_") and not name.endswith("__") and owner != "self"
                if private or (owner in ATTRIBUTES and name not in ATTRIBUTES[owner]):
                    yield f"{owner}.{name}"
            # Under another name, their attributes would go unchecked.
            case ast.arg(name, annotation) if CALLED.get(last_name(annotation), name) != name:
                yield f"{name}: {last_name(annotation)}"


def own_package(path):
    parts = path.removesuffix(".py").split("/")
    return ".".join(parts[: 2 if parts[1] == "genetics" else 4 if parts[2] in SUBJECTS else 3])


def test_plugins_use_only_the_public_api():
    found = {path: set(overreach((ROOT / path).read_text(encoding="utf-8"), own_package(path))) for path in SOURCES}
    assert "ecosim/plugins/analysis/ledger/forecast.py" in found
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "line",
    [
        "self.world.entities.tables",
        "app.world.streams",
        "app.schedule.steps",
        "app.plugins",
        "ctx.table",
        "canvas.commands",
        "body._table",
        "ecosim.ecs.table",
        "import ecosim.ecs.world",
        "from ecosim.kernels import rows",
        "from ecosim.genetics.periodic import PERIOD",
        "def paint(w: ecosim.World): ...",
    ],
)
def test_a_reach_past_it_is_found(line):
    assert list(overreach(line))


def test_the_manual_names_every_method_of_the_app_and_nothing_that_is_not_there():
    app = ecosim.load("forage").app
    assert methods(ecosim.App) <= in_the_manual("app") <= set(dir(app))
    assert in_the_manual("world") - {"toml"} <= set(dir(app.world))


def test_the_manual_names_all_that_a_system_function_is_given():
    assert methods(ecosim.Context) <= in_the_manual("ctx") <= set(dir(ecosim.Context))
    assert methods(ecosim.Nearby) <= in_the_manual("others") <= set(dir(ecosim.Nearby))
    members = methods(ecosim.Vector) | methods(ecosim.Layer) | (methods(ecosim.Sketch) - ecosim.Sketch._shared_.keys())
    assert {name for name in members if not re.search(rf"[`.]{name}\b", MANUAL)} == set()


@pytest.mark.parametrize(
    ("name", "world"),
    [("movement", "forage"), ("physics", "forage"), ("ledger", "forage"), ("pedigree", "forage"), ("evolve", "dots")],
)
def test_a_copy_of_a_built_in_plugin_works_as_a_mod_in_its_place(name, world, cli, folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    (folder / f"my_{name}").mkdir()
    for path in SOURCES:
        if own_package(path) == built_in_plugins()[name]:
            is_main = Path(path).stem in (name, "__init__")
            copy = folder / (f"{name}.py" if is_main else f"my_{name}/{Path(path).name}")
            source = (ROOT / path).read_text(encoding="utf-8")
            copy.write_text(source.replace(built_in_plugins()[name], f"my_{name}"), encoding="utf-8")

    def run(out, *more):
        summary = cli(world, "--seed", 1, "--ticks", 300, "--headless", "--json", "--out", out, *more).json
        return summary | {"seconds": 0}, {path.name for path in (folder / out).iterdir()}

    assert run("copy", "--mod", f"{name}.py", "--record", "run.ecosim") == run("built_in")
    assert cli("replay", "run.ecosim", "--verify", "--mod", f"{name}.py").code == 0
    with ecosim.open_replay("run.ecosim") as replay:
        assert list(replay.header.mods) == [name]
