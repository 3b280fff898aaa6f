"""Replays and pedigrees: damaged as a disk would, and forged with their checksums made right again."""

import io
import json
import struct
from collections.abc import Iterator
from contextlib import closing, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import ecosim
from ecosim.cli import main
from ecosim.files.results.pedigree_export import read_pedigree
from ecosim.replay import Replay
from ecosim.replay.container import Content, LogReader, LogWriter
from ecosim.replay.interventions import intervene
from ecosim.run.intervention import Intervention
from tools.fuzzing.cases import Case
from tools.fuzzing.spoiling import VALUES, spoil_bytes, spoil_list, spoil_value

SMALL_ARENA = {"size": [16, 16], "spawn.organism": 20, "food.count": 12}
RUNS = [
    ("forage", SMALL_ARENA | {"walls.obstacles": [{"rect": [7, 0, 1, 5]}], "disease.outbreak": 1}, ["disease"]),
    ("forage", SMALL_ARENA | {"heredity": True, "metrics.every": 2}, []),
    ("brains", SMALL_ARENA, []),
    ("predators", {}, []),
    ("split", {}, []),
    ("dots", {"evolve.population": 6, "dots.most_steps": 5, "dots.length": 5}, []),
    ("maze", {"evolve.population": 6, "maze.size": [3, 3]}, []),
    ("birds", {"evolve.population": 4, "birds.frames": 5}, []),
    ("walkers", {"evolve.population": 3, "creatures.seconds": 0.1}, []),
    ("onemax", {"evolve.population": 6, "vectors.length": 8}, []),
    ("forage", SMALL_ARENA | {"landscape.a.gradient": {"x": [0, 1], "y": [0, 2]}, "landscape.b.value": 1}, []),
]
TICKS = 12
KINDS = [kind for kind in vars(ecosim.replay.record_kinds).values() if isinstance(kind, bytes)]
JSON_VALUES = [*VALUES, None, "\ud800", {"$array": ["<f8", [0]]}, {"$array": ["<i8", [1, 1]]}, "|b1", "<U1", ">f2"]
RUN_ON = ("--headless", "--ticks", 7, "--threads", 1, "--force")


def command(*arguments: Any) -> int:
    with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
        code = main([*map(str, arguments)])
    assert "MemoryError" not in said.getvalue() and "not enough memory" not in said.getvalue(), said.getvalue()
    return code


def shown(replay: Replay) -> Iterator[tuple[int, Any]]:
    """Each tick, and all that is seen of it."""
    for tick in range(replay.span[0], min(replay.span[1], replay.span[0] + 10 * TICKS) + 1):
        replay.seek(tick)
        frame = replay.frame()
        columns = [
            (prefab, name, cells.tobytes()) for prefab, own in frame.entities.items() for name, cells in own.items()
        ]
        marks = [(mark.kind, mark.colour, mark.text, mark.shapes.tobytes()) for mark in frame.draw_commands]
        yield frame.tick, (replay.state_hash(), columns, marks)


@dataclass
class Original:
    content: bytes
    records: list[Content]
    mods: list[str]
    ticks: dict[int, Any]
    # The state hashes that resuming at each tick gives.
    states: dict[int, str]

    @staticmethod
    def of(path: Path, mods: list[str]) -> "Original":
        with closing(LogReader.open(path)) as log:
            records = [(record.kind, record.first, record.last, log.read(record)) for record in log.records()]
        with ecosim.open_replay(path) as replay:
            ticks = dict(shown(replay))
        states = {tick: ecosim.resume(path, tick, mods=mods, threads=1).state_hash() for tick in [*ticks][::6]}
        return Original(path.read_bytes(), records, mods, ticks, states)


def with_checksums(records: list[Content]) -> bytes:
    LogWriter(file := io.BytesIO()).append(records)
    return file.getvalue()


def forged(content: bytes, rng: Random) -> bytes:
    """Whatever its kind, a record holds JSON, or JSON after its length and before its arrays, or other bytes."""
    with suppress(ValueError, struct.error):
        if content.startswith((b"{", b"[")) and rng.random() < 0.9:
            return json.dumps(spoil_value(json.loads(content), rng, JSON_VALUES)).encode()
        end = 8 + struct.unpack_from("<Q", content)[0]
        value, arrays = json.loads(content[8:end]), content[end:]
        if rng.random() < 0.7:
            value = spoil_value(value, rng, JSON_VALUES)
        else:
            arrays = spoil_bytes(arrays, rng).ljust(len(arrays), b"\0")
        return struct.pack("<Q", len(text := json.dumps(value).encode())) + text + arrays
    return spoil_bytes(content, rng)


