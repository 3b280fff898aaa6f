"""The public API is documented, and what comes with ecosim uses nothing else, so it has no more rights than a mod."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest

import ecosim
from ecosim import api
from ecosim.files.mods.discovery import built_in_plugins
from ecosim.plugins import SUBJECTS
from tests.support.manual import PAGES, text
from tests.support.paths import ROOT

FOLDERS = "ecosim/plugins", "ecosim/examples", "ecosim/genetics", "worlds/mods"
SOURCES = sorted(path.relative_to(ROOT).as_posix() for folder in FOLDERS for path in (ROOT / folder).rglob("*.py"))
EXPORTS = {
    name: set(importlib.import_module(name).__all__)
    for name in ("ecosim", "ecosim.kernels", "ecosim.genetics", "ecosim.mazes")
}
EXPORTS["ecosim"] |= {"kernels", "genetics", "mazes"}
MANUAL = "".join(text(page) for page in PAGES if page != "CHANGELOG")


def members(cls):
    """The public names that the class itself declares. What `App` and `World` inherit is the engine's."""
    return {name for name in {*vars(cls), *inspect.get_annotations(cls)} if not name.startswith("_")}


def documented_in(body):
    """The names in a module or class that have a docstring: within a definition, or after an attribute."""
    for node, following in zip(body, [*body[1:], None], strict=True):
        match node, following:
            case (ast.FunctionDef() | ast.ClassDef(), _) if ast.get_docstring(node):
                yield node.name
            case (ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]), ast.Expr(ast.Constant(str()))):
                yield name


def class_body(cls):
    tree = ast.parse(inspect.getsource(inspect.getmodule(cls)))
    return next(node.body for node in tree.body if isinstance(node, ast.ClassDef) and node.name == cls.__name__)


def documented(cls):
    """The members that the API reference shows."""
    return set(documented_in(class_body(cls))) & members(cls)


def in_the_manual(owner):
    """All that the manual uses as `owner.name`, other than the name of a file or an attribute that a mod assigns."""
    return set(re.findall(rf"(?<![/\w]){owner}\.(\w+)\b(?! = )", MANUAL)) - {"toml", "py", "md"}


# By what the source calls each of them.
ATTRIBUTES = {
    "app": documented(ecosim.App),
    "world": documented(ecosim.World),
    "ctx": documented(ecosim.Context),
    "canvas": documented(ecosim.Canvas),
    "sketch": documented(ecosim.Sketch),
    "card": documented(ecosim.Card),
    **{module.rpartition(".")[2]: names for module, names in EXPORTS.items()},
}
CALLED = {"App": "app", "World": "world", "Canvas": "canvas", "Sketch": "sketch", "Card": "card", "Context": "ctx"}


def last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


OF_NAMED_TUPLES = "_asdict", "_fields", "_replace"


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
                private = name.startswith("_") and not name.endswith("__") and name not in OF_NAMED_TUPLES
                private &= owner != "self" and ast.unparse(value) != "super()"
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
        "sketch.content",
        "card.add",
        "world.read_only",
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


def test_every_name_that_ecosim_exports_has_a_docstring():
    imports = [node for node in ast.parse(inspect.getsource(api)).body if isinstance(node, ast.ImportFrom)]
    found = set()
    for node in imports:
        for name in (each.name for each in node.names):
            home = inspect.getmodule(value) if inspect.isroutine(value := getattr(api, name)) else None
            source = inspect.getsource(home or importlib.import_module(node.module))
            found |= {name} & set(documented_in(ast.parse(source).body))
    assert found | {"__version__"} == set(api.__all__)


@pytest.mark.parametrize("name", ["App", "World", "Canvas"])
def test_every_public_member_has_a_docstring(name):
    assert documented(getattr(ecosim, name)) == members(getattr(ecosim, name))


@pytest.mark.parametrize("name", ["Context", "Nearby", "Vector", "Layer", "Sketch", "System"])
def test_every_method_that_a_system_can_call_has_a_docstring(name):
    cls = getattr(ecosim, name)
    methods = {node.name for node in class_body(cls) if isinstance(node, ast.FunctionDef)} & members(cls)
    assert methods and methods <= documented(cls)


@pytest.mark.parametrize("owner", ["app", "world", "ctx", "canvas", "sketch", "card"])
def test_the_manual_uses_only_the_public_api(owner):
    assert in_the_manual(owner) - ATTRIBUTES[owner] == set()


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
