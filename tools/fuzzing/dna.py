"""Genomes as text: the `evolve.founders` of a champion's file, or of `--set`."""

import json
import tomllib
from pathlib import Path
from random import Random
from typing import Any

import ecosim
from ecosim.files.toml_text import parse_assignment, to_toml
from tools.fuzzing.cases import Case
from tools.fuzzing.spoiling import spoil_text, spoil_value
from tools.results import results_in

# Every kind of genome, with short tries.
WORLDS = [
    ("birds", {"birds.frames": 30}),
    ("birds_classic", {"birds.frames": 30}),
    ("walkers", {"creatures.seconds": 0.2}),
    ("flyers", {"creatures.seconds": 0.2}),
    ("dots", {"dots.most_steps": 40, "dots.length": 12}),
    ("dots_classic", {"dots.most_steps": 40, "dots.length": 12}),
    ("dots_inertia", {"dots.most_steps": 40, "dots.length": 12}),
    ("maze", {"maze.size": [4, 4]}),
    ("maze_classic", {}),
    ("onemax", {"vectors.length": 8}),
    ("onemax", {"vectors.length": 8, "vectors.symbols": 0, "vectors.low": -2}),
    ("breeder", {}),
    ("drift", {}),
]


def champion_of(simulation: ecosim.Simulation, folder: Path) -> list[Any] | None:
    """The genome that one generation writes out."""
    folder.mkdir(exist_ok=True)
    with results_in(folder, simulation):
        simulation.run(generations=1)
    return tomllib.loads((folder / "champion.toml").read_text(encoding="utf-8"))["evolve"]["founders"][0]


class Dna:
    """A genome that is accepted must be the one that is tried, and must breed."""

    def __init__(self) -> None:
        self.genomes: list[tuple[str, Any]] = []
        for number, (world, short) in enumerate(WORLDS):
            overrides = short | {"evolve.population": 1, "evolve.founders": []}
            for seed in (1, 2):
                simulation = ecosim.load(world, seed=seed, overrides=overrides, threads=1)
                self.genomes.append((f"run{number}/world.toml", champion_of(simulation, Path(f"run{number}"))))

    def make(self, rng: Random) -> Case:
        (world, genome), way = rng.choice(self.genomes), rng.random()
        founders = [rng.choice(self.genomes)[1] if way < 0.05 else genome]
        for _ in range(rng.choice([1, 1, 2, 4]) if 0.1 < way < 0.6 else 0):
            founders = spoil_value(founders, rng)
        as_option = rng.random() < 0.5
        text = to_toml({"founders": founders}) if way < 0.6 or not as_option else f"founders={json.dumps(founders)}"
        content = spoil_text(text, rng) if way > 0.6 else text.encode()
        head = b"evolve." if as_option else f'extends = "{world}"\n[evolve]\n'.encode()
        return Case("option.txt" if as_option else "champion.toml", head + content, (world, 0.05 <= way <= 0.1))

    def check(self, case: Case) -> None:
        world, sound = case.known
        try:
            if case.name == "champion.toml":
                simulation = ecosim.load(case.name, threads=1)
                given = tomllib.loads(case.content.decode().replace("\r\n", "\n").replace("\r", "\n"))["evolve"]
            else:
                key, value = parse_assignment(case.content.decode(errors="surrogateescape"))
                simulation, given = ecosim.load(world, overrides={key: value}, threads=1), {key.split(".")[-1]: value}
        except ecosim.InputError as error:
            assert not sound, f"a sound genome was refused: {error}"
            raise
        tried, (task,) = champion_of(simulation, Path("out")), simulation.app.offers.of("task").values()
        for genome in given.get("founders", ()):
            kept = tried[: len(genome)] if task.kind.grows else tried
            assert kept == genome and "true" not in json.dumps(genome), f"{genome} was read as {tried}"
        json.dumps(simulation.run(generations=1).summary(), allow_nan=False)
