"""A mod's fitness functions, operators, strategies, tasks and brain wiring: what they get, and what they may give."""

import textwrap

import pytest

import ecosim
from tools.results import results_in

HEAD = """
import random as python_random
import numpy as np
import ecosim
from ecosim.genetics import GenomeBatch, GenomeSpec, Strategy, Task
from ecosim.plugins.generational.vectors import Vectors
"""
REALS = {"vectors": {"length": 5, "symbols": 0, "low": -10, "high": 10}, "evolve.population": 20}
# It needs several parents, and its elite is a view of its own array.
STRATEGY = """
class Elitist(Strategy):
    parents = None

    def ask(self, count, random):
        if self.parents is None:
            return self.task.kind.founders(count, random)
        genomes = GenomeBatch(*self.parents)
        return genomes.take(np.random.randint(len(genomes.genes), size=count), self.task.kind)

    def tell(self, results):
        first, second = np.argsort(-results.fitness, kind="stable")[:2]
        best = results.brood.take(np.array([first, second]), self.task.kind)
        self.parents = best.genes, best.lengths
        results.brood.genes[:] = 0
        results.fitness[:] = 0

def plugin(app):
    app.offer("strategy", "elitist", Elitist)
"""


@pytest.fixture
def mod(write):
    return lambda source, name="mine.py": write(name, HEAD + textwrap.dedent(source))


def offering(kind, function):
    return f"def plugin(app):\n    app.offer({kind!r}, 'mine', {function})"


def test_a_fitness_that_changes_what_it_is_given_leaves_the_population_alone(mod):
    source = """
        def in_place(measures):
            gap = measures["genes"]
            gap -= 3
            return -(gap * gap).sum(axis=1)

        def plugin(app):
            app.offer("fitness", "mine", in_place)
    """
    pure = offering("fitness", "lambda measures: -((measures['genes'] - 3) ** 2).sum(axis=1)")
    changing, plain = (
        ecosim.load("onemax", seed=1, overrides=REALS | {"evolve.fitness": "mine"}, mods=[mod(each)]).run(generations=9)
        for each in (source, pure)
    )
    best = changing.summary()["best"]
    assert best["fitness"] == pytest.approx(-sum((gene - 3) ** 2 for gene in best["genes"]))
    assert changing.state_hash() == plain.state_hash()


def test_a_selection_that_changes_the_fitnesses_does_not_change_the_elites(mod):
    source = offering(
        "selection", "lambda fitness, count, random: (fitness.sort(), random.integers(20, size=count))[1]"
    )
    changes = REALS | {"evolve.selection": "mine", "evolve.elites": 1, "evolve.mutation_chance": 1}
    best = ecosim.load("onemax", seed=1, overrides=changes, mods=[mod(source)]).run(generations=20).metrics()["best"]
    assert list(best) == sorted(best)


def test_a_strategy_that_changes_its_results_leaves_the_population_alone(mod):
    simulation = ecosim.load("drift", seed=1, overrides={"evolve.strategy": "elitist"}, mods=[mod(STRATEGY)])
    assert simulation.run(generations=1).summary()["alleles"]["frequency"] == 0.5


def genes(change):
    return f"lambda genomes, spec, random: genomes._replace(genes={change})"


def asking(genomes):
    return f"type('Mine', (Strategy,), {{'ask': lambda self, count, random: {genomes}, 'tell': lambda *_: None}})"


FAULTS = [
    ("fitness", "lambda measures: None", "real numbers"),
    ("fitness", "lambda measures: measures['genes'].sum(axis=1) + 1j", "real numbers"),
    ("fitness", "lambda measures: ['1'] * 20", "real numbers"),
    ("fitness", "lambda measures: measures['genes']", "shape (20, 5)"),
    ("fitness", "lambda measures: np.full(20, np.nan)", "NaN"),
    ("fitness", "lambda measures: measures['gens']", "line 8: KeyError"),
    ("selection", "lambda fitness, count, random: np.full(count, -1)", "index -1"),
    ("selection", "lambda fitness, count, random: np.full(count, 20)", "index 20"),
    ("selection", "lambda fitness, count, random: fitness", "integers"),
    ("selection", "lambda fitness, count, random: fitness > 0", "integers"),
    ("selection", "lambda fitness, count, random: np.arange(count - 2)", "shape (18,)"),
    ("crossover", "lambda first, second, spec, random: first.genes", "an array"),
    ("crossover", "lambda first, second, spec, random: first._replace(genes=first.genes[:10])", "20 rows"),
    ("mutation", "lambda genomes, spec, random: None", "gave None"),
    ("mutation", genes("genomes.genes * np.nan"), "nan as gene 0"),
    ("mutation", genes("genomes.genes + 20"), "outside -10 to 10"),
    ("mutation", genes("genomes.genes[:, :3]"), "longer than its row"),
    ("mutation", "lambda genomes, spec, random: genomes._replace(lengths=genomes.lengths - 1)", "length of 4"),
    ("strategy", asking("GenomeBatch(np.full((count, 5), np.inf), np.full(count, 5))"), "inf as gene 0"),
    ("strategy", asking("self.task.kind.founders(count - 1, random)"), "shape (19,)"),
]


