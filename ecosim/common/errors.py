"""What can go wrong, and how to say it."""

import difflib
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

_MOST_CHOICES = 60  # that a message lists


class EcosimError(Exception):
    """A problem whose message is all that the user needs."""

    @property
    def reason(self) -> str:
        """The message for a window, where no file was at fault and there is no command line."""
        return str(self)


class InputError(EcosimError, ValueError):
    """A file, setting or argument is wrong. The command line exits with 2."""


class SettingError(InputError):
    """A key of the world is wrong. Whoever knows which file it came from adds that.

    `advice` says how to put it right on the command line.
    """

    def __init__(self, key: str, problem: str, advice: str = "") -> None:
        super().__init__(key, problem, advice)
        self.key, self.problem, self.advice = key, problem, advice

    @property
    def reason(self) -> str:
        return f"{self.key}: {self.problem}"

    def __str__(self) -> str:
        return f"{self.reason}; {self.advice}" if self.advice else self.reason


class UnknownNameError(SettingError):
    """A key of the world needs a `name` that nothing has defined. A mod that was left out may define it."""

    def __init__(self, key: str, problem: str, name: str) -> None:
        super().__init__(key, problem)
        self.name = name


class MissingModError(SettingError):
    """A key of the world needs a `mod` that was left out. That is its path, or its name if it is shipped."""

    mod: str


class TracedSettingError(InputError):
    """A `SettingError`, headed by where its key came from."""

    def __init__(self, origin: str, error: SettingError) -> None:
        super().__init__(origin, error)
        self.origin, self.error = origin, error

    @property
    def reason(self) -> str:
        return self.error.reason

    def __str__(self) -> str:
        return f"{self.origin}: {self.error}"


class RunError(EcosimError, RuntimeError):
    """A run failed on the way. The command line exits with 1."""


class StuckError(RunError):
    """The user has left the window while a tick would not end."""

    def __str__(self) -> str:
        return "it was stopped, because the tick would not end; look for an endless loop"


class NoSuchEntityError(EcosimError, LookupError):
    """An id belongs to an entity that has died, or was never born."""


class EcosimWarning(UserWarning):
    """Something is allowed, but is probably not what the user meant."""


def warn(message: str) -> None:
    """Python shows the message as a warning, and the command line as one line of its own."""
    warnings.warn(message, EcosimWarning, stacklevel=2)


@contextmanager
def warnings_to(show: Callable[[str], object]) -> Iterator[None]:
    """Within this block each of ecosim's warnings goes to `show`, once. Other warnings are shown as before."""
    seen: set[str] = set()

    def route(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, EcosimWarning):
            show_other(message, category, *place, **more)
        elif str(message) not in seen:
            seen.add(str(message))
            show(str(message))

    with warnings.catch_warnings(action="always", category=EcosimWarning):
        show_other, warnings.showwarning = warnings.showwarning, route
        yield


def suggest(found: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else a list of them."""
    names = {name.lower(): name for name in sorted(known)}
    if near := difflib.get_close_matches(found.lower(), names, n=1):
        return f"did you mean '{names[near[0]]}'?"
    listed = ", ".join([*names.values()][:_MOST_CHOICES])
    more = f", and {len(names) - _MOST_CHOICES:,} more" if len(names) > _MOST_CHOICES else ""
    return f"the choices are {listed}{more}" if names else "there are none to choose from"


def describe_error(error: BaseException, *files: str | None) -> str:
    """An exception from a plugin in one line, with the last line of its `files` that the exception passed through.

    The caller names the first of those files. Any other is named here.
    """
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if place := getattr(error, "place_in_source", None):  # compiled code leaves no traceback
        places.append(place)
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno))
    lines = [
        f"line {line}" if file == files[0] else f"{PurePath(file).name}, line {line}"
        for file, line in places
        if file in files and line
    ]
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    what = message if isinstance(error, EcosimError) else f"{type(error).__name__}: {message}"
    if isinstance(error, AttributeError) and error.name and "did you mean" not in what.lower():
        public = {name for name in dir(error.obj) if not name.startswith("_")} - {error.name}
        near = difflib.get_close_matches(error.name, public, n=1)
        if fields := [name for name in getattr(error.obj, "_field_names", ()) if not near]:
            what += f"; its fields are {', '.join(fields)}"
        what += "".join(f"; did you mean '{name}'?" for name in near)
    return f"{lines[-1]}: {what}" if lines else what
