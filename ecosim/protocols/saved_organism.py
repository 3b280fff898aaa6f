"""A saved organism as plain data, and the checks of its form that hold in any world.

Files, resolved worlds and replays all store these fields by name.
"""

from collections import Counter
from typing import Annotated, Any, Self

import pydantic

from ecosim.common.errors import SettingError
from ecosim.common.settings import Settings, setting, shown

MAX_HIDDEN_NEURONS = 10_000
BIAS = "bias"


def _as_tuple(value: object) -> object:
    """Within `OR_FALSE`, pydantic no longer takes a list for a tuple."""
    return tuple(value) if isinstance(value, list) else value


_FROM_LIST = pydantic.BeforeValidator(_as_tuple)
Names = Annotated[tuple[str, ...], _FROM_LIST]
# Each has the neuron that it comes from, the one that it leads to, and its weight.
NamedLinks = Annotated[tuple[Annotated[tuple[str, str, float], _FROM_LIST], ...], _FROM_LIST]


class SavedBrain(Settings):
    """A saved brain is a list of links between named neurons, whether the network was layered or grew."""

    inputs: Names
    """The name of each input."""
    outputs: Names
    """The name of each output."""
    hidden: Annotated[int, setting("Number of hidden neurons", min=0, max=MAX_HIDDEN_NEURONS)] = 0
    """The number of hidden neurons, or the most that it could grow."""
    memory: bool = False
    """Whether its neurons could hear values of the step before."""
    grows: bool = False
    """Whether it was a network that grows."""
    links: NamedLinks
    """For each link, the neuron that it comes from, the one that it leads to, and its weight."""
    second_copy: NamedLinks | None = None
    """The links of a diploid's second copy."""

    @property
    def neurons(self) -> list[str]:
        """What links call each neuron, in the order in which they are worked out. The bias comes last."""
        kinds = {"input": self.inputs, "hidden": range(1, self.hidden + 1), "output": self.outputs}
        return [*(f"{kind} {name}" for kind, names in kinds.items() for name in names), BIAS]

    @pydantic.model_validator(mode="after")
    def _links_its_own_neurons(self) -> Self:
        neurons = Counter(self.neurons)
        if (most := neurons.most_common(1)[0])[1] > 1:
            raise ValueError(f"it has {shown(most[0])} twice")
        for key, links in {"links": self.links, "second_copy": self.second_copy or ()}.items():
            seen = set()
            for number, (source, target, _) in enumerate(links):
                if unknown := [name for name in (source, target) if name not in neurons]:
                    raise ValueError(f"{key}[{number}] names {shown(unknown[0])}, which is none of its neurons")
                if target == BIAS or target.startswith("input "):
                    raise ValueError(f"{key}[{number}] leads to {shown(target)}, to which no link can lead")
                if (source, target) in seen:
                    raise ValueError(f"{key}[{number}] repeats the link from {shown(source)} to {shown(target)}")
                seen.add((source, target))
        return self


class SavedSequence(Settings):
    """A saved sequence is what a genetic algorithm has bred for an organism, if that is no brain."""

    task: str
    """The name of the task that it was bred for."""
    symbols: Annotated[int, setting("Number of symbols", min=0)] = 0
    """The number of symbols that a gene could be, or 0 if the genes are real numbers."""
    genes: list[Any]
    """The genes, as a list in `evolve.founders` has them."""


def _is_copy(value: object) -> bool:
    numbers = value if isinstance(value, list) else [value]
    return isinstance(value, str) or all(type(number) in (int, float) for number in numbers)


def _check_gene(value: object) -> object:
    copies = value["copies"] if isinstance(value, dict) and value.keys() == {"copies"} else [value]
    if not (isinstance(copies, list) and 1 <= len(copies) <= 2 and all(map(_is_copy, copies))):
        wanted = 'a number, a list of numbers, alleles such as "dark/light", or { copies = [first, second] }'
        raise ValueError(f"found {shown(value)}, but it should be {wanted}")
    return value


class SavedOrganism(Settings):
    """A saved organism is all that one organism has inherited. It is data, and never code.

    As the type of a setting, it takes the path of an organism's file, and the plugin gets what the file holds. Replays
    and saved worlds hold that too, so they do not need the file. `World.spawn` makes copies of it.
    """

    name: str = ""
    """The name of the file that it was read from, without the folder."""
    description: str = ""
    """Where it came from, in a sentence."""
    prefab: str = ""
    """The name of the prefab that it was of."""
    genes: dict[str, Annotated[Any, pydantic.BeforeValidator(_check_gene)]] = {}  # noqa: RUF012
    """Its named genes."""
    sequence: SavedSequence | None = None
    """Its sequence, if a genetic algorithm bred one."""
    brain: SavedBrain | None = None
    """Its brain, if it has one."""

    @pydantic.model_validator(mode="after")
    def _has_something(self) -> Self:
        if not (self.genes or self.sequence or self.brain):
            raise ValueError("it has no genes, sequence or brain")
        return self

    @property
    def label(self) -> str:
        """What a message calls it."""
        return self.name or "the saved organism"

    def blame(self, key: str, error: SettingError) -> SettingError:
        """An error in one of its own keys, as an error in the setting `key` that gave it."""
        return SettingError(key, f"{self.label}: {error.reason}")
