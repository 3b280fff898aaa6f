"""Compiled code is always made from the current values, and its cache is only ever a help."""

import enum
import os
import subprocess
import sys
import types
from collections import namedtuple
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.registry import cpu_target

from ecosim.common.errors import EcosimWarning
from ecosim.compiler import cache
from ecosim.compiler.dependencies import Dependencies
from ecosim.ecs.systems import loops, precompile
from ecosim.files.world_file import read_world
from ecosim.kernels import kernel, subroutine
from ecosim.run.loading import build_simulation

SCRIPT = """
import sys
import numpy as np
from ecosim.kernels import kernel

@kernel
def doubled(values):
    return 2 * values

print(doubled(np.arange(3.0)).tolist(), len(doubled.stats.cache_hits), "numba.np.arraymath" in sys.modules)
print(kernel(eval("lambda values: doubled(values).sum()"))(np.arange(3.0)))
"""
CUBING = """
import sys
from ecosim.kernels import kernel, not_inlined

@not_inlined
def power(exponent):
    # The compiler cannot copy this function into its caller, so the caller finds it by its symbol.
    return BASE if exponent < 2 else power(exponent - 1) * power(exponent - 2)

@kernel
def cubed(exponent):
    return power(exponent)

print([cubed(3) for globals()["BASE"] in map(int, sys.argv[1:])])
"""
Pair = namedtuple("Pair", "first second")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))


def run(script, *arguments):
    return subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], text=True).splitlines()


def define(source, **variables):
    """The globals of some source that defines a kernel `f`."""
    variables |= {"kernel": kernel, "subroutine": subroutine, "numba": numba, "np": np, "__name__": "a_mod"}
    exec(source, variables)
    return variables


def module(**variables):
    made = types.ModuleType("params")
    vars(made).update(variables)
    return made


def test_a_cached_kernel_runs_without_loading_the_compiler_and_can_be_compiled_against():
    assert run(SCRIPT) == ["[0.0, 2.0, 4.0] 0 True", "6.0"]
    assert run(SCRIPT) == ["[0.0, 2.0, 4.0] 1 False", "6.0"]


def test_versions_that_were_compiled_in_different_processes_can_be_used_together():
    assert run(CUBING, 2) + run(CUBING, 3) == ["[8]", "[27]"]
    assert run(CUBING, 2, 3, 4, 2) == ["[8, 27, 64, 8]"]


