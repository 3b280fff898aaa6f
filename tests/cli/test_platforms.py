"""What differs between users' machines: encodings, the files beside them, signals, and how processes start."""

import hashlib
import importlib.util
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
from multiprocessing import connection
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from ecosim.common.errors import RunError
from ecosim.common.saving import check_windows_name
from ecosim.experiments.running import process_pool
from ecosim.files.results.tables import CsvTable
from ecosim.genetics import HEADINGS
from ecosim.kernels import c_calls

RUN = "forage", "--headless", "--ticks", 1
EXPERIMENT = 'world = "forage"\nticks = 5\nseeds = 2'
# The first run kills its worker, so that on Linux too the next one is started afresh and not copied.
DIES_ONCE = """
import multiprocessing, os
from pathlib import Path

def plugin(app):
    if multiprocessing.parent_process():
        if not Path("died").exists():
            Path("died").touch()
            os._exit(9)
        print("żółw 🐢", flush=True)
"""
# Runs ecosim as `python -m` does, after the lines that a test adds.
STARTER = "import runpy, signal, sys\n{}\nrunpy.run_module('ecosim', run_name='__main__')"


def started_after(lines, *arguments, **environment):
    command = [sys.executable, "-c", STARTER.format(lines), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment, timeout=300)


@pytest.mark.parametrize(
    ("python", "machine", "in_memory"),
    [("win-amd64", "ARM64", True), ("win-amd64", "AMD64", True), ("macosx-11.0-arm64", "arm64", False)],
)
def test_c_is_called_as_the_build_of_python_requires_whatever_the_machine(python, machine, in_memory, monkeypatch):
    monkeypatch.setattr("sysconfig.get_platform", lambda: python)
    monkeypatch.setattr("platform.machine", lambda: machine)
    spec = importlib.util.spec_from_file_location("copy_of_c_calls", c_calls.__file__)
    spec.loader.exec_module(copy := importlib.util.module_from_spec(spec))
    assert copy._PAIRS_IN_MEMORY is in_memory


def test_the_headings_of_dots_have_the_same_bits_on_every_system():
    angles = np.radians(np.arange(360))
    assert np.abs(HEADINGS - np.column_stack([np.cos(angles), np.sin(angles)])).max() < 1e-13
    assert hashlib.md5(HEADINGS.tobytes()).hexdigest().startswith("74bdb75d")  # as on Linux since 0.1.0


def test_redirected_output_is_utf_8_whatever_the_code_page(new_process):
    wrote, refused = (new_process("new", "świat.toml", PYTHONIOENCODING="cp1252") for _ in range(2))
    assert (wrote.code, refused.code) == (0, 2) and "świat.toml" in wrote.out and "świat.toml" in refused.err


def test_the_users_files_replace_no_module_in_a_sweep_or_its_workers_which_can_print_any_text(new_process, write):
    for name in ("random", "csv", "numpy", "signal", "socket", "pickle", "typing", "enum", "yaml"):
        write(f"{name}.py", f"import os; os.mkdir('ran-{name}'); os._exit(7)")
    arguments = write("trial.toml", EXPERIMENT), "--mod", write("dies.py", DIES_ONCE), "--out", "out", "--workers", 1
    outcome = new_process("sweep", *arguments, PYTHONIOENCODING="cp1252")
    assert list(Path().glob("ran-*")) == []
    assert outcome.code == 0 and (outcome.out + outcome.err).count("żółw 🐢") == 2, outcome.err


@pytest.mark.parametrize(("name", "call"), [("random", "randint(42, 42)"), ("numpy", "int64(42).item()")])
def test_a_mod_may_have_the_name_of_a_module_that_it_imports(name, call, new_process, write):
    source = f"import {name}\ndef plugin(app):\n    app.add_report(lambda world: dict(answer={name}.{call}))"
    assert new_process(*RUN, "--json", "--mod", write(f"{name}.py", source)).json["answer"] == 42


@pytest.mark.parametrize("path", [r"C:\Users\ann\maze.txt", r"mazes\new\test.txt", r"mazes\small.txt"])
def test_a_windows_path_between_double_quotes_is_explained(path, cli, write):
    outcome = cli("check", write("w.toml", f'extends = "maze"\nmaze.file = "{path}"'))
    assert (outcome.code, "forward slashes" in outcome.err, outcome.err.count("\n")) == (2, True, 1)


@pytest.mark.parametrize("module", ["threading", "numpy", "numba", "cyclopts", "ecosim.api", "pymunk"])
def test_ctrl_c_during_an_import_gives_130_and_no_traceback(module, folder):
    """Extension modules turn it into an ImportError, as this does."""
    lines = f"""
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell makes its background jobs ignore it
sys.modules.pop("threading", None)
class Presser:
    def find_spec(name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                if name != "threading":
                    raise ImportError("initialization failed") from None
                raise
sys.meta_path.insert(0, Presser)
"""
    done = started_after(lines, "forage", "--headless", "--ticks", 1)
    assert (done.returncode, done.stdout, done.stderr.strip() in ("", "ecosim: interrupted")) == (130, "", True)


def test_ctrl_c_in_a_callback_from_c_is_not_lost(cli, write):
    """LLVM calls back into Python while a kernel compiles, and ctypes drops what such a callback raises."""
    mod = """
    import ctypes, signal, time
    from pathlib import Path

    def plugin(app):
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
        for _ in range(3000):
            time.sleep(0.01)
        Path("went on").touch()
    """
    outcome = cli("sweep", write("trial.toml", EXPERIMENT), "--mod", write("slow.py", mod), "--out", "out")
    assert (outcome.code, outcome.err.splitlines()[-1]) == (130, "ecosim: interrupted")
    assert "Traceback" not in outcome.err and not Path("went on").exists()


