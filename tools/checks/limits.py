"""Try each limit of docs/reference/limits.md under a cap on memory and time: python -m tools.checks.limits [CASE]...

Just above a limit, the command must be refused quickly with a message. At the limit it must run, and cost no more
than twice what a job of a quarter of the work predicts. Times are CPU seconds. It needs Linux, and 9 GB of memory.
"""

import os
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir
from typing import NamedTuple

from tools.checks.limit_cases import CASES, Case
from tools.fuzzing.cases import INTERNAL

MAX_BYTES = 12 * 2**30
MAX_SECONDS = 120
SECONDS_TO_REFUSE = 3
# Differences below these are noise.
SLACK = {"seconds": 2.0, "megabytes": 150.0}


class Cost(NamedTuple):
    code: int
    said: str
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:5.1f} s {self.megabytes:5.0f} MB"


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))


def cost_of(case: Case, amount: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), tempfile.TemporaryFile("w+") as said:
        command = [sys.executable, "-m", "ecosim", *case.command(amount)]
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=said, preexec_fn=_cap)
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        said.seek(0)
        cost = Cost(child.returncode, said.read().strip(), used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
    return cost_of(case, amount) if "Compiling" in cost.said and not cost.code else cost


def faults(case: Case, idle: Cost) -> list[str]:
    found, line = [], f"{case.name:22}{case.limit:>22,}"
    if case.refused:
        above = cost_of(case, case.limit + 1)
        line += f" | above {above}"
        if above.code != 2 or INTERNAL.search(above.said) or above.seconds > idle.seconds + SECONDS_TO_REFUSE:
            found.append(f"above: exit {above.code}: {above.said[-300:]}")
    if not case.only_above:
        small, full = cost_of(case, case.limit // (2 if case.power == 2 else 4)), cost_of(case, case.limit)
        line += f" | a quarter {small} | at the limit {full}"
        found += [f"below: exit {cost.code}: {cost.said[-300:]}" for cost in (small, full) if cost.code]
        for unit, slack in SLACK.items():
            extra, predicted = (max(getattr(cost, unit) - getattr(idle, unit), 0) for cost in (full, small))
            if extra > 2 * predicted * (4 if case.power else 1) + slack:
                found.append(f"its {unit} grow faster than the job")
    print(line, *found, sep="\n    FAULT ", flush=True)
    return found


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - {case.name for case in CASES}:
        sys.exit(f"no such case: {', '.join(unknown)}")
    idle = cost_of(Case("idle", 0, lambda _: ["forage", "--headless", "--ticks=1"]), 0)
    print(f"A run of one tick: {idle}")
    failed = [case.name for case in CASES if case.name in (sys.argv[1:] or [case.name]) and faults(case, idle)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
