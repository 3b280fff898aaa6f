"""Real processes: the tables are the same however the runs were shared out, and whatever was killed."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from ecosim.experiments.running import cluster
from ecosim.experiments.running.worker_interface import WORKER_DIED
from tests.support.processes import KILLED, OWN_TERMINAL, press_ctrl_c

EXPERIMENT = """
world = "forage"
ticks = 150
seeds = 4
[vary]
"food.count" = [40, 80]
"""
# The mod draws on `random` and keeps a count in a module beside it, so a run that another disturbed would differ.
MOD = """
import os, random, time
from contextlib import contextmanager
from pathlib import Path
import ecosim

class Tax(ecosim.System):
    def process(self, dt):
        import rates
        rates.calls += 1
        for (energy,) in self.columns(ecosim.Energy):
            energy.level -= random.random() * rates.calls / 1000
        if self.world.tick == 50:
            seed = self.world.streams.seed
            Path(f"seen-{os.getpid()}").touch()
            if Path(f"crash-{seed}").exists():
                os._exit(9)
            while Path(f"hold-{seed}").exists():
                Path(f"held-{os.getpid()}").touch()
                time.sleep(0.02)

@contextmanager
def receipt(world, folder):
    yield
    (folder / "receipt.txt").write_text(f"seed {world.streams.seed}")

def plugin(app):
    app.add_system(Tax())
    app.add_output(receipt)