@pytest.mark.parametrize(("kind", "function", "cause"), FAULTS)
def test_a_wrong_result_stops_the_run_and_names_the_mod(cli, write, mod, kind, function, cause):
    world = f'extends = "onemax"\nvectors = {{ length = 5, symbols = 0, low = -10, high = 10 }}\nevolve.{kind} = "mine"'
    run = "--headless", "--generations", 3, "--set", "evolve.population=20"
    outcome = cli(write("w.toml", world), *run, "--mod", mod(offering(kind, function)))
    assert outcome.code == 1
    assert all(part in outcome.err for part in ("mine.py failed", f"{kind} 'mine'", cause)), outcome.err


@pytest.mark.parametrize(
    ("world", "function", "cause"),
    [
        ("onemax", genes("genomes.genes + 0.5"), "not whole"),
        ("onemax", genes("genomes.genes.astype(int) + 2**16"), "outside 0 to 1"),
        ("birds_classic", genes("genomes.genes * np.nan"), "nan as gene 0"),
        ("maze_classic", "lambda genomes, spec, random: spec.steps.fill(0)", "read-only"),
        ("birds_classic", "lambda genomes, spec, random: spec.limits.fill(0)", "read-only"),
    ],
)
def test_a_mutation_is_checked_against_each_genome_spec(mod, world, function, cause):
    mods = [mod(offering("mutation", function))]
    with pytest.raises(ecosim.RunError, match=f"mine.py failed.*mutation 'mine'.*{cause}"):
        ecosim.load(world, seed=1, overrides={"evolve.mutation": "mine"}, mods=mods).run(generations=2)


def test_whole_floats_lists_and_anything_beyond_a_genomes_length_are_accepted(mod):
    genomes = "GenomeBatch([[3.0, 1.0, float('nan')]] * count, [2] * count)"
    changes = {"evolve.strategy": "mine", "evolve.population": 3}
    simulation = ecosim.load("maze", seed=1, overrides=changes, mods=[mod(offering("strategy", asking(genomes)))])
    assert simulation.run(generations=2).summary()["best"]["steps"] == 2


@pytest.mark.parametrize(
    ("grows", "measures", "cause"),
    [
        (False, "{'genes': self.genes, 'lost': np.zeros(100, int)}", "'lost'"),
        (False, "{'genes': self.genes[1:]}", "a row for each genome"),
        (False, "{'genes': self.genes, 'reached': np.ones(100, bool)}", "'steps'"),
        (True, "{'genes': self.genes}", "genomes grow should measure 'steps'"),
    ],
)
def test_a_tasks_outcome_is_checked(write, mod, grows, measures, cause):
    source = f"""
        class Mine(Task):
            fitness, kind = "sum", GenomeSpec(3, 3, grows={grows})

            def begin(self, genomes, elites):
                self.genes, self.over = genomes.genes, True

            def outcome(self):
                return GenomeBatch(self.genes, np.full(len(self.genes), 3)), {measures}, None

        def plugin(app):
            app.add_system(task := Mine(), phase="move")
            app.offer("task", "mine", task)
            app.offer("fitness", "sum", lambda measures: measures["genes"].sum(axis=1))
    """
    with pytest.raises(ecosim.RunError, match=f"mine.py failed.*task 'mine'.*{cause}"):
        ecosim.load(write("w.toml", "[evolve]"), mods=[mod(source)]).run(generations=1)


def test_what_is_no_strategy_is_refused(mod):
    with pytest.raises(ecosim.InputError, match=r"mine\.py.*gives a Strategy"):
        ecosim.load("onemax", overrides={"evolve.strategy": "mine"}, mods=[mod(offering("strategy", "dict"))])


def brain(kind, function, mod):
    key, usual = {"brain input": ("inputs", "food"), "brain output": ("outputs", "turn")}[kind]
    changes = {f"brains.{key}": [usual, "mine"], "spawn.organism": 20}
    return ecosim.load("brains", seed=1, overrides=changes, mods=[mod(offering(kind, function))])


