"""A function that numba cannot compile runs as plain Python, after one line. One that cannot run at all is refused."""

import textwrap
import warnings

import pytest

import ecosim
from ecosim import Energy
from tests.ecs.systems.meadow import WORLD

MOD = """\
import math, random, statistics
import numpy as np
import ecosim
from ecosim import Body, Context, Energy, Query
COSTS, LOG, COUNT = {{"a": 1}}, [], 0
class Plain:
    cost = 1
def factorial(n):
    return 1 if n < 1 else n * factorial(n - 1)
def twice(function):
    return function(1) + function(2)
{decorator}
def rule(body: Body, energy: Energy, others: Query[Body], ctx: Context, {parameters}):
{body}
    energy.level -= 1
def plugin(app):
    app.add_system({added})
"""


@pytest.fixture
def load(write):
    def load(body="pass", parameters="", decorator="@ecosim.system", added="rule"):
        text = MOD.format(body=textwrap.indent(body, "    "), parameters=parameters, decorator=decorator, added=added)
        return ecosim.load(WORLD, seed=1, mods=[write("slip.py", text)])

    return load


def warnings_of(simulation):
    with warnings.catch_warnings(record=True, action="always") as caught:
        simulation.run(3)
    return [str(each.message) for each in caught if "the gene" not in str(each.message)]


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("x = COSTS['a']", 14, "it uses COSTS, a dict; use numbers"),
        ("LOG.append(body.id)", 14, "it uses LOG, a list; use numbers"),
        ("x = Plain.cost", 14, "it uses the class Plain."),
        ("global COUNT\nCOUNT += 1", 15, "it assigns to a global variable"),
        ("x = f'{energy.level:.1f}'", 14, "it formats a number as text."),
        ("x = f'{energy.level}'", 14, "it formats a number as text."),
        ("print(body)", 14, "it prints a whole component"),
        ("try:\n    x = others[999]\nexcept Exception:\n    pass", 15, "it has `try` or `with`"),
        ("x = ctx.random()\nx = random.random()", 15, "use ctx.random() instead."),
        ("x = np.random.normal()", 14, "use ctx.random() instead."),
        ("import cmath", 14, "it imports a module"),
        ("x = statistics.mean([1, 2])", 14, "numba has no statistics.mean."),
        ("x = np.clip(energy.level, 0, 1)", 14, "numba has no clip(float, int, int)."),
        ("x = factorial(3)", 9, "factorial calls itself."),
        ("x = max(each.mass for each in others)", 14, "it has a generator expression"),
        ("x = twice(lambda n: n)", 14, "it passes on a function that is defined within it"),
        ("x = sum([body.mass, 0.1])", 14, "`sum` would round otherwise than Python"),
        ("x = round(body.mass, 2)", 14, "it rounds to some decimals"),
        ("place = body.position\nplace.x = 1", 15, "a Vector cannot be changed"),
        ("if ctx.tick < 0:\n    x = ~(body.mass > 1)", 15, "use `not`."),
        ("if ctx.tick < 0:\n    x = body.radus", 15, "Body has no field or method 'radus'; did you mean 'radius'?"),
        ("if ctx.tick < 0:\n    x = cots", 15, "the name cots is not defined."),
        ("if ctx.tick < 0:\n    body.mass = 'a'", 15, "Body.mass cannot hold a value of the type str."),
        ("if ctx.tick < 0:\n    ctx.despawn(body)", 15, "it gives a Body in place of an id"),
    ],
)
def test_one_line_names_the_statement_and_the_cause(body, line, cause, load, folder):
    (warning,) = warnings_of(simulation := load(body))
    statement = (folder / "slip.py").read_text(encoding="utf-8").splitlines()[line - 1].strip()
    assert warning.startswith("slip.py: rule runs as plain Python") and f"line {line}, `{statement}`: " in warning
    assert cause in warning and "\n" not in warning
    assert set(simulation.columns(Energy)[0].level) == {97}


def test_a_bound_value_that_cannot_be_compiled_is_named(load):
    (warning,) = warnings_of(load(parameters="costs: dict", added="rule.bind(costs=COSTS)"))
    assert "line 13, `def rule(" in warning and "'costs' is bound to a value of the type dict" in warning


def test_the_contexts_random_numbers_are_not_taken_for_pythons(load):
    assert warnings_of(load("energy.level -= np.sqrt(ctx.random()) + len({1: 2}) + len({3, 4})")) == []


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        ({"decorator": ""}, "write @ecosim.system on the line above"),
        ({"added": "rule()"}, "rule is a system, so ecosim calls it"),
        ({"parameters": "cost: float"}, "Give it one with rule.bind(cost=...)"),
        ({"parameters": "sense"}, "Annotate it with a component"),
        ({"parameters": "plain: Plain"}, "write @ecosim.component above it"),
        ({"parameters": "world: ecosim.World"}, "sees the world through `ctx: ecosim.Context`"),
        ({"parameters": "sense: 'Sens'"}, "name 'Sens' is not defined"),
        ({"parameters": "more: Query"}, "needs components, as in Query[Body, Energy]"),
        ({"parameters": "grass: ecosim.Layer"}, "unknown layer 'grass'"),
        ({"parameters": "cost: float", "added": "rule.bind(cots=1)"}, "did you mean 'cost'?"),
        ({"parameters": "cost: float", "added": "rule.bind(cost=None)"}, "does not fit its annotation"),
        ({"added": "rule.only('rabit')"}, "did you mean 'rabbit'?"),
        ({"added": "rule.only('fox')"}, "the prefab 'fox' has no Energy"),
        ({"added": "rule.only(where='energy.levl')"}, "has no suitable field 'energy.levl'"),
        ({"added": "rule, phase='strat'"}, "did you mean 'start'?"),
        ({"body": "yield"}, "would never run"),
    ],
)
def test_a_slip_in_declaring_it_is_refused_with_advice(slip, said, load):
    with pytest.raises(ecosim.InputError, match=r"^slip\.py") as refusal:
        load(**slip)
    assert said in str(refusal.value)