def test_ctrl_c_within_exec_gives_130_and_not_death_by_a_signal(new_process, write):
    """Dataclasses and numba both run code that they have written."""
    mod = write("stop.py", "def plugin(app):\n    exec('import signal; signal.raise_signal(signal.SIGINT)')")
    assert new_process(*RUN, "--mod", mod).code == 130


def test_output_that_nobody_reads_ends_quietly(folder):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "ecosim", "list"], stdout=writing, stderr=subprocess.PIPE, timeout=300)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


def test_more_workers_are_awaited_than_windows_allows_in_one_call(monkeypatch):
    def wait_as_windows_does(pipes, seconds):
        assert len(pipes) <= 63
        return connection.wait(pipes, seconds)

    monkeypatch.setattr(process_pool, "wait", wait_as_windows_does)
    ours, theirs = zip(*(multiprocessing.Pipe() for _ in range(100)), strict=True)
    for index in (3, 99):
        theirs[index].send("done")
    assert process_pool._wait_for_any(list(ours)) == [ours[3], ours[99]]


def test_ctrl_c_does_not_wait_for_the_first_tick_to_compile(cli, write):
    mod = """
    import signal
    from pathlib import Path
    from numba.core.compiler_lock import global_compiler_lock
    import ecosim

    class Slow(ecosim.System):
        def process(self, dt):
            with global_compiler_lock:
                signal.raise_signal(signal.SIGINT)
                Path("went on").touch()

    def plugin(app):
        app.add_system(Slow())
    """
    outcome = cli("forage", "--headless", "--mod", write("slow.py", mod))
    assert (outcome.code, outcome.err.splitlines()[-1]) == (130, "ecosim: interrupted")
    assert not Path("went on").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new", "aux.toml"], "for a device"),
        (["new", "what?.py"], "does not allow '?'"),
        ([*RUN, "--record", "run-12:30.ecosim"], "does not allow ':'"),
        ([*RUN, "--screenshot", "CON.png"], "for a device"),
        ([*RUN, "--out", "nul/results"], "for a device"),
        ([*RUN, "--out", "results."], "a dot or a space"),
    ],
)
def test_a_name_that_windows_cannot_keep_is_refused_there(arguments, cause, cli, folder, monkeypatch):
    monkeypatch.setattr("ecosim.common.saving.sys", SimpleNamespace(platform="win32"))
    outcome = cli(*arguments)
    assert (outcome.code, cause in outcome.err, list(folder.iterdir())) == (2, True, [])


@pytest.mark.parametrize("name", ["C:/runs/a.ecosim", "../console.toml", "//server/share/null.png", "com10", ".hidden"])
def test_ordinary_names_are_not(name, monkeypatch):
    monkeypatch.setattr("ecosim.common.saving.sys", SimpleNamespace(platform="win32"))
    assert check_windows_name(Path(name)) is None


@pytest.mark.parametrize("name", ["Ann's pond.toml", "my mod.py"])
def test_the_commands_of_new_run_whatever_the_name(name, cli, folder):
    printed = cli("new", name).out + (folder / name).read_text(encoding="utf-8")
    commands = re.findall(r"(?:with: |-m |^)ecosim (.*)", printed, re.MULTILINE)
    assert len(commands) > 1
    for words in map(shlex.split, commands):
        assert name in words and cli(*words, "--headless", "--ticks", 1).code == 0


@pytest.mark.parametrize("closed_in_time", [True, False])
def test_a_table_that_is_opened_in_excel_during_the_run_loses_no_row(closed_in_time, tmp_path, monkeypatch):
    def as_on_windows(source, target):
        if target == path and not excel.closed:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    path, replace = tmp_path / "metrics.csv", Path.replace
    (table := CsvTable(path)).add({"tick": 0})
    with path.open("rb") as excel:
        if sys.platform != "win32":
            monkeypatch.setattr(Path, "replace", as_on_windows)
        table.add({"tick": 1, "a": 2})
        table.add({"tick": 2, "a": 3, "b": 4})
        if not closed_in_time:
            with pytest.raises(RunError, match=r"whole table is in .*metrics-2\.csv"):
                table.close()
    if closed_in_time:
        table.close()
        assert list(tmp_path.iterdir()) == [path]
    whole = path if closed_in_time else tmp_path / "metrics-2.csv"
    assert whole.read_bytes().split() == [b"tick,a,b", b"0,,", b"1,2,", b"2,3,4"]


def test_a_champion_that_is_open_elsewhere_for_a_while_does_not_end_the_run(cli, folder, monkeypatch):
    def refused_at_first(source, target):
        if target.name == "champion.toml" and next(refusals, False):
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    refusals, replace = iter([True, True]), Path.replace
    monkeypatch.setattr(Path, "replace", refused_at_first)
    monkeypatch.setattr("ecosim.plugins.generational.evolve.champion.SECONDS_BETWEEN_SAVES", 0)
    best = cli("onemax", "--headless", "--seed", 1, "--generations", 5, "--out", "out", "--json").json["best"]
    assert list(refusals) == []
    assert cli("out/champion.toml", "--headless", "--json").json["best"]["fitness"] == best["fitness"]
