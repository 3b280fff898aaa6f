"""What the benchmarks share: running a command for its JSON, and comparing two in turn."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

PEERS = Path(__file__).with_name("peers")


def run(*arguments: object) -> dict[str, Any]:
    """The JSON that a Python command prints, with its whole `wall` time in seconds and its `peak` memory in MB."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return json.loads(printed) | {"wall": time.perf_counter() - began, "peak": usage.ru_maxrss / 1024}


def ecosim(world: str, *arguments: object) -> dict[str, Any]:
    return run("-m", "ecosim", world, "--headless", "--json", *arguments)


def peer(name: str, *arguments: object) -> dict[str, Any]:
    return run(PEERS / f"{name}.py", *arguments)


def rate(results: list[dict[str, Any]], unit: str) -> float:
    """The median of `unit` a second."""
    return statistics.median(result[unit] / result["seconds"] for result in results)


def compare(title: str, unit: str, ours: float, theirs: float) -> None:
    print(f"{title}: {ours:,.0f} against {theirs:,.0f} {unit} a second: {ours / theirs:.1f} times", flush=True)
