"""The component `Genome`, which holds an organism's traits, and how a gene sets a field."""

from typing import TYPE_CHECKING, Annotated, Any

from ecosim.common.settings import Settings, setting
from ecosim.ecs.component import RESERVED, Component, component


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


class GeneReference(Settings):
    """A field that is set at birth to `gene * scale + offset`."""

    gene: Annotated[str, setting("A gene of the same prefab")]
    scale: Annotated[float, setting("The gene is multiplied by this")] = 1.0
    offset: Annotated[float, setting("This is added after scaling")] = 0.0
