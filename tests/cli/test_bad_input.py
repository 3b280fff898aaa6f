"""Bad input gets exit 2 and a message that names the file and the key."""

import itertools
import tracemalloc

import pytest

import ecosim
from ecosim.files.text import MAX_FILE_BYTES

ORGANISM = "prefabs.organism"
# A line of a world file, and what the message says after naming the file.
LINES = {
    "sise = [9, 9]": "sise: unknown key or plugin; did you mean 'size'?",
    "[phisics]": "phisics: unknown key or plugin; did you mean 'physics'?",
    "[Food]": "Food: unknown key or plugin; did you mean 'food'?",
    "food.cuont = 3": "food.cuont: unknown key; did you mean 'count'?",
    "metrics.evry = 3": "metrics.evry: unknown key; did you mean 'every'?",
    "spawn.organsm = 3": "spawn.organsm: unknown prefab; did you mean 'organism'?",
    f"{ORGANISM}.bdy = {{}}": f"{ORGANISM}.bdy: unknown component; did you mean 'body'?",
    f"{ORGANISM}.body.radus = 1": f"{ORGANISM}.body.radus: unknown field; did you mean 'radius'?",
    f"{ORGANISM}.body.mass.gene = 'sise'": f"{ORGANISM}.body.mass.gene: unknown gene 'sise'; did you mean 'size'?",
    f"{ORGANISM}.genome.size.mx = 3": f"{ORGANISM}.genome.size.mx: unknown key; did you mean 'max'?",
    "food.count = 'many'": 'food.count: found "many", but it should be a valid integer',
    "food.count = 1.5": "food.count: found 1.5",
    "food.count = true": "food.count: found true",
    "food = 40": "food: found 40, but it should be a table",
    "size = 50": "size: found 50",
    "ticks = 2020-01-01": "ticks: found 2020-01-01",
    "dt = nan": "dt: found nan, but it should be a finite number",
    f"{ORGANISM}.energy.level = inf": f"{ORGANISM}.energy.level: found inf",
    "dt = 0": "dt: found 0",
    "size = [50, -1]": "size[1]: found -1",
    f"{ORGANISM}.body.radius = -1": f"{ORGANISM}.body.radius: found -1, but it should be at least 0",
    f"{ORGANISM}.body.radius.scale = -1": f"{ORGANISM}.body.radius: gene 'size' can make it -1",
    f"{ORGANISM}.genome.size.min = 9": f"{ORGANISM}.genome.size: min 9 is above max 5",
    f"{ORGANISM}.genome.size.start = [0, 3]": f"{ORGANISM}.genome.size: start [0, 3] must be [low, high], within min 1",
    f"{ORGANISM}.genome.rows_of = {{min = 0, max = 1}}": f"{ORGANISM}.genome.rows_of: needs another name",
    f"{ORGANISM}.look.colour = 'red'": f'{ORGANISM}.look.colour: found "red", but it should be a colour like',
    f"{ORGANISM}.look.colour_by = 'sped'": f"{ORGANISM}.look.colour_by: unknown gene or colouring 'sped'",
    "prefabs.'=SUM(A1)' = {}": 'prefabs.=SUM(A1): "=SUM(A1)" must start with a letter',
    "prefabs.food.food = false": "prefabs.food.food: the plugin 'food' needs it",
    "food.count = 2501": "food.count: found 2,501, but the arena has only 2,500 tiles",
    "food.count = 501\nwalls.obstacles = [{rect = [0, 0, 40, 50]}]": "food.count: found 501, but the walls leave",
    "walls.obstacles = [{rect = [1, 1, -5, 5]}]": "walls.obstacles[0].rect[2]: found -5",
    "walls.obstacles = [{}]": "walls.obstacles[0]: an obstacle needs exactly one of",
    "feeding.leash = 0": "feeding.leash: found 0, but it should be at least the reach",
    "reproduction.mutation_chance = 10": "reproduction.mutation_chance: found 10",
    "size = [10_001, 50]": "size[0]: found 10001",
    "spawn.organism = 5_000_001": "spawn.organism: makes 5,000,001 entities, but the limit is 5,000,000",
    "size = [9000, 9000]\nfood.count = 6_000_000": "food.count: found 6,000,000, but max_entities is 5,000,000",
    "spawn.organism = 99999999999999999999999": "spawn.organism: found a number beyond the limit",
    "[food]\ncount = ": "it is not valid TOML",
}


def assert_refused(result, *parts):
    assert (result.code, result.out) == (2, "") and "Traceback" not in result.err
    for part in parts:
        assert part in result.err


@pytest.mark.parametrize("line", LINES)
def test_a_bad_line_is_named(cli, write, line):
    assert_refused(cli(write("w.toml", f'extends = "forage"\n{line}\n'), "--headless"), f"w.toml: {LINES[line]}")


