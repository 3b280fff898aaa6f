"""For each limit in docs/reference/limits.md, a command that asks for a given amount of it."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from PIL import Image

import ecosim
from ecosim.files.toml_text import to_toml

Command = list[str]


class Case(NamedTuple):
    name: str
    limit: int
    command: Callable[[int], Command]
    # The job's work grows with the amount to this power.
    power: int = 1
    # A case with no limit of its own is as large as another limit lets it be. It has nothing to refuse.
    refused: bool = True
    # Whether running it at its limit would take too long, or too many processes.
    only_above: bool = False


def file(name: str, text: str) -> str:
    Path(name).write_text(text, encoding="utf-8")
    return name


def run(world: str, keys: dict[str, Any], *options: Any) -> Command:
    sets = [f"--set={key}={value}" for key, value in keys.items()]
    return [world, "--headless", "--seed=1", "--threads=1", *sets, *map(str, options or ("--ticks", 3))]


def world(document: dict[str, Any], *options: Any) -> Command:
    return run(file("world.toml", to_toml(document)), {}, *options)


def generation(name: str, keys: dict[str, Any], *options: Any) -> Command:
    return run(name, keys, "--generations", 2, *options)


def with_genes(genes: dict[str, Any], founders: int) -> Command:
    return world({"prefabs": {"it": {"genome": genes}}, "spawn": {"it": founders}})


def crossing_over(crossovers: int) -> Command:
    chromosome = {"genes": ["speed"], "sites": 2 * crossovers + 1, "recombination": 0.5}
    return run("forage", {"prefabs.organism.inheritance.chromosomes.one": chromosome}, "--ticks", 200)


def array_gene(length: int) -> dict[str, Any]:
    return {"min": 0, "max": 1, "length": length}


def _founders_in_4_gib() -> int:
    keys = {"prefabs.it.genome.weights": array_gene(10_000)}
    return 4 * 2**30 // ecosim.load("forage", overrides=keys).world.entities.tables["it"].row_bytes


def obstacles(size: int, shape: str) -> Command:
    """A world file of that many bytes, nearly all of them obstacles."""
    rng, head = Random(1), 'extends = "forage"\nsize = [9999, 9999]\nwalls.obstacles = [\n'
    count = (size - len(head) - 1) // len(shape.format(1000, 1000))
    lines = "".join(shape.format(rng.randint(1000, 4999), rng.randint(1000, 4999)) for _ in range(count))
    return run(file("world.toml", f"{head}{lines}]".ljust(size)), {})


def extending(depth: int) -> Command:
    for number in range(depth):
        file(f"{number}.toml", f'extends = "{number - 1}.toml"' if number else 'extends = "forage"')
    return run(f"{depth - 1}.toml", {})


def nested(depth: int) -> Command:
    mod = file("deep.py", "def plugin(app, value=None):\n    pass")
    return run("forage", {"deep.value": f"{'[' * (depth - 2)}1{']' * (depth - 2)}"}, "--mod", mod, "--ticks", 3)


def regions(count: int) -> Command:
    areas = {f"r{number}": {"rect": [2 * number, 0, 2, 50]} for number in range(count)}
    return world({"extends": "forage", "size": [200, 50], "regions": {"areas": areas}})


def landscape(layers: dict[str, Any]) -> Command:
    return world({"extends": "forage", "landscape": layers})


def picture(rows: int) -> Command:
    Image.linear_gradient("L").resize((10_000, rows), Image.Resampling.NEAREST).save("map.png", compress_level=1)
    return landscape({"a": {"file": "map.png"}})


def ascii_grid(side: int) -> Command:
    rows = "".join(f"{row % 10} " * side for row in range(side))
    return landscape({"a": {"file": file("map.asc", f"ncols {side}\nnrows {side}\n{rows}")}})


def paint(points: int) -> Command:
    stroke = f"{{ value = 1, radius = 3, path = {[[each % 50, each % 47] for each in range(points)]} }}"
    return run(file("world.toml", f'extends = "forage"\nlandscape.a.paint = [{stroke}]'), {})


def grid(side: int, cell: str = "O") -> Command:
    rng = Random(1)
    cells = "S" + "".join(rng.choices([cell, "X"], [4, 1], k=side * side - 2)) + "F"
    text = "\n".join(cells[at : at + side] for at in range(0, len(cells), side))
    return run("maze", {"maze.file": file("maze.txt", text)})


def wall_list(count: int, longest: int = 20, reach: int = 5_000) -> Command:
    rng, walls = Random(1), []
    for _ in range(count):
        x, y = (rng.randint(20, reach - longest) for _ in range(2))
        walls.append(f"{x} {y} {x + longest} {y + longest}\n")
    return run("dots", {"course.file": file("walls.txt", f"{count}\n5 5\n0\n{reach} 5\n{''.join(walls)}")})


def chain(limbs: int) -> Command:
    body = {
        "limbs": [{"name": f"l{number}", "length": 0.2} for number in range(limbs)],
        "joints": [{"parent": f"l{number - 1}", "child": f"l{number}"} for number in range(1, limbs)],
    }
    return world({"extends": "walkers", "creatures": body | {"seconds": 1}}, "--generations", 1)


def sweep(seeds: int, combinations: int = 1, *options: Any) -> Command:
    text = f'world = "onemax"\ngenerations = 1\nseeds = {seeds}\nset = {{ evolve.population = 2 }}\n'
    text += f'vary."evolve.pool" = {list(range(1, combinations + 1))}'
    return ["sweep", file("sweep.toml", text), "--out=sweep", *(options or ["--workers=1"])]


def film(width: int) -> Command:
    with ecosim.record(simulation := ecosim.load("forage", seed=1), "run.ecosim", overwrite=True):
        simulation.run(3)
    return ["replay", "run.ecosim", "--export=film.gif", f"--width={width}"]


def crowd(entities: int) -> Command:
    side = min(round((entities * 20) ** 0.5), 10_000)
    return run("forage_10k", {"size": [side, side], "spawn.organism": entities - 100, "food.count": 100}, "--ticks", 1)


ONE = {"evolve.population": 1, "evolve.elites": 0}
CASES = [
    Case("side", 10_000, lambda n: run("forage", {"size": [n, n]}, "--ticks", 3, "--screenshot=a.png"), power=0),
    Case("entities", 5_000_000, crowd),
    Case("columns", _founders_in_4_gib(), lambda n: with_genes({"weights": array_gene(10_000)}, n)),
    Case("prefabs", 256, lambda n: world({"prefabs": {f"p{i}": {"genome": {}} for i in range(n)}})),
    Case("genes", 1_000, lambda n: with_genes({f"g{i}": {"min": 0, "max": 1} for i in range(n)}, 1_000)),
    Case("array genes", 10_000, lambda n: with_genes({"a": array_gene(n // 2), "b": array_gene(n - n // 2)}, 1_000)),
    Case("file", 16 * 2**20, lambda n: obstacles(n, "{{ circle = [{}, {}, 0.5] }},\n")),
    Case("overlapping obstacles", 2**20, lambda n: obstacles(n, "{{ rect = [{}, {}, 4000, 4000] }},\n"), refused=False),
    Case("loci", 100_000, lambda n: with_genes({"z": {"loci": n, "min": 0, "max": 1}}, 1_000)),
    Case("alleles", 255, lambda n: with_genes({"kind": {"alleles": [f"a{i}" for i in range(n)]}}, 1_000), power=2),
    Case("crossovers", 10_000, crossing_over),
    Case("extends", 32, extending),
    Case("nesting", 16, nested),
    Case("number", 10**15, lambda n: run("forage", {"behaviour.wander_range": n}), power=0),
    Case("layers", 5_000, lambda n: run("wolf_sheep", {"size": [n, n]}), power=2),
    Case("picture", 5_000, picture),
    Case("ascii grid", 5_000, ascii_grid, power=2),
    Case("landscape", 16, lambda n: landscape({f"layer{number}": {"value": 1} for number in range(n)})),
    Case("paint", 10_000, paint),
    Case("regions", 64, regions),
    Case("neurons", 64, lambda n: run("brains", {"brains.hidden": n})),
    Case("children", 100, lambda n: run("forage", {"reproduction.children": n}, "--ticks", 200)),
    Case("generated maze", 2_048, lambda n: run("maze", {"maze.size": [n, n]}), power=2),
    Case("maze file", 2_048, grid, power=2),
    Case("finishes", 2_048, lambda n: grid(n, "F"), power=2, refused=False),
    Case("lines", 500_000, lambda n: run("maze", {"maze.file": file("maze.txt", "a title\n" * (n - 1) + "SOF\n")})),
    Case("walls", 100_000, wall_list),
    Case("long walls", 100_000, lambda n: wall_list(n, 4_000), refused=False),
    Case("course", 100_000, lambda n: wall_list(10, reach=n - 5), power=0),
    Case("population", 2_000_000, lambda n: generation("onemax", {"evolve.population": n, "vectors.length": 4})),
    Case(
        "genomes", 2**31 // 2_000_000, lambda n: generation("onemax", {"evolve.population": n, "vectors.length": 10**6})
    ),
    Case("archive", 100_000, lambda n: generation("dots", {"evolve.population": n, "dots.most_steps": 100})),
    Case("genome", 1_000_000, lambda n: generation("onemax", ONE | {"vectors.length": n}, "--out=out")),
    Case("steps", 1_000_000, lambda n: generation("dots", {"dots.most_steps": n})),
    Case("birds", 200_000, lambda n: generation("birds", {"evolve.population": n, "birds.frames": 10})),
    Case("frames", 100_000, lambda n: generation("birds", {"birds.frames": n}, "--screenshot=a.png")),
    Case("points", 1_000, lambda n: generation("birds", {"birds.curves.most_points": n})),
    Case("creatures", 5_000, lambda n: generation("walkers", {"evolve.population": n, "creatures.seconds": 0.1})),
    Case("limbs", 64, chain),
    Case("try", 100_000, lambda n: generation("walkers", ONE | {"creatures.seconds": n / 50})),
    Case("runs", 100_000, sweep, only_above=True),
    Case("combinations", 10_000, lambda n: sweep(1, n)),
    Case("workers", 256, lambda n: sweep(1, 1, f"--workers={n}"), only_above=True),
    Case("threads", 256, lambda n: ["forage_10k", "--headless", "--seed=1", "--ticks=3", f"--threads={n}"]),
    Case("film", 3_840, film, power=2),
]
