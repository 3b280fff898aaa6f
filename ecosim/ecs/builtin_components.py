"""The components that plugins share. Lengths are in tiles, and times in seconds."""

from ecosim.compiler.vector import Vector, length
from ecosim.ecs.component import Component, component, field
from ecosim.ecs.genome import Genome
from ecosim.ecs.life import Life
from ecosim.ecs.obstacles import Obstacle
from ecosim.ecs.systems.context import Context


@component
class Body(Component):
    """A circle on the field."""

    position: Vector = field((0.0, 0.0), "Its centre, with y downwards; anywhere free unless it is given", unit="tiles")
    velocity: Vector = field((0.0, 0.0), "Its last step by its own effort", unit="tiles/s")
    radius: float = field(0.1, "From its centre to its edge", min=0, max=10_000, unit="tiles")
    mass: float = field(1.0, "The heavier of two bodies is pushed less", min=1e-9, unit="mass units")

    @property
    def speed(self) -> float:
        """How fast it is moving now."""
        return length(self.velocity)


@component
class Energy(Component):
    """What living costs and eating gives."""

    level: float = field(100.0, "At zero it starves", min=0, unit="energy", may_fall_below=True)
    capacity: float = field(100.0, "Food beyond this is wasted", min=0, unit="energy")

    def gain(self, amount: float, ctx: Context) -> None:
        """In a system function: eat this much, waste what does not fit, and enter both in the ledger."""
        kept = min(amount, max(self.capacity - self.level, 0.0))
        self.level += kept
        ctx.post("eaten", amount, self.id)
        ctx.post("lost_at_cap", kept - amount, self.id)


@component
class Sense(Component):
    """What it can see. Walls block the view."""

    range: float = field(3.0, "How far it sees, from centre to centre", min=0, unit="tiles")
    food: int = field(0, "The id of the nearest food in range, or 0", entity=True)
    food_position: Vector = field((0.0, 0.0), "Where that food is", unit="tiles")
    mate: int = field(0, "If it is ready to mate: the id of the nearest other that is, or 0", entity=True)


@component
class Danger(Component):
    """The nearest hunter in sight that could eat it."""

    hunter: int = field(0, "Its id, or 0", entity=True)
    position: Vector = field((0.0, 0.0), "Where that hunter is", unit="tiles")


@component
class Costs(Component):
    """What the costs of metabolism are multiplied by."""

    living: float = field(1.0, "Times metabolism.upkeep", min=0)
    moving: float = field(1.0, "Times metabolism.effort", min=0)
    sensing: float = field(1.0, "Times metabolism.sense_cost", min=0)


@component
class Brain(Component):
    """Something other than the state machine decides what it does."""

    heading: Vector = field((0.0, 0.0), "The way that it faces, of length 1; drawn at random until it is")


@component
class Motion(Component):
    """Where it wants to go."""

    speed: float = field(1.0, "Its top speed", min=0, unit="tiles/s")
    target: Vector = field((0.0, 0.0), "Where it is going; a step stops here", unit="tiles")
    blocked: bool = field(False, "Whether a wall took most of its last step")


@component
class Food(Component):
    """Something to eat."""

    position: Vector = field((0.0, 0.0), "Its centre", unit="tiles")
    energy: float = field(120.0, "What its eater gains", min=0, unit="energy")


@component
class Patch(Component):
    """A rectangle of whole tiles that grows its own food."""

    corner: Vector = field((0.0, 0.0), "Its top left", unit="tiles")
    size: Vector = field((1.0, 1.0), "Its width and height", unit="tiles")
    count: int = field(0, "Items in it; with a rate, those at the start", min=0, unit="items")
    rate: float = field(-1.0, "Items a second; below 0 for a constant count", unit="items/s")
    energy: float = field(-1.0, "What an item gives; below 0 for what the prefab 'food' says", unit="energy")


@component
class Meal(Component):
    """The food that it has chosen."""

    food: int = field(0, "Its id, or 0", entity=True)
    position: Vector = field((0.0, 0.0), "Where that food is", unit="tiles")
    left: float = field(0.0, "Seconds of eating to go; 0 until it begins", min=0, unit="s")


@component
class Fertility(Component):
    """What it takes to be ready to mate."""

    age: float = field(10.0, "The least age", min=0, unit="s")
    energy: float = field(150.0, "The least level", min=0, unit="energy")


@component
class Mating(Component):
    """How far it has got with a partner."""

    ready: bool = field(False, "Whether it is fertile, rested, unpaired and not eating")
    partner: int = field(0, "Its id, or 0", entity=True)
    left: float = field(0.0, "Seconds of mating to go; 0 until it begins", min=0, unit="s")
    rest: float = field(0.0, "Seconds until it can mate again", min=0, unit="s")

    def pair_with(self, other: "Mating") -> None:
        """In a system function: make the two organisms partners, so that neither is ready for a third."""
        self.partner, other.partner = other.id, self.id
        self.ready = other.ready = False

    def leave_partner(self) -> None:
        """In a system function: forget the partner, and break off any mating. The partner is not changed."""
        self.partner, self.left = 0, 0.0


@component
class Start(Component):
    """Where each generation sets out from."""

    position: Vector = field((0.0, 0.0), "Its centre", unit="tiles")


@component
class Goal(Component):
    """Where a generation is trying to get to."""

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
)
