"""One spoilt file, and what counts as a fault in reading it."""

import re
import warnings
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, Protocol

from ecosim.common.errors import EcosimError

# ecosim passes on any exception from a plugin by its name. From a built-in one, that is a traceback in disguise.
INTERNAL = re.compile(r"\b(?:[A-Z]\w+Error|StopIteration): ")


class Case(NamedTuple):
    name: str
    content: bytes
    # What the reader's own check needs to know of how it was made.
    known: Any = None


class Reader(Protocol):
    def make(self, rng: Random) -> Case: ...

    def check(self, case: Case) -> None:
        """Read the file. A refusal is an EcosimError, and a misread an AssertionError."""


def numbered(reader: Reader, seed: int, number: int) -> Case:
    """That case, written to its file."""
    case = reader.make(Random(f"{seed} {number}"))
    Path(case.name).write_bytes(case.content)
    return case


def judge(reader: Reader, case: Case) -> str:
    """'read' or 'refused'. Any fault is raised."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            reader.check(case)
        except EcosimError as error:
            if INTERNAL.search(str(error)):
                raise
            return "refused"
    return "read"
