"""`app.settings` as a plugin sees it, and the error for writing to it, which would have no effect."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from ecosim.common.errors import InputError
from ecosim.ecs.world import HOW_TO_CHANGE


def _refuse(*_: object, **__: object) -> NoReturn:
    raise InputError(f"app.settings can only be read. {HOW_TO_CHANGE}")


class ReadOnlyTable(dict[str, Any]):
    """A dict that refuses every change."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is an ordinary dict."""
        return dict, (dict(self),)


class PluginTables(ReadOnlyTable):
    """The type of `app.settings`. It calls `note_read` with the plugins whose tables are read, or None for all."""

    def __init__(self, note_read: Callable[[Iterable[str] | None], None]) -> None:
        self._note_read = note_read

    def __getitem__(self, name: str) -> Any:
        self._note_read([name])
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __contains__(self, name: Any) -> bool:
        if not (found := super().__contains__(name)):
            self._note_read([name])
        return found

    def __iter__(self) -> Any:
        self._note_read(None)
        return super().__iter__()

    def items(self) -> Any:
        return {name: self[name] for name in self}.items()

    def values(self) -> Any:
        return [self[name] for name in self]


class ReadOnlyList(list[Any]):
    """A list that refuses every change."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def read_only(value: Any) -> Any:
    if isinstance(value, dict):
        return ReadOnlyTable({key: read_only(each) for key, each in value.items()})
    return ReadOnlyList(map(read_only, value)) if isinstance(value, list) else value
