"""The optional components that shape an organism's life cycle: its sex, its litters, its taste in mates, its chance of
surviving, and its ageing. Their defaults, ranges and descriptions.

The rules that act on them are in `ecosim/genetics/mating.py` and `ecosim/genetics/life_cycle.py`.
"""

import enum

from ecosim.ecs.component import Component, component, field


class SexKind(enum.IntEnum):
    """The values of `Sex.kind`. No organism is `UNDECIDED` once it has been born."""

    FEMALE = 0
    MALE = 1
    UNDECIDED = 2


@component
class Sex(Component):
    """Makes an organism female or male. Without it, an organism is a hermaphrodite, and can mate with any other."""

    kind: SexKind = field(SexKind.UNDECIDED, "Its sex; if undecided, it is drawn at birth")
    male_chance: float = field(
        0.5, "The probability that each child of a female is male, and that a founder is", min=0, max=1
    )

    @property
    def is_male(self) -> bool:
        """Whether it is male."""
        return self.kind == SexKind.MALE


@component
class Offspring(Component):
    """The children that an organism has as a mother: how many, how far away, at whose cost, and whether by cloning."""

    litter: float = field(
        -1.0, "Children in a litter, with a fraction rounded at random; below 0, the life cycle's own number", max=100
    )
    dispersal: float = field(
        -1.0,
        "Standard deviation, on each axis, of where a child lands; below 0, the life cycle's own rule",
        max=1_000_000,
        unit="tiles",
    )
    mother_share: float = field(0.5, "The share of a litter's energy cost that the mother pays", min=0, max=1)
    clonal: bool = field(False, "Whether it needs no mate, and bears copies of itself")


@component
class MateChoice(Component):
    """What an organism shows to others, and what it looks for in a mate."""

    trait: float = field(0.0, "What others judge it by")
    preference: float = field(0.0, "The trait that it likes best")
    choosiness: float = field(
        1.0, "It accepts a mate with the probability exp(-choosiness x (their trait - preference)^2)", min=0
    )
    mutual: bool = field(False, "Whether it also chooses as a father, and not only as a mother")


@component
class Viability(Component):
    """An organism's chance of coming through selection."""

    chance: float = field(1.0, "The probability that it survives each round of selection", min=0, max=1)


@component
class Lifespan(Component):
    """Makes an organism die of old age: at a fixed age, or with a risk that rises as it grows older."""

    limit: float = field(1e9, "The age at which it dies, if nothing has killed it before", min=0, unit="s")
    mortality: float = field(0.0, "Its risk of dying of old age, when it is newborn", min=0, unit="1/s")
    doubling_time: float = field(1e9, "The time in which that risk doubles", above=0, unit="s")


@component
class Wander(Component):
    """How far an organism wanders, in place of the setting behaviour.wander_range."""

    range: float = field(10.0, "How far away it picks its next target, along each axis", min=1, unit="tiles")


LIFE_HISTORY_COMPONENTS = Lifespan, MateChoice, Offspring, Sex, Viability, Wander
