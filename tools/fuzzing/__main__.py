"""Feed one of ecosim's readers with spoilt files: python -m tools.fuzzing maze --minutes 10 --seed 1

A finding is a traceback, an internal exception within a message, a crash, a hang, too much memory, or a misread.
The minutes are CPU time. Each case depends on the seed and its number alone, so `--case N` repeats it.
It exits with 1 if it found anything. It needs Linux.
"""

import argparse
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tools.fuzzing import READERS
from tools.fuzzing.worker import work


def fuzz(options: argparse.Namespace, scratch: Path) -> int:
    outcomes: Counter[str] = Counter()
    number, spent, findings = options.case or 0, 0.0, 0
    seconds = options.minutes * 60 if options.case is None else 0

    def note(name: str, outcome: str, details: str) -> None:
        outcomes[outcome] += 1
        if details and outcomes[outcome] <= options.most:
            options.keep.mkdir(parents=True, exist_ok=True)
            kept = options.keep / f"{options.reader}-{options.seed}-{number}-{name}"
            shutil.copyfile(scratch / name, kept)
            kept.with_name(f"{kept.name}.why").write_text(details, errors="backslashreplace")
            print(f"case {number}: {outcome}: {details.splitlines()[-1][:200]!a} ({kept})", flush=True)

    while not outcomes or spent < seconds:
        pipe, theirs = multiprocessing.Pipe()
        arguments = options, number, seconds - spent, scratch, theirs
        (worker := multiprocessing.get_context("spawn").Process(target=work, args=arguments, daemon=True)).start()
        theirs.close()
        name = None
        try:
            while name := pipe.recv():
                outcome, details, took = pipe.recv()
                note(name, outcome, details)
                number, spent, findings, name = number + 1, spent + took, findings + bool(details), None
                pipe.send(None)
        except EOFError:
            worker.join()
        if name:
            hung = -(worker.exitcode or 0) in (signal.SIGPROF, signal.SIGALRM)
            note(name, "hang" if hung else "crash", f"the process ended with {worker.exitcode}")
            number, spent, findings = number + 1, spent + hung * options.alarm, findings + 1
        elif worker.exitcode:
            sys.exit(f"the fuzzer itself failed, before case {number}")
        else:
            spent = max(spent, seconds)  # the worker's clock also counts the time between cases
    print(f"{options.reader}, seed {options.seed}: {outcomes.total():,} cases in {spent:.0f} s, {findings} findings")
    print(", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common()))
    return findings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--case", type=int, help="try only this one")
    parser.add_argument("--alarm", type=float, default=20, help="the CPU seconds that one case may take")
    parser.add_argument("--megabytes", type=int, default=2048, help="the further memory that cases may take")
    parser.add_argument("--keep", type=Path, default=Path(tempfile.gettempdir(), "ecosim-fuzz"), help="for findings")
    parser.add_argument("--most", type=int, default=8, help="the findings of one kind that are kept")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        return int(fuzz(parser.parse_args(), Path(scratch)) > 0)


if __name__ == "__main__":
    sys.exit(main())
