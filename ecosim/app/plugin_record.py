"""A record of what each plugin has added to the app, by which it can be loaded again with other settings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any


class NeedsReloadError(Exception):
    """A change of settings cannot be made in place, so the whole world has to be loaded again."""


@dataclass(eq=False)
class Slot:
    """Where the app keeps something that can be exchanged, such as a painter: in a list, or in a dict by `name`."""

    holder: Any
    name: str | None
    value: Any

    def _key(self) -> str | int:
        return self.name or next(index for index, each in enumerate(self.holder) if each is self.value)

    def replace(self, value: Any) -> None:
        self.holder[self._key()] = self.value = value

    def remove(self) -> None:
        del self.holder[self._key()]


class PluginRecord:
    """In order and by plugin: the slots that it has filled, and the facts that it has declared, such as a gene.

    A plugin that is `repeating` must declare the same facts and fill the same slots. Its new values replace the old.
    """

    def __init__(self) -> None:
        self._made: defaultdict[str, list[Slot | tuple[Any, ...]]] = defaultdict(list)
        self._expected: dict[str, Iterator[Slot | tuple[Any, ...]]] = {}
        self._temporary: list[Slot] = []

    @property
    def is_repeating(self) -> bool:
        return bool(self._expected)

    def put(self, plugin: str, holder: Any, value: Any, name: str | None = None) -> None:
        """Append a value to a list, or store it in a dict by its `name`."""
        if self._expected:
            slot = next(self._expected[plugin], None)
            if not (isinstance(slot, Slot) and slot.holder is holder and slot.name == name):
                raise NeedsReloadError
            slot.replace(value)
            return
        if name is None:
            holder.append(value)
        else:
            holder[name] = value
        self._made[plugin].append(Slot(holder, name, value))

    def declare(self, plugin: str, *fact: Any) -> bool:
        """Whether the fact is new, and so has still to be acted on."""
        if not self._expected:
            self._made[plugin].append(fact)
        elif next(self._expected[plugin], None) != fact:
            raise NeedsReloadError
        return not self._expected

    @contextmanager
    def repeating(self, plugins: Iterable[str]) -> Iterator[None]:
        self._expected = {plugin: iter(self._made[plugin]) for plugin in plugins}
        try:
            yield
            if any(next(rest, None) is not None for rest in self._expected.values()):
                raise NeedsReloadError
        finally:
            self._expected = {}

    def restorer(self, plugins: Iterable[str]) -> Callable[[], None]:
        """A function that gives the slots of these plugins the values that they have now."""
        kept = [(each, each.value) for plugin in plugins for each in self._made[plugin] if isinstance(each, Slot)]

        def restore() -> None:
            for slot, value in kept:
                slot.replace(value)

        return restore

    @contextmanager
    def temporary(self, plugin: str) -> Iterator[None]:
        """What the plugin adds within this block lasts only until `remove_temporary`."""
        lasting, self._made[plugin] = self._made[plugin], []
        try:
            yield
        finally:
            self._temporary += [each for each in self._made[plugin] if isinstance(each, Slot)]
            self._made[plugin] = lasting

    def remove_temporary(self) -> None:
        while self._temporary:
            self._temporary.pop().remove()
