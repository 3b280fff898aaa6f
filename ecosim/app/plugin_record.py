"""A record of what each plugin has added to the app, so that the plugin can be reloaded with other settings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn


class NeedsReloadError(Exception):
    """A change of settings cannot be made in place, so the whole world has to be loaded again."""


@dataclass(eq=False)
class Slot:
    """The place of something replaceable, such as a painter: in a list, or in a dict under `name`."""

    container: Any
    name: str | None
    value: Any

    def _key(self) -> str | int:
        return self.name or next(index for index, each in enumerate(self.container) if each is self.value)

    def replace(self, value: Any) -> None:
        self.container[self._key()] = self.value = value

    def remove(self) -> None:
        del self.container[self._key()]


class PluginRecord:
    """What each plugin has added to the app, in order. An entry is a slot or a fact.

    A `Slot` holds something that can be replaced during a run, such as a system or a painter. A fact is a tuple that
    describes something that cannot, such as a gene.
    """

    def __init__(self) -> None:
        self._entries: defaultdict[str, list[Slot | tuple[Any, ...]]] = defaultdict(list)
        self._expected: dict[str, Iterator[Slot | tuple[Any, ...]]] = {}
        self._has_differed = False
        self._temporary: list[Slot] = []

    @property
    def is_repeating(self) -> bool:
        return bool(self._expected)

    def put(self, plugin: str, container: Any, value: Any, name: str | None = None) -> None:
        """Append a value to a list, or store it in a dict under `name`. While `repeating`, replace the old value."""
        if self._expected:
            slot = next(self._expected[plugin], None)
            if not (isinstance(slot, Slot) and slot.container is container and slot.name == name):
                self._refuse()
            slot.replace(value)
            return
        if name is None:
            container.append(value)
        else:
            container[name] = value
        self._entries[plugin].append(Slot(container, name, value))

    def declare(self, plugin: str, *fact: Any) -> bool:
        """Record a fact, and return True if the caller should act on it. While `repeating`, only compare it."""
        if not self._expected:
            self._entries[plugin].append(fact)
        elif next(self._expected[plugin], None) != fact:
            self._refuse()
        return not self._expected

    def _refuse(self) -> NoReturn:
        self._has_differed = True  # a mod may catch the error, so `repeating` raises it again
        raise NeedsReloadError

    @contextmanager
    def repeating(self, plugins: Iterable[str]) -> Iterator[None]:
        """A block in which these plugins are called again, and their new values replace the old.

        Each must declare the same facts and fill the same slots, in the same order, or `NeedsReloadError` is raised.
        """
        self._expected = {plugin: iter(self._entries[plugin]) for plugin in plugins}
        try:
            yield
            if self._has_differed or any(next(rest, None) is not None for rest in self._expected.values()):
                raise NeedsReloadError
        finally:
            self._expected, self._has_differed = {}, False

    def restorer(self, plugins: Iterable[str]) -> Callable[[], None]:
        """A function that gives the slots of these plugins the values that they have now."""
        saved = [(each, each.value) for plugin in plugins for each in self._entries[plugin] if isinstance(each, Slot)]

        def restore() -> None:
            for slot, value in saved:
                slot.replace(value)

        return restore

    @contextmanager
    def temporary(self, plugin: str) -> Iterator[None]:
        """What the plugin adds within this block lasts only until `remove_temporary`."""
        permanent, self._entries[plugin] = self._entries[plugin], []
        try:
            yield
        finally:
            self._temporary += [each for each in self._entries[plugin] if isinstance(each, Slot)]
            self._entries[plugin] = permanent

    def remove_temporary(self) -> None:
        while self._temporary:
            self._temporary.pop().remove()
