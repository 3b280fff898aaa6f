"""The manual's commands and code run as printed, its links lead somewhere, and it leaves nothing out.

Each page is followed from top to bottom in an empty folder. A block that begins with `# NAME.py` or `# NAME.toml` is
saved under that name. A limit that a command or a script gives is kept; a world's or an experiment's own is cut short.
"""

import dataclasses
import importlib.util
import pkgutil
import re
import shlex
import tomllib
from importlib.metadata import EntryPoint

import cyclopts
import pytest

import ecosim
from ecosim import mazes
from ecosim.cli import app
from ecosim.cli.options import RunOptions
from ecosim.experiments.planning import experiment_file
from ecosim.files import shipped
from ecosim.files.mods.discovery import ENTRY_POINT_GROUP
from ecosim.run.limits import Limit
from tests.support.manual import DOCS, PAGES, ROOT, anchors, blocks, example, links, text
from tools.docs import settings_page, source_map

TICKS = 20
FROM_EARLIER_PAGES = {"tutorial/first-experiment": ("fur.py", "tundra.toml")}
NOT_RUN = {
    r"python3 -m venv|\.venv/bin/pip install|\.venv/bin/python -m pytest": "this is how .ci/run starts the tests",
    r"^(pip install -e|pytest|ruff|mypy|lint-imports|mkdocs build)": ".ci/run runs it",
    r"^mkdocs serve$": "it builds the same site, and serves it until it is stopped",
    r"^uv tool install": "tools/checks/install.sh runs it",
    r"address=|dask |sleep |srun ": "it needs Slurm; tests/experiments/running/test_workers.py has its own cluster",
}
ONLY_PARSED = {
    r"^edit ": "it needs a display; tests/view/editor gives it one",
    r"--scheduler": "it needs a cluster",
    r"\b[A-Z]{3,}\b": "a word in capitals stands for the reader's own",
}


@pytest.fixture
def short_runs(monkeypatch, no_processes):
    start, check = ecosim.Simulation.__init__, experiment_file.check

    def start_short(simulation, *arguments):
        start(simulation, *arguments)
        simulation.limit = Limit.of({"generations": 1}) if simulation.world.generation_size else Limit(ticks=TICKS)

    def check_short(*arguments):
        settings = check(*arguments)
        limits = {"ticks": TICKS, "generations": 1}
        return settings.model_copy(update={key: most for key, most in limits.items() if getattr(settings, key)})

    monkeypatch.setattr(ecosim.Simulation, "__init__", start_short)
    monkeypatch.setattr(experiment_file, "check", check_short)


def matches(patterns, words):
    return any(re.search(pattern, " ".join(words)) for pattern in patterns)


def is_only_named(arguments):
    """As in "`ecosim check` prints the order"."""
    try:
        app.parse_args(["1" if word == "N" else word for word in arguments])
    except cyclopts.MissingArgumentError:
        if len(arguments) > 1:
            raise
        return bool(arguments)
    return False


def follow(words, cli, inline):
    program, *arguments = words
    if tool := next((word for word in words if word.startswith("tools/")), None):
        assert (ROOT / tool).exists(), tool  # the benchmarks and long checks take minutes each
    elif module := next((word for word in words if word.startswith("tools.")), None):
        assert importlib.util.find_spec(module), module
    elif program != "ecosim":
        assert matches(NOT_RUN, words), f"nothing runs {shlex.join(words)}"
    elif is_only_named(arguments):
        assert inline, f"{shlex.join(words)} lacks an argument"
    elif not matches(ONLY_PARSED, arguments):
        outcome = cli(*arguments)
        assert outcome.code == 0, f"{shlex.join(words)}: {outcome.err}"


