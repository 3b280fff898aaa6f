import random

import numpy as np
import pytest

import ecosim
from ecosim import Body, Context, Energy, Genome, Life, Nearby, Query

WORLD = """
size = [20, 20]
[spawn]
cell = 5
[prefabs.cell]
body = { radius = { gene = "size" } }
energy = { level = 100 }
life = {}
genome = { size = { min = 0.1, max = 2, start = [0.5, 1] } }
"""


@ecosim.component
class Birth(ecosim.Component):
    turns: int = ecosim.field(0, "How many turns it has had at birth")
    inherited: float = ecosim.field(0.0, "Its parent's size")


@ecosim.system
def note(birth: Birth, life: Life, genome: Genome, parents: Query[Genome], ctx: Context) -> None:
    birth.turns += 1
    if life.first_parent:
        birth.inherited = parents[life.first_parent].size
        genome.size = ctx.uniform(1.5, 2.0)


@ecosim.system
def divide(life: Life, births: Query[Birth], ctx: Context) -> None:
    for _ in range(2):
        births[ctx.hatch(life.id)].turns = 0
    ctx.despawn(life.id, "divided")


class Divide(ecosim.System):
    def process(self, dt):
        for life in self.world.columns(Life):
            self.world.hatch(life, np.repeat(np.arange(len(life.ids)), 2), fields={"birth.turns": 0})
            self.world.despawn(life.ids, "divided")


@pytest.fixture
def load(write):
    def load(*at_birth, spawner=divide, listener=None, **options):
        def plugin(app):
            app.add_component(Birth)
            app.add_system(spawner)
            for each in at_birth:
                app.add_system(each, phase="birth")
            if listener:
                app.on_birth(lambda prefab, rows: listener(app.world.columns(Birth)[0], rows))

        return ecosim.load(write("cells.toml", WORLD), seed=1, mods=[plugin], threads=1, **options)

    return load


@pytest.mark.parametrize("spawner", [lambda: divide, Divide], ids=["function", "class"])
def test_each_newborn_has_one_turn_before_listeners_and_reads_its_dying_parent(load, spawner):
    heard = []
    simulation = load(note, spawner=spawner(), listener=lambda birth, rows: heard.extend(birth.turns[rows]))
    founders = simulation.population()
    assert founders["birth.turns"].tolist() == [1] * 5
    children = simulation.run(1).population()
    assert sorted(children["birth.inherited"]) == sorted(np.repeat(founders["genome.size"], 2))
    assert children["genome.size"].min() >= 1.5
    assert (children["body.radius"] == children["genome.size"]).all()
    assert simulation.run(3).population()["birth.turns"].tolist() == [1] * 80
    assert heard == [1] * 155


def test_it_gives_the_same_run_as_plain_python(load):
    assert load(note).run(4).state_hash() == load(note, compile=False).run(4).state_hash()


def test_a_compiled_birth_system_does_not_return_to_python(load, monkeypatch):
    simulation = load(note)
    monkeypatch.setattr(simulation.app.schedule.tick_loop.birth_phase.systems, "_run_from_python", None)
    assert simulation.run(3).population()["birth.turns"].tolist() == [1] * 40


def test_what_a_script_spawns_has_its_turn_at_once(load):
    simulation = load(note)
    assert simulation.get(simulation.spawn("cell"), Birth).turns == 1


def test_it_can_despawn_a_newborn_and_spawn_another(load):
    @ecosim.system
    def replace(life: Life, ctx: Context) -> None:
        if life.generation == 1:
            ctx.hatch(life.id)
            ctx.despawn(life.id, "stillborn")

    simulation = load(replace, note).run(1)
    assert simulation.world.deaths("cell") == {"divided": 5, "stillborn": 10}
    assert simulation.population()["life.generation"].tolist() == [2] * 10
    assert simulation.population()["birth.turns"].tolist() == [1] * 10


def test_plain_python_draws_repeatably_and_leaves_the_scripts_generator_alone(load):
    @ecosim.system
    def draw(birth: Birth) -> None:
        birth.inherited = random.random()

    before = random.getstate()
    first, second = (load(draw, compile=False).run(2) for _ in range(2))
    first.spawn("cell"), second.spawn("cell")
    assert first.state_hash() == second.state_hash()
    assert len(set(first.population()["birth.inherited"])) == 21
    assert random.getstate() == before


@pytest.mark.parametrize("compiles", [True, False])
@pytest.mark.parametrize("spawner", [lambda: divide, Divide], ids=["function", "class"])
def test_an_error_names_the_birth_system_and_the_newborn(load, spawner, compiles):
    @ecosim.system
    def share(life: Life, energy: Energy) -> None:
        energy.level /= 1 - life.generation

    with pytest.raises(ecosim.RunError, match=r"tick 1, in share, for entity 6 \(cell\).*ZeroDivisionError"):
        load(share, spawner=spawner(), compile=compiles).run(1)


def searches(body: Body, others: Nearby[Body]) -> None: ...
def names_nothing(ctx: Context) -> None: ...
def plain(body: Body) -> None: ...


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (ecosim.system(searches), "cannot search with Nearby"),
        (ecosim.system(names_nothing), "must name a component"),
        (ecosim.system(plain).only(where="life.generation"), "test the field with an `if`"),
        (ecosim.system(random_order=True)(plain), "in order of birth"),
        (Divide(), "app.on_birth"),
    ],
)
def test_what_cannot_work_at_birth_is_refused(load, system, message):
    with pytest.raises(ecosim.InputError, match=message):
        load(system)