WAYS = {
    "a global": ("@kernel\ndef f(): return X", lambda number: number),
    "an array": ("@kernel\ndef f(): return X[1]", lambda number: np.array([0, number])),
    "a large array": ("@kernel\ndef f(): return X[1]", lambda number: np.full(200_000, number)),
    "a named tuple": ("@kernel\ndef f(): return X.second[0]", lambda number: Pair(0, np.array([number]))),
    "a module": ("@kernel\ndef f(): return X.inner.COST", lambda number: module(inner=module(COST=number))),
    "an enum": ("@kernel\ndef f(): return X.COST.value", lambda number: enum.IntEnum("Costs", {"COST": number})),
    "a subroutine": ("@subroutine\ndef g(): return X\n@kernel\ndef f(): return g()", lambda number: number),
    "numba's own": ("@numba.njit\ndef g(): return X\n@kernel\ndef f(): return g()", lambda number: number),
    "an inner function": ("@kernel\ndef f():\n def g(): return X\n return g()", lambda number: number),
    "another kernel": ("@kernel\ndef f(): return X()", lambda number: kernel(lambda: number)),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_kernel_sees_the_current_value_whether_it_is_defined_again_or_not(way):
    source, value = WAYS[way]
    first = define(source, X=value(1))
    assert first["f"]() == 1
    assert define(source, X=value(50))["f"]() == 50
    first["X"] = value(7)
    assert first["f"]() == 7
    assert define(source, X=value(7))["f"]() == 7


def test_a_kernel_sees_a_change_within_an_array_a_module_or_a_closure():
    table, params, factor = np.ones(3), module(COST=1), 1
    product = kernel(lambda: table[2] * params.COST * factor)
    assert product() == 1
    table[2] = 2
    assert product() == 2
    params.COST = 3
    assert product() == 6
    factor = 5
    assert product() == 30


def test_an_edited_constant_or_default_is_noticed_and_a_moved_function_is_not():
    def fingerprint(source):
        return Dependencies(define(source)["f"]).fingerprint

    sources = ["def f(a=1): return 2.0", "def f(a=1): return 3.0", "def f(a=2): return 2.0", "def f(a=1): return 2"]
    assert len({*map(fingerprint, sources)}) == len(sources)
    assert fingerprint("\n\n" + sources[0]) == fingerprint(sources[0])


def test_a_value_that_keeps_changing_is_reported(monkeypatch):
    monkeypatch.setattr("ecosim.compiler.kernel.MANY_VERSIONS", 3)
    variables = define("@kernel\ndef f(): return X")
    with pytest.warns(EcosimWarning, match="the kernel f is compiled again each time that X changes"):
        for variables["X"] in range(3):
            assert variables["f"]() == variables["X"]


@pytest.mark.parametrize("spoil", [lambda _: b"", lambda old: old[: len(old) // 2], lambda old: old[:-99] + bytes(99)])
def test_a_damaged_cache_is_compiled_again_and_mended(spoil):
    source = "@kernel\ndef f(x): return x + 1"
    define(source)["f"](1)
    [path] = cache.cache_folder().iterdir()
    path.write_bytes(spoil(path.read_bytes()))
    again, mended = define(source)["f"], define(source)["f"]
    assert (again(1), len(again.stats.cache_hits)) == (2, 0)
    assert (mended(1), len(mended.stats.cache_hits)) == (2, 1)


def test_a_cache_that_cannot_be_written_does_no_harm(tmp_path):
    (tmp_path / "cache").write_text("a file, where the folder should be")
    assert define("@kernel\ndef f(x): return x + 1")["f"](1) == 2


def test_a_full_cache_loses_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr(cache, "MAX_FILES", 4)
    cache.cache_folder().mkdir(parents=True)
    for age in range(4):
        (path := cache.cache_folder() / f"{age}.kernel").touch()
        os.utime(path, (1e9 - age, 1e9 - age))
    define("@kernel\ndef f(): return 1")["f"]()
    kept = {path.stem for path in cache.cache_folder().iterdir()}
    assert len(kept) == 4 and kept > {"0", "1", "2"}


def test_every_built_in_kernel_has_the_same_fingerprint_in_each_process():
    script = """
import importlib, pkgutil, ecosim
from numba.core.dispatcher import Dispatcher
from ecosim.compiler.dependencies import Dependencies
for module in pkgutil.walk_packages(ecosim.__path__, "ecosim."):
    if module.name.startswith(("ecosim.kernels", "ecosim.plugins", "ecosim.genetics", "ecosim.examples")):
        for name, value in vars(importlib.import_module(module.name)).items():
            if isinstance(value, Dispatcher):
                found = Dependencies(value.py_func)
                print(name, found.fingerprint, found.cacheable)
"""
    lines = run(script)
    assert lines == run(script) and len(lines) > 100 and all(line.endswith("True") for line in lines)


def test_other_processes_fill_the_cache_with_built_in_systems(monkeypatch):
    monkeypatch.setattr(loops, "_LOOPS", {})
    monkeypatch.setattr(precompile, "_workers", [])
    monkeypatch.setattr(precompile, "MAX_WORKERS", 1)
    only_two = {"sensing": False, "behaviour": False, "physics": False, "feeding": False, "reproduction": False}
    file = read_world("forage")
    file.override(only_two | {"food": False, "ledger": False})
    steps = [step for step in build_simulation(file, {}, 2).app.schedule.steps if step.linked]
    jobs = [step.linked.pending_job() for step in steps]
    assert len(jobs) >= 2 and all(jobs)
    precompile.compile_ahead(jobs, cores=2)
    assert [worker.wait() for worker in precompile._workers] == [0]
    assert not any(step.linked.pending_job() for step in steps)


def test_a_change_to_any_struct_of_the_engine_changes_the_key_of_every_method(monkeypatch):
    """A query's methods read the fields of other modules' structs, whose places are compiled into them."""
    from ecosim.compiler import dependencies
    from ecosim.ecs.systems import query, spatial_index

    def key():
        for remembered in (dependencies.source_digest, dependencies._digest_of_engine, dependencies._digest_of_files):
            remembered.cache_clear()
        return cache.KernelCache(query.Neighbours._begin, {}, follows_functions=True)._path(
            (), cpu_target.target_context
        )

    before, read = key(), Path.read_bytes
    with monkeypatch.context() as edited:
        edited.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * path.samefile(spatial_index.__file__))
        assert key() != before
    assert key() == before
