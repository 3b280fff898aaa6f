"""World files and experiment files, spoilt as text and as values."""

import json
from pathlib import Path
from random import Random

import ecosim
from ecosim.experiments.planning.experiment_file import read_experiment
from ecosim.experiments.planning.plan import plan_sweep
from ecosim.files import shipped
from ecosim.files.toml_text import parse_toml, to_toml
from tools.fuzzing.cases import Case
from tools.fuzzing.spoiling import spoil_text, spoil_value

TICKS = 5
# More than this is a large job, which a case has no time for. tools/checks/limits.py tries those.
MAX_ENTITIES = 5_000
MAX_COMBINATIONS = 40
EXPERIMENT = """
world = "onemax"
generations = 2
seeds = [1, 5]
samples = 2
sample_seed = 3
control = false
set = { "vectors.length" = 8, evolve = { population = 6 } }
[vary]
"evolve.elites" = { from = 0, to = 1, step = 1 }
"evolve.mutation_step" = { from = 0.1, to = 10, count = 2, log = true }
evolve.mutation_chance = { random = [0.01, 0.5], log = true }
evolve.pool = { random = [1, 5], whole = true }
"""


def spoilt(text: str, rng: Random) -> bytes:
    if rng.random() < 0.25:
        return spoil_text(text, rng)
    document = parse_toml(text, "a sound file")
    for _ in range(rng.choice([1, 1, 2, 3])):
        document = spoil_value(document, rng)
    return to_toml(document if isinstance(document, dict) else {}).encode()


class Worlds:
    """A world that loads must run, and so must the world that it resolves to, with the same result."""

    def __init__(self) -> None:
        self.texts = []
        for name, path in shipped.worlds().items():
            if (simulation := ecosim.load(name, seed=1, threads=1)).world.founder_count <= MAX_ENTITIES:
                self.texts += [path.read_text("utf-8"), to_toml(simulation.run(TICKS).resolved())]

    def make(self, rng: Random) -> Case:
        return Case("world.toml", spoilt(rng.choice(self.texts), rng))

    def check(self, case: Case) -> None:
        simulation = ecosim.load(case.name, seed=1, threads=1)
        simulation.warnings()
        if simulation.world.entities.index.count > MAX_ENTITIES:
            return
        json.dumps(simulation.run(TICKS).summary(), allow_nan=False)
        Path("resolved.toml").write_text(to_toml(simulation.resolved()), encoding="utf-8")
        try:
            again = ecosim.load("resolved.toml", threads=1).run(TICKS)
        except ecosim.InputError as error:
            raise AssertionError(f"its resolved world is refused: {error}") from error
        assert again.state_hash() == simulation.state_hash(), "its resolved world gives another run"


class Experiments:
    """An experiment that is accepted must have as many runs as it was counted to have."""

    def __init__(self) -> None:
        self.texts = [EXPERIMENT] * 3 + [path.read_text("utf-8") for path in shipped.experiments().values()]

    def make(self, rng: Random) -> Case:
        return Case("experiment.toml", spoilt(rng.choice(self.texts), rng))

    def check(self, case: Case) -> None:
        experiment = read_experiment(case.name)
        combinations = experiment.variation.combinations()
        assert len(combinations) == experiment.variation.count, "it has other combinations than were counted"
        if len(combinations) <= MAX_COMBINATIONS:
            planned = plan_sweep(experiment, [], lambda done, total: None, lambda message: None)
            planned.fingerprint()
            assert planned.manifest.runs == len(combinations) * len(experiment.seeds), "it has other runs"
