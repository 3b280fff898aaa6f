"""The entries of `[spawn]`: how many entities of a prefab to make, in which rectangle, and with which genes."""

import functools
import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

import pydantic

from ecosim.common.errors import InputError, SettingError, UnknownNameError, suggest
from ecosim.common.settings import OR_FALSE, Settings, setting, shown
from ecosim.compiler.vector import Pair
from ecosim.ecs.births import check_newborn_values
from ecosim.ecs.world import World
from ecosim.protocols.saved_organism import SavedOrganism

Count = Annotated[int, setting("Number of founders", min=0)]
Corner = Annotated[float, setting("Tiles", min=0)]
Extent = Annotated[float, setting("Tiles", above=0)]


def _number_or_text(value: object) -> object:
    if type(value) not in (int, float, str):
        raise ValueError(f'found {shown(value)}, but it should be a number, or alleles such as "dark/light"')
    return value


class Founders(Settings):
    """These settings describe a group of entities that have no parents: how many, where, and with which genes.

    An entry of `[spawn]` is such a table. A plugin can take one as a setting too, and then calls `check` once the
    prefabs exist, and `spawn` when the time has come.
    """

    count: Annotated[int | None, setting("Number of founders", min=0), OR_FALSE] = None
    per_tile: Annotated[
        float | None, setting("Founders for each tile of the rectangle, in place of a count", min=0), OR_FALSE
    ] = None
    rect: Annotated[
        tuple[Corner, Corner, Extent, Extent] | None,
        setting("The x, y, width and height of the rectangle in which they start. If unset, the whole arena"),
        pydantic.BeforeValidator(lambda value: tuple(value) if isinstance(value, list) else value),
        OR_FALSE,
    ] = None
    genes: Annotated[
        dict[str, Annotated[float | str, pydantic.BeforeValidator(_number_or_text)]],
        setting('Genes that they all have: a number, or alleles such as "dark/light". Their other genes are random'),
    ] = {}  # noqa: RUF012
    saved: Annotated[
        SavedOrganism | None, setting("The file of a saved organism, whose genes and brain they all have"), OR_FALSE
    ] = None

    @pydantic.model_validator(mode="after")
    def _has_one_number(self) -> Self:
        if self.count is None and self.per_tile is None:
            raise ValueError("it should have either count or per_tile")
        if self.count is not None and self.per_tile is not None:
            raise ValueError("it has both count and per_tile. Leave one out, or set it to false if it is inherited")
        return self

    def count_in(self, size: Pair) -> int:
        """How many they are in an arena of this size."""
        width, height = self.rect[2:] if self.rect else size
        return self.count or round((self.per_tile or 0) * width * height)

    def check(self, world: World, prefab: str, key: str) -> None:
        """Raise a `SettingError` unless the prefab, the rectangle and the genes suit the world. `key` names them."""
        tables, (width, height) = world.entities.tables, world.size
        if prefab not in tables:
            raise UnknownNameError(key, f"unknown prefab; {suggest(prefab, tables)}", prefab)
        if self.rect and not tables[prefab].position:
            raise SettingError(f"{key}.rect", f"the prefab '{prefab}' has no position")
        if self.rect and (self.rect[0] + self.rect[2] > width or self.rect[1] + self.rect[3] > height):
            found = ", ".join(f"{number:g}" for number in self.rect)
            raise SettingError(
                f"{key}.rect", f"found [{found}], which reaches outside the arena of {width:g} x {height:g}"
            )
        for name, value in self.genes.items():
            if name not in (traits := world.traits(prefab)):
                raise UnknownNameError(f"{key}.genes.{name}", f"unknown gene; {suggest(name, traits)}", name)
            try:
                check_newborn_values(tables[prefab].prefab, world.size, None, {name: value}, {})
            except InputError as error:
                raise SettingError(f"{key}.genes.{name}", str(error).removeprefix(f"gene '{name}': ")) from None
        if self.saved:
            try:
                world.check_saved(prefab, self.saved, skip=self.genes)
            except SettingError as error:
                raise self.saved.blame(f"{key}.saved", error) from None

    def spawn(self, world: World, prefab: str) -> None:
        """Make them, at random places that are clear of obstacles. They are born when the running system returns."""
        world.spawn(prefab, self.count_in(world.size), within=self.rect, genes=self.genes, saved=self.saved)


_adapter = functools.cache(pydantic.TypeAdapter)


def _check_as_written(value: object, _: object) -> Any:
    """Check an entry as only the form that it was written in. An error would otherwise list what all three want."""
    form = Founders if isinstance(value, dict) else list[Founders] if isinstance(value, list) else Count
    return _adapter(form).validate_json(json.dumps(value), strict=True)


SpawnEntry = Annotated[Count | Founders | list[Founders], pydantic.WrapValidator(_check_as_written)]


def founder_groups(spawn: Mapping[str, SpawnEntry]) -> Iterator[tuple[str, str, Founders]]:
    """The key, the prefab and the founders of each group in `[spawn]`, in the order in which they are placed."""
    for prefab, entry in sorted(spawn.items()):
        key = f"spawn.{prefab}"
        if isinstance(entry, list):
            yield from ((f"{key}[{number}]", prefab, group) for number, group in enumerate(entry))
        elif entry:
            yield key, prefab, Founders.model_construct(count=entry) if isinstance(entry, int) else entry
