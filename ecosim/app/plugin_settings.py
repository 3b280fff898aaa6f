"""A plugin's table of settings, to any depth: which settings cancel others, and which name files."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import UnionType
from typing import Annotated, Any, NamedTuple, Protocol, Union, get_args, get_origin

from ecosim.common.settings import Document, Settings
from ecosim.compiler.vector import Pair
from ecosim.maps.map_file import MapFile
from ecosim.protocols.saved_organism import SavedOrganism


class TextFile(Settings):
    """The type of a setting that names a text file. The user gives a path, and the plugin gets the file's contents.

    ```python
    def plugin(app, map: ecosim.TextFile | None = None): ...
    ```

    Replays and saved worlds hold the text itself, so they do not need the file.
    """

    name: str
    """The name of the file, without its folder."""
    text: str
    """The contents of the file."""


class Replaces:
    """Add it to a setting's annotation to cancel other settings of the plugin when this one is set later.

    ```python
    def plugin(app, count: int = 40, rate: Annotated[float | None, ecosim.Replaces("count")] = None): ...
    ```

    If a world gives `count`, and `--set` or a world that `extends` it then gives `rate`, `count` goes back to its
    default.
    """

    def __init__(self, *names: str) -> None:
        self.names = names


class KeyOrigins(Protocol):
    """Where the keys of a world came from."""

    @property
    def document(self) -> Document: ...

    def rank(self, key: str) -> int:
        """The index of the layer that set a key. It is larger for a key that was set later."""

    def read_file(self, key: str, path: str, map_size: Pair | None) -> Document:
        """What the file holds that a setting names: a `MapFile` of this size, or with no size a `TextFile`."""

    def read_organism(self, key: str, path: str) -> Document: ...

    def redacted(self, plugin: str, message: str) -> str:
        """A plugin's message, without the text of any file that was read for it."""


class OrganismPath(NamedTuple):
    """The path of a saved organism's file. It is `holder[place]`, in a table or a list, and has the dotted `key`."""

    key: str
    holder: Any
    place: str | int

    @property
    def path(self) -> str:
        return str(self.holder[self.place])

    def read_file(self, origins: KeyOrigins) -> None:
        self.holder[self.place] = origins.read_organism(self.key, self.path)


class GivenSetting(NamedTuple):
    """A setting that a world gives. It is `table[name]`, and `table_key` is the dotted key of that table."""

    table_key: str
    table: Document
    name: str
    annotation: Any

    @property
    def key(self) -> str:
        return f"{self.table_key}.{self.name}"

    @property
    def replaced(self) -> list[str]:
        """The names of the settings beside it that it cancels, where it is set later."""
        return [other for each in _parts(self.annotation) if isinstance(each, Replaces) for other in each.names]

    @property
    def path(self) -> str | None:
        """The path of the file that it names, if it does."""
        is_file = any(part is TextFile or part is MapFile for part in _parts(self.annotation))
        return value if is_file and isinstance(value := self.table[self.name], str) else None

    @property
    def organism_paths(self) -> list[OrganismPath]:
        """The paths of saved organisms that it gives: as its value, or in a list."""
        if SavedOrganism not in _parts(self.annotation):
            return []
        if isinstance(value := self.table[self.name], list):
            places = (place for place, each in enumerate(value) if isinstance(each, str))
            return [OrganismPath(f"{self.key}[{place}]", value, place) for place in places]
        return [OrganismPath(self.key, self.table, self.name)] if isinstance(value, str) else []

    @property
    def is_map(self) -> bool:
        return MapFile in _parts(self.annotation)


def given_settings(key: str, table: Document, annotations: Mapping[str, Any]) -> Iterator[GivenSetting]:
    """Each setting of the table at `key`, and of the tables within it. One that is deleted meanwhile is skipped."""
    for name in [*table]:
        if name in table and name in annotations:
            yield (setting := GivenSetting(key, table, name, annotations[name]))
            if isinstance(inner := table.get(name), dict) and (model := model_of(setting.annotation)):
                yield from given_settings(setting.key, inner, _annotations_of(model))


def model_of(annotation: Any) -> type[Settings] | None:
    """The class of a setting that is a nested table, or None for any other setting."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        return next(filter(None, map(model_of, get_args(annotation))), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, Settings) else None


@lru_cache(maxsize=256)
def _annotations_of(model: type[Settings]) -> dict[str, Any]:
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}


def _parts(annotation: Any) -> list[Any]:
    """An annotation, and all that is nested within it."""
    return [annotation, *(part for argument in get_args(annotation) for part in _parts(argument))]
