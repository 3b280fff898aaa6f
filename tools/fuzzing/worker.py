"""The process that tries the cases, so that a crash or a hang ends only that process."""

import argparse
import faulthandler
import gc
import resource
import signal
import time
import traceback
from contextlib import chdir
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from tools.fuzzing import READERS
from tools.fuzzing.cases import Case, judge, numbered

# A case that waits, and so uses no CPU, is given this many times as long by the clock.
PATIENCE = 20


def work(options: argparse.Namespace, first: int, seconds: float, scratch: Path, pipe: Connection) -> None:
    """Send each case's file name before it is tried, and its outcome after. The alarms kill, even within a kernel."""
    with chdir(scratch):
        reader = READERS[options.reader]()
        cap = psutil.Process().memory_info().vms + options.megabytes * 2**20
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        faulthandler.enable()
        for alarm in (signal.SIGPROF, signal.SIGALRM):
            faulthandler.register(alarm, chain=True)
        number, end = first, time.process_time() + seconds
        while number == first or time.process_time() < end:
            began = time.process_time()
            case: Case = numbered(reader, options.seed, number)
            pipe.send(case.name)
            signal.setitimer(signal.ITIMER_PROF, options.alarm)
            signal.setitimer(signal.ITIMER_REAL, options.alarm * PATIENCE)
            try:
                outcome, details = judge(reader, case), ""
            except (Exception, SystemExit) as error:
                where = traceback.extract_tb(error.__traceback__)[-1]
                outcome = f"{type(error).__name__} at {Path(where.filename).name}:{where.lineno}"
                details = traceback.format_exc()
            pipe.send((outcome, details, time.process_time() - began))
            pipe.recv()  # the file stays until it has been saved
            number += 1
            if number % 10 == 0 and options.reader == "replay":
                gc.collect()  # a screen's pictures are large, but too few objects to prompt it