def test_the_file_that_set_the_key_is_blamed(cli, write):
    write("base.toml", 'extends = "forage"\nfood.count = -1')
    write("top.toml", 'extends = "base.toml"\nticks = 5')
    assert_refused(cli("check", "top.toml"), "base.toml: food.count")
    assert_refused(cli("check", "top.toml", "--set", "food.count=-2"), "as overridden: food.count: found -2")


def test_extends_must_lead_somewhere(cli, write):
    write("a.toml", 'extends = "b.toml"')
    write("b.toml", 'extends = "a.toml"')
    assert_refused(cli("a.toml"), "b.toml: extends: makes a cycle: a.toml > b.toml > a.toml")
    assert_refused(cli(write("c.toml", 'extends = "forrage"')), "c.toml: extends:", "did you mean 'forage'?")
    assert_refused(cli(write("d.toml", "extends = 3")), "d.toml: extends: found 3")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("forrage", "did you mean 'forage'?"),
        (".", "there is no file or shipped world"),
        ("forage --mod seasns", "did you mean 'seasons'?"),
        ("forage --mod seasons --mod seasons", "another mod is called 'seasons'"),
        ("forage --mod seasons --set seasons.dept=1", "seasons.dept: unknown key; did you mean 'depth'?"),
        ("forage --set food.count", "KEY=VALUE"),
        ("forage --set size=[1,", "not valid TOML"),
        ("forage --set sensing=false", "behaviour: needs the plugin 'sensing'"),
        ("forage --set walls.obstacles=[{rect=[0,0,50,50]}]", "no room to stand"),
        ("forage --ticks -1", "ticks"),
        ("forage --ticks many", "ticks"),
        ("forage --seed -1", "seed: found -1"),
        ("forage --threads 0", "threads: found 0"),
        ("forage --headles", "--headles"),
        ("forage --screenshot picture.txt", ".png"),
    ],
)
def test_a_bad_argument_is_named(cli, arguments, message):
    assert_refused(cli(*arguments.split()), message)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def plugin(app:\n", "SyntaxError"),
        ("import numpy\nimport no_such_module", "line 2: ModuleNotFoundError"),
        ("raise SystemExit(0)", "line 1: SystemExit"),
        ("x = 1", "it has no function plugin(app)"),
        ("def plugin():\n    pass", "must take the app"),
        ("def plugin(app):\n    1 / 0", "line 2: ZeroDivisionError"),
        ("import ecosim\ndef plugin(app):\n    app.add_system(ecosim.System(), 'liv')", "did you mean 'live'?"),
        ("import ecosim\ndef plugin(app):\n    app.add_system(ecosim.System)", "or an instance of ecosim.System"),
        ("def plugin(app):\n    app.add_component(int)", "int is not a component"),
        ("import ecosim\n@ecosim.component\nclass Pet:\n    name: str", "Pet.name must be a float"),
    ],
)
def test_a_broken_mod_is_named(cli, write, source, message):
    assert_refused(cli("forage", "--mod", write("broken.py", source)), "broken.py: ", message)


def test_files_that_are_too_large_or_not_text_are_refused(cli, folder):
    with (folder / "huge.toml").open("wb") as file:
        file.truncate(2 * MAX_FILE_BYTES)
    (folder / "wide.toml").write_text('extends = "forage"', encoding="utf-16")
    assert_refused(cli("huge.toml"), "huge.toml: it is 32 MiB, but the limit is 16 MiB")
    assert_refused(cli("wide.toml"), "wide.toml: it is not UTF-8")


@pytest.mark.parametrize("overrides", [{"spawn.organism": 10**9}, {"size": [10**6, 10**6]}, {"food.count": 10**9}])
def test_limits_are_checked_before_allocating(overrides):
    ecosim.load("forage")
    tracemalloc.start()
    try:
        with pytest.raises(ecosim.InputError):
            ecosim.load("forage", overrides=overrides)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


EXTREMES = [
    *({plugin: False} for plugin in ("food", "physics", "feeding", "metabolism", "reproduction", "behaviour")),
    *({f"{ORGANISM}.{component}": False} for component in ("body", "energy", "sense", "meal")),
    {"size": [1.5, 40]},
    {"dt": 5},
    {f"{ORGANISM}.body.radius": 0},
    {f"{ORGANISM}.motion.speed": 0},
    {"feeding.duration": 0, "reproduction.duration": 0, "reproduction.cooldown": 0},
    {"walls.obstacles": [{"circle": [0, 0, 1]}]},
    {"max_entities": 62},
]


def test_each_pair_of_extreme_settings_runs():
    small = {"size": [12, 12], "spawn.organism": 20, "food.count": 30, f"{ORGANISM}.fertility.age": 0}
    for first, second in itertools.combinations(EXTREMES, 2):
        sim = ecosim.load("forage", seed=1, overrides=small | first | second).run(15)
        assert sim.tick == 15 or sim.ending, (first, second)
        assert all((abs(body.position) <= 40).all() for body in sim.columns(ecosim.Body)), (first, second)
