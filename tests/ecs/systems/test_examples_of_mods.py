"""The manual's mods are compiled and well typed, and the example mods of 0.1.0 still work."""

import re
import subprocess
import sys

import pytest

import ecosim
from tests.ecs.systems.meadow import run_compiled
from tests.support.manual import PAGES, ROOT, blocks
from tests.support.paths import FIXTURES

RELEASED = FIXTURES / "mods_0_1_0"
EXAMPLES = {
    f"{re.sub('[-/]', '_', page)}_{number}": block.code
    for page in ("README", "tutorial/first-mod", "reference/systems", "reference/mods", "reference/system-classes")
    for number, block in enumerate(blocks(page))
    if block.language == "python"
}
SHIPPED = [*ROOT.glob("worlds/mods/*.py"), ROOT / "ecosim/cli/starter_mod.py"]
EXAMPLES |= {path.stem: path.read_text(encoding="utf-8") for path in SHIPPED}
# tests/docs/test_recipes.py runs each of these in its own world.
RECIPES = {
    f"recipe_{block.file.removesuffix('.py')}": block.code
    for page in PAGES
    for block in blocks(page)
    if page.startswith("recipes/") and block.language == "python" and block.file
}
SLIPS = """
import ecosim
from ecosim import Body, Context, Energy, Nearby, Query, Sense


@ecosim.system
def rule(body: Body, sense: Sense | None, one: Query[Energy], two: Nearby[Body, Energy], ctx: Context) -> None:
    body.radus = 1  # slip
    body.position += body.velocity * ctx.dt
    body.position.x += 1
    body.position[0] += 1
    body.velocity = ecosim.Vector(0, 0)
    body.mass = sense.range  # slip
    one[body.id].level = one[3].levl  # slip
    ctx.despawn(body)  # slip
    for other, energy in two.within(body.position, 3):
        energy.level = other.position.length
        other.level = 1  # slip
"""


@pytest.mark.parametrize("name", [name for name, code in EXAMPLES.items() if "@ecosim.system" in code])
def test_an_example_is_compiled_and_gives_the_same_run_as_plain_python(name, write):
    mod = write(f"my_{name}.py", EXAMPLES[name])
    compiled, plain = (ecosim.load("forage", seed=1, mods=[mod], compile=each) for each in (True, False))
    assert run_compiled(compiled, 60).state_hash() == plain.run(60).state_hash()


def test_mypy_passes_the_examples_and_finds_slips(write, folder):
    pytest.importorskip("mypy")
    sources = EXAMPLES | RECIPES | {"slips": SLIPS}
    files = [folder / write(f"my_{name}.py", f"{code}# mypy: warn-return-any\n") for name, code in sources.items()]
    done = subprocess.run([sys.executable, "-m", "mypy", *files], cwd=ROOT, capture_output=True, text=True, timeout=600)
    slips = {("slips", str(number)) for number, line in enumerate(SLIPS.splitlines(), 1) if line.endswith("# slip")}
    assert set(re.findall(r"my_(\w+)\.py:(\d+): error", done.stdout)) == slips, done.stdout


@pytest.mark.parametrize(("name", "cause"), [("ageing", "old age"), ("disease", "disease"), ("seasons", "starved")])
def test_a_mod_that_was_written_as_a_class_works_as_before(name, cause):
    simulation = ecosim.load("forage", seed=1, mods=[RELEASED / f"{name}.py"]).run(1500)
    assert simulation.summary()["deaths"]["organism"][cause] > 0
    assert simulation.state_hash() != ecosim.load("forage", seed=1).run(1500).state_hash()
