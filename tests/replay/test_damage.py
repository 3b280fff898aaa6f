"""Bad files, full disks and killed runs."""

import json
import random
import runpy
import struct
import tracemalloc
from pathlib import Path

import pytest

import ecosim
from ecosim.replay import background_writer, plugin_state
from tests.replay.files import disk_of, recorded, records_of, small, system, with_checksums, write_records
from tests.support.paths import ROOT

pytestmark = pytest.mark.usefixtures("folder")
COMMANDS = [
    ("replay", "bad.ecosim", "--json"),
    ("replay", "bad.ecosim", "--screenshot", "a.png"),
    ("replay", "bad.ecosim", "--verify"),
    ("resume", "bad.ecosim", "--headless", "--ticks", 2),
]
SIGNATURE = b"\x89ecosim\n\x02\0\0\0"
REFUSED = {
    "is empty": b"",
    "not an ecosim replay": b"SQLite format 3\0" + bytes(99),
    "cut off": SIGNATURE[:5],
    "cut off before its first tick": SIGNATURE,
    "corrupt": SIGNATURE + bytes(99),
    "corrupt before": SIGNATURE + with_checksums(b"HEAD", 0, 0, bytes(10**7)),
    "is corrupt before": SIGNATURE + with_checksums(b"HEAD", 0, 0, b"{}", claimed=2**60),
    "format 3, from a newer ecosim": b"\x89ecosim\n\x03\0\0\0" + bytes(99),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_that_cannot_play_is_refused(cli, message):
    Path("bad.ecosim").write_bytes(REFUSED[message])
    for command in COMMANDS:
        outcome = cli(*command)
        assert (outcome.code, outcome.out) == (2, "") and "bad.ecosim: " in outcome.err and message in outcome.err


def test_a_replay_of_format_1_is_refused(cli):
    recorded(small(), 5)
    Path("bad.ecosim").write_bytes(b"\x89ecosim\n\x01\0\0\0" + Path("run.ecosim").read_bytes()[len(SIGNATURE) :])
    for command in COMMANDS:
        outcome = cli(*command)
        assert outcome.code == 2 and "bad.ecosim: it is a replay of format 1" in outcome.err
        assert "reads format 2. Record the run again." in outcome.err


@pytest.mark.parametrize("harm", ["cut off", "corrupt"])
def test_a_damaged_file_plays_as_far_as_it_is_whole(cli, harm):
    simulation, hashes = small(), {}
    simulation.on_tick.append(lambda: hashes.update({simulation.tick: simulation.state_hash()}))
    recorded(simulation, 800)
    whole, reached = Path("run.ecosim").read_bytes(), set()
    for at in range(len(whole) // 5, len(whole), len(whole) // 9):
        rest = bytes([whole[at] ^ 1]) + whole[at + 1 :] if harm == "corrupt" else b""
        Path("bad.ecosim").write_bytes(whole[:at] + rest)
        outcome = cli("replay", "bad.ecosim", "--json")
        assert f"bad.ecosim: the file is {harm}" in outcome.err and harm in outcome.json["damage"]
        reached.add(tick := outcome.json["ticks"])
        assert outcome.json["state_hash"] == hashes[tick]
        resumed = ecosim.resume("bad.ecosim", warn=lambda _: None)
        assert resumed.tick >= tick and resumed.state_hash() == hashes[resumed.tick]
    assert len(reached) >= 3


BAD_VALUES = [None, True, -1, 0, 3, 2**24, 2**62, 10**30, -0.5, 1e300, float("nan"), "", "x\0", "\ud800", [], [[]], {}]


def corrupted_json(text, rng):
    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    document = json.loads(text)
    container, key = rng.choice([*places(document)])
    if rng.random() < 0.15:
        del container[key]
    else:
        container[key] = rng.choice(BAD_VALUES)
    return json.dumps(document).encode()


def corrupt_a_record(records, rng):
    """Change one record. Its checksums will be right, so only its reader's own care protects it."""
    record = rng.choice(records)
    kind, content, way = record[0], record[3], rng.random()
    if way < 0.1:
        record[rng.choice([1, 2])] = rng.choice([-1, 0, 1, 7, 2**40, 2**63 - 1])
    elif way < 0.15:
        record[0] = rng.choice(records)[0]
    elif way < 0.2:
        record[3] = content[: rng.randrange(len(content))]
    elif way < 0.7 and kind in (b"HEAD", b"DONE"):
        record[3] = corrupted_json(content, rng)
    elif way < 0.7 and kind in (b"KEYF", b"METR"):
        end = 8 + struct.unpack_from("<Q", content)[0]
        text = corrupted_json(content[8:end], rng)
        record[3] = struct.pack("<Q", len(text)) + text + content[end:]
    else:
        at, new = rng.randrange(len(content)), rng.choice([b"\xff" * 8, b"\x7f" * 8, rng.randbytes(2)])
        record[3] = content[:at] + new + content[at + len(new) :]


def corrupted_files(simulation, seeds):
    recorded(simulation, 12)
    for seed in seeds:
        corrupt_a_record(records := records_of("run.ecosim"), random.Random(seed))
        write_records("bad.ecosim", records)
        yield seed


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_records_that_lie_give_a_result_or_a_message(cli):
    files = corrupted_files(
        small(["disease"], **{"walls.obstacles": [{"rect": [7, 0, 1, 5]}], "disease.outbreak": 1}), range(50)
    )
    codes = {cli(*command, "--mod", "disease").code for _ in files for command in COMMANDS}
    assert codes >= {0, 2} and codes <= {0, 1, 2}


def test_a_header_from_after_its_frames_is_refused(cli):
    recorded(small(), 5)
    records = records_of("run.ecosim")
    records[0][1:3] = 9, 9
    write_records("bad.ecosim", records)
    assert {cli(*command).code for command in COMMANDS} == {2}


def test_a_keyframe_cannot_part_one_system_from_another():
    simulation = ecosim.load("onemax", seed=1)
    system(simulation, "Scoring").breeding, breeding = 3, system(simulation, "Scoring").breeding
    with ecosim.record(simulation, "run.ecosim"):
        system(simulation, "Scoring").breeding = breeding
    assert ecosim.resume("run.ecosim").run(3).state_hash() == simulation.run(3).state_hash()


def test_a_keyframe_cannot_hand_chipmunk_a_setting():
    """Chipmunk would abort the process at a bad one, so they come only from the checked settings."""
    assert not [key for key in plugin_state.capture(small().app) if key.startswith("physics.")]


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        (b"KEYF", b'"id_slots":1024,', b'"id_slots":33554432,'),
        (b"KEYF", b"[20]", b"[2000000000]"),
        (b"METR", b",1]", b",2000000000]"),
        (b"FRST", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f"),
        (b"FRST", b"\xff\xff\xff\xff\x18", b"\xff\xff\xff\xff\xfe\xff\xff\x7f"),
    ],
)
def test_sizes_are_checked_before_anything_is_allocated(cli, kind, old, new):
    recorded(small(), 0)
    records = records_of("run.ecosim")
    record = next(record for record in records if record[0] == kind and old in record[3])
    record[3] = record[3].replace(old, new, 1)
    if kind != b"FRST":
        record[3] = struct.pack("<Q", struct.unpack_from("<Q", record[3])[0] + len(new) - len(old)) + record[3][8:]
    write_records("bad.ecosim", records)
    tracemalloc.start()
    outcome, (_, peak) = cli(*COMMANDS[3]), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "corrupt" in outcome.err and peak < 2**25


@pytest.mark.posix("a limit on the size of files stands for a full disk")
def test_a_full_disk_stops_the_run_and_leaves_a_file_that_plays(cli, monkeypatch):
    monkeypatch.setattr(background_writer, "FLUSH_SECONDS", 0.01)
    recorded(small(), 1)  # so that no kernel is cached while the disk is full
    with disk_of(60_000):
        outcome = cli("forage", "--seed", 1, "--headless", "--ticks", 10**9, "--record", "full.ecosim")
    assert outcome.code == 1 and "cannot write full.ecosim" in outcome.err and "still plays" in outcome.err
    resumed = cli("resume", "full.ecosim", "--ticks", 5, "--headless", "--json").json
    assert resumed["ticks"] > 100
    assert resumed["state_hash"] == ecosim.load("forage", seed=1).run(resumed["ticks"]).state_hash()


@pytest.mark.posix("a limit on the size of files stands for a full disk")
def test_a_disk_that_is_full_from_the_start_gets_no_file():
    simulation = small()
    with disk_of(100), pytest.raises(ecosim.RunError, match="cannot write"):
        recorded(simulation, 1)
    assert not Path("run.ecosim").exists()


def test_a_mod_that_raises_leaves_every_whole_tick():
    def failing(app):
        class Fail(ecosim.System):
            def process(self, dt):
                assert self.world.tick < 37

        app.add_system(Fail())

    with pytest.raises(ecosim.RunError, match="tick 37"):
        recorded(small([failing]), 99)
    with pytest.warns(UserWarning, match="unfinished"):
        assert ecosim.resume("run.ecosim", mods=[failing]).state_hash() == small().run(36).state_hash()


@pytest.mark.parametrize(("mode", "after"), [("headless", 0.3), ("paused", 2.0)])
def test_a_killed_run_plays_and_resumes(folder, mode, after):
    tool = runpy.run_path(str(ROOT / "tools/checks/kill_replay.py"))
    kill = tool["kill"](folder, "forage", mode, after)
    assert kill.resumes
    assert mode != "paused" or kill.kept == kill.ran == tool["PAUSE_AT"]