class Replays:
    """Damage may shorten a replay, if it says so, but never changes what is shown or resumed. Forgery may."""

    def __init__(self, runs: list[tuple[str, dict[str, Any], list[str]]] = RUNS) -> None:
        self.originals, path = [], Path("sound.ecosim")
        for world, overrides, mods in runs:
            simulation = ecosim.load(world, seed=1, overrides=overrides, mods=mods, threads=1)
            with ecosim.record(simulation, path, overwrite=True):
                simulation.run(TICKS // 2 - 1)
                if world == "forage":
                    simulation.spawn("organism", at=(3, 3))
                simulation.run(3)
                ecosim.change(simulation, {"evolve.mutation_chance" if "evolve.population" in overrides else "dt": 0.2})
                simulation.run(1)
                if world == "forage":
                    eldest = int(simulation.population()["id"][0])
                    intervene(simulation, Intervention("a swap", added=(("food", 2.5, 2.5),), removed=(eldest,)))
                simulation.run(TICKS - simulation.tick)
            self.originals.append(Original.of(path, mods))
        forking = "--from-tick", 3, "--seed", 2, "--record", "fork.ecosim"
        assert command("resume", path, *forking, *RUN_ON, *(f"--mod={mod}" for mod in mods)) == 0
        self.originals.append(Original.of(Path("fork.ecosim"), mods))

    def make(self, rng: Random) -> Case:
        original, way = rng.choice(self.originals), rng.random()
        records, tick = list(original.records), rng.choice([*original.states])
        if way < 0.2:
            return Case("run.ecosim", spoil_bytes(original.content, rng), (original, tick, True))
        if way < 0.25:
            records = spoil_list(records, rng)
        for _ in range(rng.choice([1, 1, 1, 2, 3]) if way >= 0.25 else 0):
            kind = rng.choice(sorted({record[0] for record in records}))
            at = rng.choice([at for at, record in enumerate(records) if record[0] == kind])
            record: list[Any] = list(records[at])
            if (part := rng.choice([0, 1, 2, *[3] * 17])) == 3:
                record[3] = forged(record[3], rng)
            else:
                others = [-1, 0, 1, 7, TICKS, 2**40, 2**63 - 1] if part else KINDS
                record[part] = rng.choice([*others, rng.choice(records)[part]])
            records[at] = tuple(record)
        return Case("run.ecosim", with_checksums(records), (original, tick, False))

    def check(self, case: Case) -> None:
        original, tick, damaged = case.known
        mods = [f"--mod={mod}" for mod in original.mods]
        with ecosim.open_replay(case.name, warn=lambda _: None) as replay:
            ticks = dict(shown(replay))
            replay.seek(tick)
            ticks[replay.frame().tick] = ticks.get(replay.tick)
            replay.check_whole()
            if damaged:
                assert ticks.items() <= original.ticks.items(), "it shows a frame that was not recorded"
                assert replay.damage or ticks == original.ticks, "it is shorter, and does not say so"
            whole = not replay.damage
        command("replay", case.name, "--tick", tick, "--screenshot", "picture.png", "--force")
        verified = command("replay", case.name, "--verify", "--json", *mods) == 0
        assert verified or not (damaged and whole), "it does not verify, and names no damage"
        command("resume", case.name, "--json", "--out", "out", *RUN_ON, *mods)
        command("pedigree", "out", "--force")
        command("resume", case.name, "--from-tick", tick, "--seed", 5, "--record", "again.ecosim", *RUN_ON, *mods)
        if damaged:
            resumed = ecosim.resume(case.name, tick, mods=original.mods, threads=1, warn=lambda _: None)
            assert resumed.state_hash() == original.states[tick], "it resumes to another state"


class Pedigrees:
    """A damaged pedigree is refused or has the same rows. One with any values in its columns exports or is refused."""

    def __init__(self) -> None:
        small = [f"--set={key}={value}" for key, value in SMALL_ARENA.items()]
        assert command("forage", "--headless", "--seed", 1, "--ticks", 300, "--out", "run", "--force", *small) == 0
        self.content, self.table = Path("run/pedigree.parquet").read_bytes(), read_pedigree(Path("run")).table

    def make(self, rng: Random) -> Case:
        if rng.random() < 0.5:
            return Case("pedigree.parquet", spoil_bytes(self.content, rng), True)
        rows = spoil_list(self.table.to_pylist(), rng)
        for row in rng.choices(rows, k=3) if rows else ():
            name = rng.choice(["id", "first_parent", "second_parent", "born", "died"])
            row[name] = rng.choice([None, -1, 0, 1, row["id"], 2**63 - 1, -(2**63)])
        if rows:
            rng.choice(rows)[rng.choice(["prefab", "cause"])] = rng.choice([None, "", "=1", "\0", "a\nb"])
        pq.write_table(pa.Table.from_pylist(rows, self.table.schema), file := io.BytesIO())
        return Case("pedigree.parquet", file.getvalue(), False)

    def check(self, case: Case) -> None:
        for living in ([], ["--living"]):
            command("pedigree", case.name, "--force", *living)
        table = read_pedigree(Path(case.name)).table
        if case.known:
            numbers = [name for name in table.column_names if name in self.table.column_names]
            assert table.select(numbers).to_pydict() == self.table.select(numbers).to_pydict(), "it has other rows"
