"""The classes of errors and warnings, the "did you mean" and list of choices for an unknown name, and the one-line
description of a mod's exception.
"""

import difflib
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

_MAX_LISTED_CHOICES = 60


class EcosimError(Exception):
    """The base of ecosim's errors. Its message is written for the user, who needs no traceback."""

    @property
    def reason(self) -> str:
        """The message as the window shows it, without the name of a file or advice for the command line."""
        return str(self)


class InputError(EcosimError, ValueError):
    """A file, setting or argument is wrong. The command line exits with code 2."""


class SettingError(InputError):
    """A setting has a wrong value. Raise it in a plugin to refuse that value.

    ```python
    raise ecosim.SettingError("winter.chill", f"found {chill}, but it should be below winter.warmth")
    ```

    `key` is the dotted name of the setting, and `problem` says what was found and what would be right. ecosim adds the
    file or option that gave the value. The optional `advice` says how to put it right on the command line; the window
    leaves that out.
    """

    def __init__(self, key: str, problem: str, advice: str = "") -> None:
        super().__init__(key, problem, advice)
        self.key, self.problem, self.advice = key, problem, advice

    @property
    def reason(self) -> str:
        """The key and the problem, without the advice."""
        return f"{self.key}: {self.problem}"

    def __str__(self) -> str:
        return f"{self.reason}; {self.advice}" if self.advice else self.reason


class UnknownNameError(SettingError):
    """A setting refers to a `name` that nothing has defined. A mod that was left out may define it."""

    def __init__(self, key: str, problem: str, name: str) -> None:
        super().__init__(key, problem)
        self.name = name


class MissingModError(SettingError):
    """A setting needs a mod that was left out. `mod` is its path, or its name if it is shipped."""

    mod: str


class TracedSettingError(InputError):
    """A `SettingError` together with its `origin`: the file, option or mod that gave the value."""

    def __init__(self, origin: str, error: SettingError) -> None:
        super().__init__(origin, error)
        self.origin, self.error = origin, error

    @property
    def reason(self) -> str:
        return self.error.reason

    def __str__(self) -> str:
        return f"{self.origin}: {self.error}"


class RunError(EcosimError, RuntimeError):
    """A run failed after it had begun. The command line exits with code 1."""


class StuckError(RunError):
    """The user closed the window while a tick was still running and would not end."""

    def __str__(self) -> str:
        return "it was stopped, because the tick would not end; look for an endless loop"


class NoSuchEntityError(EcosimError, LookupError):
    """The entity with this id has died, or was never born."""


class EcosimWarning(UserWarning):
    """A warning that something is allowed, but is probably not what the user meant."""


def warn(message: str) -> None:
    """Issue an `EcosimWarning`. The command line prints it as one line."""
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
    """The end of a message about an unknown name: the most similar known name, or else a list of them all."""
    names = {name.lower(): name for name in sorted(known)}
    if near := difflib.get_close_matches(found.lower(), names, n=1):
        return f"did you mean '{names[near[0]]}'?"
    listed = ", ".join([*names.values()][:_MAX_LISTED_CHOICES])
    more = f", and {len(names) - _MAX_LISTED_CHOICES:,} more" if len(names) > _MAX_LISTED_CHOICES else ""
    return f"the choices are {listed}{more}" if names else "there are none to choose from"


def describe_error(error: BaseException, *files: str | None) -> str:
    """Describe an exception from a plugin in one line, with the last line of `files` that it passed through.

    The caller's message names the first of those files, so a line of it is given by its number alone.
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
