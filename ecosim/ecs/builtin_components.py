"""The defaults, ranges and descriptions of the shared components: a body's radius and mass, energy, speed, sense range,
the energy in food, and the age and energy needed to mate.

Lengths are in tiles, and times in seconds.
"""

from ecosim.compiler.vector import Vector, length
from ecosim.ecs.component import Component, component, field
from ecosim.ecs.genome import Genome
from ecosim.ecs.life import Life
from ecosim.ecs.life_history import LIFE_HISTORY_COMPONENTS
from ecosim.ecs.obstacles import Obstacle
from ecosim.ecs.systems.context import Context


@component
class Body(Component):
    """A circular body in the arena."""

    position: Vector = field((0.0, 0.0), "Its centre, with y downwards; unset, a random free place", unit="tiles")
    velocity: Vector = field((0.0, 0.0), "Its velocity in the last tick, not counting pushes", unit="tiles/s")
    radius: float = field(0.1, "From its centre to its edge", min=0, max=10_000, unit="tiles")
    mass: float = field(1.0, "In a collision, the heavier body is pushed less", min=1e-9, unit="mass units")

    @property
    def speed(self) -> float:
        """The length of its velocity, in tiles a second."""
        return length(self.velocity)


@component
class Energy(Component):
    """An organism's store of energy, which living uses up and eating refills."""

    level: float = field(100.0, "Its energy now; it starves at zero", min=0, unit="energy", may_fall_below=True)
    capacity: float = field(100.0, "The most that it can store; food beyond this is wasted", min=0, unit="energy")

    def gain(self, amount: float, ctx: Context) -> None:
        """Add `amount` to the level, up to the capacity. Call it from a system function.

        The ledger gets the whole amount as "eaten", and the part that did not fit as "lost_at_cap".
        """
        kept = min(amount, max(self.capacity - self.level, 0.0))
        self.level += kept
        ctx.post("eaten", amount, self.id)
        ctx.post("lost_at_cap", kept - amount, self.id)


@component
class Sense(Component):
    """An organism's sight: how far it reaches, and what it has found. Walls block the view."""

    range: float = field(3.0, "How far it sees, from centre to centre", min=0, unit="tiles")
    food: int = field(0, "The id of the nearest food in range, or 0", entity=True)
    food_position: Vector = field((0.0, 0.0), "Where that food is", unit="tiles")
    mate: int = field(0, "While it is ready to mate, the id of the nearest other that is ready, or 0", entity=True)


@component
class Danger(Component):
    """The nearest hunter that an organism can see and that could eat it."""

    hunter: int = field(0, "The id of the hunter, or 0", entity=True)
    position: Vector = field((0.0, 0.0), "Where that hunter is", unit="tiles")


@component
class Costs(Component):
    """Factors by which an organism's costs of metabolism are multiplied."""

    living: float = field(1.0, "Multiplies metabolism.upkeep", min=0)
    moving: float = field(1.0, "Multiplies metabolism.effort", min=0)
    sensing: float = field(1.0, "Multiplies metabolism.sense_cost", min=0)


@component
class Brain(Component):
    """Marks an organism that a brain controls, in place of the usual behaviour."""

    heading: Vector = field((0.0, 0.0), "The direction that it faces, as a vector of length 1; random at first")


@component
class Motion(Component):
    """Where an organism wants to go, and how fast it can."""

    speed: float = field(1.0, "Its top speed", min=0, unit="tiles/s")
    target: Vector = field((0.0, 0.0), "The point that it is heading for, and stops at", unit="tiles")
    blocked: bool = field(False, "Whether a wall blocked most of its last step")


@component
class Food(Component):
    """An item of food."""

    position: Vector = field((0.0, 0.0), "Its centre", unit="tiles")
    energy: float = field(120.0, "The energy that eating it gives", min=0, unit="energy")


@component
class Patch(Component):
    """A rectangle of whole tiles that grows its own food."""

    corner: Vector = field((0.0, 0.0), "Its top left corner", unit="tiles")
    size: Vector = field((1.0, 1.0), "Its width and height", unit="tiles")
    count: int = field(0, "Number of food items; with a growth rate, only the starting number", min=0, unit="items")
    rate: float = field(-1.0, "New items each second; below 0, the count stays constant", unit="items/s")
    energy: float = field(-1.0, "Energy in each item; below 0, that of the prefab 'food'", unit="energy")


@component
class Meal(Component):
    """The item of food that an organism has chosen to eat."""

    food: int = field(0, "The id of the food, or 0", entity=True)
    position: Vector = field((0.0, 0.0), "Where that food is", unit="tiles")
    left: float = field(0.0, "Seconds of eating left; 0 until it starts to eat", min=0, unit="s")


@component
class Fertility(Component):
    """The conditions that an organism must meet before it can mate."""

    age: float = field(10.0, "The minimum age", min=0, unit="s")
    energy: float = field(150.0, "The minimum energy level", min=0, unit="energy")


@component
class Mating(Component):
    """How far an organism has got with finding a partner and mating."""

    ready: bool = field(False, "Whether it is fertile, rested, unpaired and not eating")
    partner: int = field(0, "The id of its partner, or 0", entity=True)
    left: float = field(0.0, "Seconds of mating left; 0 until it starts to mate", min=0, unit="s")
    rest: float = field(0.0, "Seconds until it can mate again", min=0, unit="s")

    def pair_with(self, other: "Mating") -> None:
        """Make the two organisms partners, so that neither is ready for a third. Call it from a system function."""
        self.partner, other.partner = other.id, self.id
        self.ready = other.ready = False

    def leave_partner(self) -> None:
        """Forget the partner, who is not changed, and break off any mating. Call it from a system function."""
        self.partner, self.left = 0, 0.0


@component
class Start(Component):
    """The place from which each generation sets out."""

    position: Vector = field((0.0, 0.0), "Its centre", unit="tiles")


@component
class Goal(Component):
    """The place that each generation tries to reach."""

    position: Vector = field((0.0, 0.0), "Its centre", unit="tiles")


BUILT_IN_COMPONENTS = (
    Body,
    Brain,
    Costs,
    Danger,
    Energy,
    Fertility,
    Food,
    Genome,
    Goal,
    Start,
    Life,
    Mating,
    Meal,
    Motion,
    Obstacle,
    Patch,
    Sense,
    *LIFE_HISTORY_COMPONENTS,
)
