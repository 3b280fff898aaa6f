"""An organism's genes in a world file: a gene's keys, its default mutation step and starting range, the longest array
gene, and how a gene sets a field.
"""

from typing import TYPE_CHECKING, Annotated, Any, Self

import pydantic

from ecosim.common.settings import Settings, setting
from ecosim.ecs.component import RESERVED, Component, component

MAX_GENE_LENGTH = 10_000


@component
class Genome(Component):
    """The genes of an entity. An entity that has a genome is an organism.

    There is a field for each gene of its prefab, which you can read or write as `genome.speed` or `genome["speed"]`.
    `"speed" in genome` tells whether the prefab has that gene.
    """

    if TYPE_CHECKING:

        def __getattr__(self, gene: str) -> Any: ...

        def __setattr__(self, gene: str, value: Any) -> None: ...

    def __getitem__(self, gene: str) -> Any:
        return getattr(self, gene)

    def __setitem__(self, gene: str, value: Any) -> None:
        setattr(self, gene, value)

    def __contains__(self, gene: str) -> bool:
        return gene not in RESERVED and gene in self._field_names


class Gene(Settings):
    """A heritable number, or an array of numbers that are each inherited and mutated on their own."""

    min: Annotated[float, setting("The lowest value that it can have")]
    max: Annotated[float, setting("The highest value that it can have")]
    start: Annotated[tuple[float, float] | None, setting("The range of the founders' values; unset, min to max")] = None
    step: Annotated[
        float | None, setting("The largest change that one mutation makes; unset, a tenth of its range", min=0)
    ] = None
    length: Annotated[
        int | None, setting("How many numbers it holds, if it is an array", min=1, max=MAX_GENE_LENGTH)
    ] = None
    unit: Annotated[str | None, setting("The unit shown on charts; unset, that of a field that it sets unscaled")] = (
        None
    )

    @pydantic.model_validator(mode="after")
    def _in_order(self) -> Self:
        low, high = self.founder_range
        if self.min > self.max:
            raise ValueError(f"min {self.min:g} is above max {self.max:g}")
        if not self.min <= low <= high <= self.max:
            raise ValueError(
                f"start [{low:g}, {high:g}] must be [low, high], within min {self.min:g} and max {self.max:g}"
            )
        return self

    @property
    def founder_range(self) -> tuple[float, float]:
        """The range from which the founders' values are drawn at random."""
        return self.start or (self.min, self.max)

    @property
    def mutation(self) -> float:
        """The largest change that one mutation makes."""
        return (self.max - self.min) / 10 if self.step is None else self.step


class GeneReference(Settings):
    """A field that is set at birth to `gene * scale + offset`."""

    gene: Annotated[str, setting("A gene of the same prefab")]
    scale: Annotated[float, setting("The gene is multiplied by this")] = 1.0
    offset: Annotated[float, setting("This is added after scaling")] = 0.0