def try_alone(block, cli, write):
    """A file that no command of its page uses: it must make some difference to forage."""
    if block.file == "pyproject.toml":
        ((plugin, target),) = tomllib.loads(block.code)["project"]["entry-points"][ENTRY_POINT_GROUP].items()
        assert callable(EntryPoint(plugin, target, ENTRY_POINT_GROUP).load())
        return
    world = ["forage", "--mod", block.file] if block.language == "python" else [write("example.toml", block.code)]
    options = "--headless", "--seed", 1, "--ticks", TICKS, "--json", "--screenshot", "example.png", "--force"
    assert cli(*world, *options).json["state_hash"] != ecosim.load("forage", seed=1).run(TICKS).state_hash()


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))])
def test_a_page_can_be_followed(page, cli, write, folder, short_runs, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    for file in FROM_EARLIER_PAGES.get(page, ()):
        write(file, example(file))
    shell = [block for block in blocks(page) if block.language in ("sh", "bash", "inline")]
    used = {word for block in shell for words in block.commands() for word in words}
    for block in blocks(page):
        if block.file:
            write(block.file, block.code)
        if block in shell:
            for words in block.commands():
                follow(words, cli, block.language == "inline")
        elif block.language == "python" and not block.file:
            exec(block.code, names := {})
            assert "plugin" not in names, "begin a mod with `# NAME.py`, so that it is run"
        elif block.language not in ("python", "toml"):
            is_for_windows = (page, block.language) == ("README", "powershell")  # the test of the README compares it
            assert is_for_windows or block.language == "text", (
                f"nothing runs a block of '{block.language}'; mark prose as text"
            )
        elif block.file not in used:
            try_alone(block, cli, write)


@pytest.mark.parametrize("page", PAGES)
def test_links_and_pictures_lead_somewhere(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = PAGES[page].parent / file if file else PAGES[page]
        assert file.startswith("https://") or (target.exists() and (not anchor or anchor in anchors(target))), link


def test_the_front_page_leads_to_every_page():
    listed = {*links("index"), *(f"recipes/{link}" for link in links("recipes/index")), "index.md"}
    assert {path.relative_to(DOCS).as_posix() for path in DOCS.rglob("*.md")} - listed == set()
    assert "docs/index.md" in links("README")


def test_the_readme_has_two_setup_commands():
    with_uv, with_pip, on_windows = (block.code for block in blocks("README") if block.language in ("sh", "powershell"))
    opening, testing = with_pip.splitlines()
    assert with_uv.count("\n") == 1 and "-m ecosim" in opening and "-m pytest" in testing
    assert on_windows == with_pip.replace("python3", "py").replace(".venv/bin/", ".venv\\Scripts\\")


def test_every_command_suits_every_shell():
    """PowerShell 5.1 has no &&, cmd.exe keeps single quotes, and neither it nor a Mac's zsh takes # for a comment."""
    typed = [block for page in PAGES for block in blocks(page) if block.language in ("sh", "inline")]
    lines = [line for block in typed if not block.code.startswith("#!") for line in block.code.splitlines()]
    for path in [*ROOT.glob("worlds/**/*.toml"), *ROOT.glob("worlds/**/*.py"), *ROOT.glob("ecosim/**/*.py")]:
        lines += re.findall(r"(?:--set|--mod|--out|install) '[\w.]+[=[].*", path.read_text(encoding="utf-8"))
    assert len(lines) > 100 and [line for line in lines if re.search(r"&&|\|\||['#$`\\]", line)] == []


def test_the_reference_is_up_to_date():
    assert text("reference/settings") == settings_page.page(), "run python -m tools.docs.settings_page"


def test_the_list_of_source_files_is_up_to_date():
    assert text("explanations/architecture") == source_map.page(), "run python -m tools.docs.source_map"


def test_every_setting_field_and_plugin_is_described():
    sections = settings_page.sections()
    assert [section.heading for section in sections if not section.text] == []
    assert [row.key for section in sections for row in section.rows if not row.meaning] == []


@pytest.mark.parametrize("page", PAGES)
def test_the_names_of_the_api_exist(page):
    for name in re.findall(r"`(ecosim(?:\.\w+)+)", text(page)):
        assert pkgutil.resolve_name(name)
    assert [name for name in re.findall(r"`app\.(\w+)\(", text(page)) if not hasattr(ecosim.App, name)] == []


def test_every_world_has_its_picture_and_a_thing_to_try():
    for name in shipped.worlds():
        assert f"../../worlds/pictures/{name}.webp" in links("reference/worlds")
        assert f"`ecosim {name} --" in text("reference/worlds")


def test_every_option_and_field_of_the_summary_is_listed():
    options = [f"`--{field.name.replace('_', '-')}" for field in dataclasses.fields(RunOptions)]
    fields = [f"`{name}`" for name in ecosim.load("forage").summary()]
    assert [name for name in options + fields if name not in text("reference/commands")] == []


def test_every_hook_and_way_to_draw_is_listed():
    hooks = [f"app.{name}(" for name in vars(ecosim.App) if name.startswith(("add_", "on_", "after_"))]
    marks = [f"{name}(" for name in vars(ecosim.Canvas) if not name.startswith("_")]
    assert [name for name in hooks + marks if name not in text("reference/mods")] == []


def test_the_architecture_names_every_part():
    parts = [path.name for path in ROOT.glob("ecosim/[a-z]*.py") if path.stem != "version"]
    parts += [f"{path.parent.name}/" for path in ROOT.glob("ecosim/*/__init__.py")]
    assert [part for part in parts if f"`{part}`" not in text("explanations/architecture")] == []


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`([\w/]+(?:/|\.py))`", text("explanations/architecture"))
    folders = [ROOT, *(path.parent for path in ROOT.glob("ecosim/**/__init__.py"))]
    assert len(named) > 60 and [name for name in named if not any((each / name).exists() for each in folders)] == []


def test_the_printed_mazes_can_be_read():
    printed = [block.code for block in blocks("reference/maze-files") if block.language == "text"]
    kinds = [type(mazes.parse(code, "example")) for code in printed]
    assert set(kinds) == {mazes.Maze, mazes.WallList}


def test_the_worm_crawls_to_the_left_and_the_wind_blows(write):
    world, mod = (write(file, example(file)) for file in ("worm.toml", "wind.py"))
    assert ecosim.load(world, seed=1).run().summary()["best"]["distance"] < -1
    blown = ecosim.load("flyers", seed=1, mods=[mod], overrides={"evolve.population": 2}).run(generations=1)
    assert blown.summary()["best"]["distance"] < -3
