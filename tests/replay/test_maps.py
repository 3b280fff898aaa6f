"""Maps travel without their files, and a replay shows the ground as it was in each tick."""

from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
from PIL import Image, PngImagePlugin

import ecosim
from ecosim.replay import record_kinds
from ecosim.replay.hash_log import HashLog

WORLD = """
    size = [200, 100]
    [landscape.soil]
    file = "noise.png"
    [landscape.bark]
    value = 0.8
"""


def save_noise(name, seed, shape=(100, 200)):
    (notes := PngImagePlugin.PngInfo()).add_text("Author", "hunter2")
    Image.fromarray(np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)).save(name, pnginfo=notes)


@pytest.fixture
def load(write):
    save_noise("noise.png", 1)
    save_noise("other.png", 2)
    write("world.toml", WORLD)
    return lambda **options: ecosim.load("world.toml", seed=1, threads=1, **options)


def delete_maps():
    for path in Path().glob("*.png"):
        path.unlink()


def assert_shows(replay, tick, layers):
    replay.seek(tick)
    shown = replay.frame().layers
    assert shown.keys() == layers.keys()
    for name, values in layers.items():
        assert np.allclose(shown[name], values, rtol=1e-3, atol=1e-3), (tick, name)


def copy_of_layers(simulation):
    return {name: layer.copy() for name, layer in simulation.world.layers.items()}


def test_a_replay_plays_resumes_and_verifies_without_the_files(load):
    simulation, seen = load(), {}
    paint = [{"value": 0.5, "radius": 3, "path": [[20, 30], [60, 35]]}]
    with ecosim.record(simulation, "run.ecosim"):
        for change in ({"soil.file": "other.png"}, {"bark.value": 0.2}, {"soil.paint": paint}, {"new.value": 3}, {}):
            simulation.run(5)
            seen[simulation.tick] = simulation.state_hash(), copy_of_layers(simulation)
            if change:
                ecosim.change(simulation, {f"landscape.{key}": value for key, value in change.items()})
    delete_maps()
    assert ecosim.verify("run.ecosim") is None
    with ecosim.open_replay("run.ecosim") as replay:
        for tick in (25, 5, 20, 10, 15):
            assert_shows(replay, tick - 4, seen[tick][1])
            assert_shows(replay, tick, seen[tick][1])
            assert replay.state_hash() == seen[tick][0]
    for tick, (state_hash, _) in seen.items():
        assert ecosim.resume("run.ecosim", tick - 2).run(2).state_hash() == state_hash
    fork = ecosim.resume("run.ecosim", 8, overrides={"landscape.soil.range": [0, 2]})
    assert np.array_equal(fork.world.layers["soil"], 2 * seen[10][1]["soil"])


def size_of_replay(simulation, ticks, changes=()):
    with ecosim.record(simulation, "run.ecosim", overwrite=True):
        for change in changes:
            ecosim.change(simulation.run(1), change)
        simulation.run(ticks)
    return Path("run.ecosim").stat().st_size


def test_a_map_is_stored_once_and_no_larger_than_the_arena(load):
    short = size_of_replay(load(), 1)
    assert size_of_replay(load(), 5_000) - short < 5_000 * 25  # a state hash alone is 16 bytes
    sliders = [{"landscape.bark.value": step / 50} for step in range(20)]
    dabs = [{"landscape.soil.paint": [{"value": 1, "radius": 2, "path": [[x, 9]]}]} for x in range(20)]
    assert size_of_replay(load(), 1, sliders + dabs) - short < 40 * 2_500 < 2 * short
    save_noise("noise.png", 1, (1_000, 2_000))
    assert size_of_replay(load(), 1) < 2 * short < Path("noise.png").stat().st_size / 5


def test_steady_layers_are_not_hashed_in_every_tick(load, monkeypatch):
    hashed, digest = [], ecosim.replay.hash_log.xxh3_128_digest
    monkeypatch.setattr("ecosim.replay.hash_log.xxh3_128_digest", lambda data: hashed.append(data) or digest(data))
    size_of_replay(simulation := load(), 500)
    assert sum(getattr(data, "shape", ()) == (200, 100) for data in hashed) == 2
    assert not HashLog(simulation.world.entities).has_changing_layers