"""
SWEEP = "sweep", "trial.toml", "--mod", "own/tax.py", "--out"


@pytest.fixture(scope="module")
def reference():
    return {}


@pytest.fixture
def same_as_one_worker(reference, write, folder, cli, rows):
    def tables(name):
        receipts = [(folder / name / f"runs/{run}/receipt.txt").read_text() for run in range(8)]
        return rows(f"{name}/runs.parquet"), rows(f"{name}/series.parquet"), receipts

    (folder / "own").mkdir()
    write("trial.toml", EXPERIMENT), write("own/tax.py", MOD), write("own/rates.py", "calls = 0")
    if not reference:
        assert cli(*SWEEP, "one", "--workers", 1).code == 0
        [seen] = folder.glob("seen-*")
        seen.unlink()
        reference["tables"] = tables("one")
        assert len({row["state_hash"] for row in reference["tables"][0]}) == 8
    return lambda name: tables(name) == reference["tables"]


def wait_for(find):
    deadline = time.monotonic() + 240
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def held_worker(folder):
    """The worker that the mod is holding in the middle of a run."""
    return psutil.Process(int(wait_for(lambda: list(folder.glob("held-*")))[0].name.removeprefix("held-")))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_workers_are_reused_and_give_the_same_tables(same_as_one_worker, cli, folder):
    assert cli(*SWEEP, "two", "--workers", 2).code == 0
    assert len(list(folder.glob("seen-*"))) == 2
    assert same_as_one_worker("two")


@pytest.mark.parametrize(("stop", "code"), [(subprocess.Popen.kill, KILLED), (press_ctrl_c, 130)])
def test_a_stopped_sweep_leaves_no_worker_and_continues(stop, code, same_as_one_worker, start, folder, cli, request):
    (folder / "hold-3").touch()
    sweep = start("ecosim", *SWEEP, "out", "--workers", 1, stderr=subprocess.PIPE, text=True, **OWN_TERMINAL)
    worker = held_worker(folder)
    while not sweep.stderr.readline().startswith("2 of 8"):
        assert sweep.poll() is None
    stop(sweep)
    assert "Traceback" not in sweep.communicate(timeout=60)[1]
    assert sweep.returncode == code
    wait_for(lambda: has_ended(worker))
    (folder / "hold-3").unlink()
    request.getfixturevalue("no_processes")
    assert "2 were there already" in cli(*SWEEP, "out").out
    assert same_as_one_worker("out")


def test_a_killed_sweep_with_no_mods_leaves_no_worker_and_continues(start, write, cli, rows, request):
    """Its workers start only after the planning, and worlds.parquet is written while they run."""
    command = "sweep", write("trial.toml", EXPERIMENT.replace("150", "2000")), "--out"
    sweep = start("ecosim", *command, "out", "--workers", 2, stderr=subprocess.PIPE, text=True)
    while not re.match(r"[1-7] of 8", sweep.stderr.readline()):
        assert sweep.poll() is None
    workers = psutil.Process(sweep.pid).children()
    sweep.kill()
    sweep.wait()
    wait_for(lambda: all(map(has_ended, workers)))
    assert len(workers) >= 2
    request.getfixturevalue("no_processes")
    assert "there already" in cli(*command, "out").out
    assert cli(*command, "unbroken").code == 0
    for table in ("runs", "series", "worlds"):
        assert rows(f"out/{table}.parquet") == rows(f"unbroken/{table}.parquet")


@pytest.mark.parametrize("options", [("--mod", "own/tracer.py"), ()], ids=["mod", "installed plugin"])
def test_no_worker_is_forked_from_a_process_that_has_run_a_users_plugin(options, start, write, folder):
    (folder / "own/tracer-1.dist-info").mkdir(parents=True)
    write("own/tracer-1.dist-info/METADATA", "Name: tracer\nVersion: 1\n")
    write("own/tracer-1.dist-info/entry_points.txt", "[ecosim.plugins]\ntracer = tracer:plugin\n")
    tracer = """
    import os

    def plugin(app):
        assert vars(os).setdefault("traced", os.getpid()) == os.getpid()
    """
    write("own/tracer.py", tracer)
    write("trial.toml", 'world = "forage"\nticks = 1\nseeds = 1\nset.tracer = true')
    path = os.pathsep.join([*([] if options else [str(folder / "own")]), *sys.path])
    sweep = start("ecosim", "sweep", "trial.toml", "--out", "out", *options, env=os.environ | {"PYTHONPATH": path})
    assert sweep.wait(timeout=240) == 0


def test_ctrl_c_while_a_worker_imports_gives_no_traceback(same_as_one_worker, start, folder):
    def importing():
        """The worker that replaces a dead one is started afresh, and NumPy is among the first that it loads."""
        with suppress(psutil.Error, OSError):  # a process cannot be examined just as it starts or ends
            fresh = [each for each in psutil.Process(sweep.pid).children() if "spawn_main" in str(each.cmdline())]
            return any("numpy" in part.path for each in fresh for part in each.memory_maps())

    (folder / "crash-1").touch()
    sweep = start("ecosim", *SWEEP, "out", "--workers", 1, stderr=subprocess.PIPE, text=True, **OWN_TERMINAL)
    wait_for(importing)
    press_ctrl_c(sweep)
    assert "Traceback" not in sweep.communicate(timeout=60)[1]
    assert sweep.returncode == 130


def test_the_run_of_a_killed_worker_is_done_again(same_as_one_worker, start, folder):
    (folder / "hold-3").touch()
    sweep = start("ecosim", *SWEEP, "out", "--workers", 1)
    held_worker(folder).kill()
    (folder / "hold-3").unlink()
    assert sweep.wait(timeout=240) == 0
    assert same_as_one_worker("out")


def test_a_run_that_always_kills_its_worker_fails_alone(same_as_one_worker, cli, folder, rows, write, monkeypatch):
    (folder / "crash-2").touch()
    (temporary := folder / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", None)
    write("trial.toml", 'world = "forage"\nticks = 60\nseeds = 3')
    assert cli(*SWEEP, "out", "--workers", 2).code == 1
    assert [row["error"] for row in rows()] == [None, WORKER_DIED, None]
    assert not list(temporary.iterdir())


def test_a_dask_cluster_with_other_folders_gives_the_same_tables(
    same_as_one_worker, start, folder, cli, rows, write, request
):
    (cluster_folder := folder / "away").mkdir()
    address, quiet = cluster_folder / "scheduler.json", {"cwd": cluster_folder, "stderr": subprocess.DEVNULL}
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", address
    start("dask", "scheduler", "--port", 0, *local, **quiet)
    workers = [
        start("dask", "worker", "--nthreads", 1, "--local-directory", cluster_folder, *local, **quiet) for _ in range(2)
    ]
    wait_for(lambda: address.exists() and address.read_text().endswith("}"))
    scheduler = "--scheduler", json.loads(address.read_text())["address"]
    with pytest.importorskip("distributed").Client(scheduler[1], set_as_default=False) as client:
        client.wait_for_workers(2, timeout=240)
        assert "a worker's address" in cli(*SWEEP, "no", "--scheduler", next(iter(client.nthreads()))).err

    # The user's files go as soon as the sweep has read them, so the workers can only have what they were sent.
    def run_without_files(*files):
        from ecosim.experiments.running import sweep

        def sweep_without_files(*arguments, **options):
            for name in files:
                (folder / name).rename(folder / f"{name}.gone")
            try:
                return real(*arguments, **options)
            finally:
                for name in files:
                    (folder / f"{name}.gone").rename(folder / name)

        patch, real = pytest.MonkeyPatch(), sweep.run_sweep
        patch.setattr(sweep, "run_sweep", sweep_without_files)
        try:
            return cli(*SWEEP, f"dask-{files[-1]}", *scheduler)
        finally:
            patch.undo()

    assert run_without_files("own").code == 0
    runners = [psutil.Process(int(path.name.removeprefix("seen-"))) for path in cluster_folder.glob("seen-*")]
    assert sorted(each.parent().ppid() for each in runners) == sorted(worker.pid for worker in workers)
    assert same_as_one_worker("dask-own")

    (cluster_folder / "hold-3").touch()
    sweep = start("ecosim", *SWEEP, "killed", *scheduler)
    (runner := held_worker(cluster_folder)).parent().kill()
    wait_for(lambda: has_ended(runner))
    (cluster_folder / "hold-3").unlink()
    assert sweep.wait(timeout=240) == 0
    assert same_as_one_worker("killed")

    request.getfixturevalue("no_processes")
    write("room.txt", "XXXXXXX\nXSOOXFX\nXOXOOOX\nXXXXXXX\n")
    cli("forage", "--headless", "--ticks", 20, "--record", "past.replay")
    mazes = 'world = "maze"\ngenerations = 2\nseeds = 2\n[set]\nmaze.file = "room.txt"'
    forks = 'replay = "past.replay"\nticks = 20\nseeds = 2\nkeep = ["population", "pedigree"]'
    for name, text in {"room.txt": mazes, "past.replay": forks}.items():
        write("trial.toml", text)
        assert run_without_files("own", name).code == cli(*SWEEP, f"local-{name}").code == 0
        assert rows(f"dask-{name}/runs.parquet") == rows(f"local-{name}/runs.parquet")
    for kept in ("runs/0/population.parquet", "runs/1/pedigree.parquet"):
        assert rows(f"dask-past.replay/{kept}") == rows(f"local-past.replay/{kept}") != []


@pytest.mark.parametrize("open_but_silent", [False, True])
def test_an_unreachable_scheduler_is_an_error(open_but_silent, cli, write, folder, monkeypatch):
    assert cluster.CONNECT_SECONDS <= 7
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if open_but_silent:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        outcome = cli("sweep", write("trial.toml", EXPERIMENT), "--out", "out", "--scheduler", address)
    assert (outcome.code, f"no Dask scheduler answers at {address}" in outcome.err) == (2, True)
    assert not (folder / "out").exists()


def test_without_dask_the_message_names_the_extra(cli, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = cli("sweep", write("trial.toml", EXPERIMENT), "--out", "out", "--scheduler", "tcp://127.0.0.1:1")
    assert (outcome.code, ".[cluster]" in outcome.err) == (2, True)