@pytest.mark.parametrize(
    ("kind", "function", "cause"),
    [
        ("brain input", "lambda world, prefab: np.nan", "finite"),
        ("brain input", "lambda world, prefab: '1'", "finite"),
        ("brain input", "lambda world, prefab: world.columns_of(prefab, ecosim.Life).age.__itruediv__(9)", "read-only"),
        (
            "brain output",
            "lambda world, prefab, values: world.columns_of(prefab, ecosim.Body).radius.fill(-1)",
            "radius",
        ),
    ],
)
def test_a_wrong_brain_input_or_output_names_the_mod(mod, kind, function, cause):
    with pytest.raises(ecosim.RunError, match=f"mine.py failed at tick 1, in {kind} 'mine'.*{cause}"):
        brain(kind, function, mod).run(1)


DRAW = "(np.random.random() + python_random.random())"


@pytest.mark.parametrize(
    ("kind", "function"),
    [
        ("fitness", f"lambda measures: [{DRAW} for _ in measures['genes']]"),
        ("selection", f"lambda fitness, count, random: [int(10 * {DRAW}) for _ in range(count)]"),
        ("crossover", f"lambda first, second, spec, random: first._replace(genes=first.genes * {DRAW} / 2)"),
        ("mutation", genes(f"genomes.genes * {DRAW} / 2")),
        ("strategy", asking(f"GenomeBatch(np.full((count, 5), {DRAW}), np.full(count, 5))")),
        (
            "strategy",
            asking("GenomeBatch(np.full((count, 5), getattr(self, 'drawn', 0)), np.full(count, 5))").replace(
                "'tell'", f"'process': lambda self, dt: setattr(self, 'drawn', {DRAW}), 'tell'"
            ),
        ),
        ("brain input", f"lambda world, prefab: {DRAW}"),
        ("brain output", f"lambda world, prefab, values: world.columns_of(prefab, ecosim.Body).mass.fill(1 + {DRAW})"),
    ],
)
def test_a_mods_own_random_numbers_repeat_with_the_seed(mod, kind, function):
    def state():
        if kind.startswith("brain"):
            return brain(kind, function, mod).run(4).state_hash()
        changes = REALS | {f"evolve.{kind}": "mine"}
        return (
            ecosim.load("onemax", seed=1, overrides=changes, mods=[mod(offering(kind, function))]).run(4).state_hash()
        )

    assert state() == state()


def test_a_mods_offer_replaces_a_built_in_one_whatever_the_mod_is_called(mod):
    source = "def plugin(app): app.offer('fitness', 'sum', lambda measures: np.full(300, 7))"
    for name in ("aardvark.py", "zebra.py"):
        assert ecosim.load("onemax", mods=[mod(source, name)]).run(1).summary()["best"]["fitness"] == 7


@pytest.mark.parametrize("world", ["onemax", "dots", "maze", "birds"])
def test_the_champion_of_a_mods_strategy_scores_its_logged_fitness(cli, mod, world):
    options = "--headless", "--json", "--mod", mod(STRATEGY)
    run = cli(world, *options, "--seed", 1, "--generations", 3, "--set", "evolve.strategy=elitist", "--out", "out").json
    again = cli("out/champion.toml", *options)
    assert (again.json["best"], again.json["evaluations"]) == (run["best"], 1)
    assert "arning" not in again.err


def test_the_champion_of_a_mods_fitness_and_operators_scores_its_logged_fitness(cli, mod):
    source = """
        def plugin(app, power: int):
            app.offer("fitness", "mine", lambda measures: measures["genes"].sum(axis=1) ** power)
            app.offer("selection", "mine", lambda fitness, count, random: np.argsort(fitness)[-2:].repeat(count // 2))
    """
    options = "--headless", "--json", "--mod", mod(source)
    sets = "--set", "evolve.fitness=mine", "--set", "evolve.selection=mine", "--set", "mine.power=2"
    run = cli("onemax", *options, *sets, "--generations", 3, "--out", "out").json
    assert cli("out/champion.toml", *options).json["best"] == run["best"]
    assert "--mod mine.py" in cli("out/champion.toml", "--headless").err


@pytest.mark.parametrize(
    ("world", "change"),
    [
        ("dots_inertia", {"size": [2000, 2000]}),
        ("dots", {"course.goal": [100, 100]}),
        ("dots", {"evolve.strategy": "classic"}),
        ("maze", {"maze.seed": 5}),
        ("birds", {"evolve.fitness": "height"}),
        ("birds", {"evolve.population": 7}),
        ("hawk_dove", {"hawk_dove.value": 3}),
        ("breeder", {"seed": 2}),
        ("onemax", {"vectors.symbols": 3}),
    ],
)
def test_the_champion_scores_its_logged_fitness_after_a_change(folder, world, change):
    start = {"course.goal": [799, 775], "course.start": [700, 400], "dots.reach": 0.01} if "size" in change else {}
    with results_in(folder, simulation := ecosim.load(world, seed=1, overrides=start)):
        ecosim.change(simulation.run(generations=3), change)
        best = simulation.run(generations=1).summary()["best"]
    assert ecosim.load("champion.toml", seed=9).run().summary()["best"] == best