def test_what_a_script_writes_to_a_map_is_recorded(load):
    simulation = load()
    with ecosim.record(simulation, "run.ecosim"):
        simulation.run(3).world.layers["bark"][5, 5] = 0.25
        simulation.run(3)
    assert ecosim.verify("run.ecosim") is None
    assert ecosim.resume("run.ecosim", 5).run(1).state_hash() == simulation.state_hash()
    with ecosim.open_replay("run.ecosim") as replay:
        assert_shows(replay, 4, copy_of_layers(simulation))


class Trample(ecosim.System):
    def process(self, dt):
        for name in ("scent", "bark"):
            self.world.layers[name][self.random.integers(200), self.random.integers(100)] = 1


def trampling(app):
    app.add_layer("scent", 0)
    app.add_ground("scent", 0, 2)
    app.add_system(Trample())


def test_layers_that_a_mod_changes_are_recorded_in_each_tick(load):
    simulation, seen = load(mods=[trampling]), {}
    with ecosim.record(simulation, "run.ecosim"):
        for _ in range(4):
            simulation.run(7)
            seen[simulation.tick] = copy_of_layers(simulation)
    assert ecosim.verify("run.ecosim", mods=[trampling]) is None
    assert ecosim.resume("run.ecosim", mods=[trampling]).state_hash() == simulation.state_hash()
    with ecosim.open_replay("run.ecosim") as replay:
        for tick in (7, 28, 14, 21):
            assert_shows(replay, tick, seen[tick])


def test_a_damaged_ground_leaves_the_frames_whole(load):
    size_of_replay(load(), 5)
    with ecosim.open_replay("run.ecosim") as replay:
        (record,) = replay.index.of_kind(record_kinds.LAYERS)
    with Path("run.ecosim").open("r+b") as file:
        file.seek(record.offset + 20)
        file.write(b"spoilt")
    warnings = []
    with ecosim.open_replay("run.ecosim", warn=warnings.append) as replay:
        for tick in (5, 0, 5):
            assert_shows(replay, tick, {})
    assert len(warnings) == 1


def test_results_hold_the_map_and_nothing_else_of_its_file(load, cli):
    first = cli("world.toml", "--headless", "--ticks", 3, "--seed", 1, "--out", "out", "--json").json
    delete_maps()
    assert cli("out/world.toml", "--headless", "--json").json["state_hash"] == first["state_hash"]
    assert "hunter2" not in Path("out/world.toml").read_text()


def test_a_sweep_varies_the_file_and_can_be_rerun_without_it(load, cli, write, no_processes):
    write(
        "sweep.toml",
        """
        world = "world.toml"
        seeds = 1
        ticks = 3
        [vary]
        "landscape.soil.file" = ["noise.png", "other.png"]
        """,
    )
    swept = cli("sweep", "sweep.toml", "--out", "out")
    assert swept.code == 0, swept.err
    hashes = pyarrow.parquet.read_table("out/runs.parquet")["state_hash"].to_pylist()
    assert hashes[0] == load().run(3).state_hash() != hashes[1]
    changed = cli("rerun", "out", 0, "--set", "landscape.soil.file=other.png", "--headless", "--json")
    assert changed.json["state_hash"] == hashes[1]
    delete_maps()
    assert cli("rerun", "out", 1, "--headless", "--json").json["state_hash"] == hashes[1]


def test_a_replay_cannot_make_ecosim_open_a_map(load, monkeypatch):
    simulation, document = load(), ecosim.replay.recorder.world_document
    with monkeypatch.context() as patch:
        naming_a_file = {"landscape": {"soil": {"file": "other.png"}}}
        patch.setattr("ecosim.replay.recorder.world_document", lambda run: document(run) | naming_a_file)
        size_of_replay(simulation, 1)
    with pytest.raises(ecosim.InputError, match="opens no other file"):
        ecosim.resume("run.ecosim")
