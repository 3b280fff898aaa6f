"""The components that plugins share. Lengths are in tiles, and times in seconds."""

import numpy as np

from ecosim.core.component import Vector, component, field
from ecosim.core.genome import Genome
from ecosim.core.obstacles import Obstacle


@component
class Body:
    """A circle on the field."""

    position: Vector = field((0.0, 0.0), "Its centre, with y downwards; anywhere free unless it is given")
    velocity: Vector = field((0.0, 0.0), "Tiles a second, by its own effort")
    radius: float = field(0.1, "Tiles", min=0, max=10_000)
    mass: float = field(1.0, "The heavier of two bodies is pushed less", min=1e-9)

    @property
    def speed(self) -> float:
        """How fast it is moving now."""
        x, y = self.velocity if isinstance(self.velocity, tuple) else self.velocity.T
        return np.sqrt(x * x + y * y)


@component
class Energy:
    """What living costs and eating gives."""

    level: float = field(100.0, "At zero it starves", min=0)
    capacity: float = field(100.0, "Food beyond this is wasted", min=0)


@component
class Sense:
    """What it can see. Walls block the view."""

    range: float = field(3.0, "Tiles", min=0)
    food: int = field(0, "The id of the nearest food in range, or 0")
    food_position: Vector = field((0.0, 0.0), "Where that food is")
    mate: int = field(0, "If it is ready to mate: the id of the nearest other that is, or 0")


@component
class Danger:
    """The nearest hunter in sight that could eat it."""

    hunter: int = field(0, "Its id, or 0")
    position: Vector = field((0.0, 0.0), "Where that hunter is")


@component
class Costs:
    """What the costs of metabolism are multiplied by."""

    living: float = field(1.0, "Times metabolism.upkeep", min=0)
    moving: float = field(1.0, "Times metabolism.effort", min=0)
    sensing: float = field(1.0, "Times metabolism.sense_cost", min=0)


@component
class Brain:
    """Something other than the state machine decides what it does."""

    heading: Vector = field((0.0, 0.0), "The way that it faces, of length 1; drawn at random until it is")


@component
class Motion:
    """Where it wants to go."""

    speed: float = field(1.0, "Its top speed; tiles a second", min=0)
    target: Vector = field((0.0, 0.0), "A step stops here")
    blocked: bool = field(False, "Whether a wall took most of its last step")


@component
class Food:
    """Something to eat."""

    position: Vector = field((0.0, 0.0), "Its centre")
    energy: float = field(120.0, "What its eater gains", min=0)


@component
class Patch:
    """A rectangle of whole tiles that grows its own food."""

    corner: Vector = field((0.0, 0.0), "Its top left")
    size: Vector = field((1.0, 1.0), "Its width and height")
    count: int = field(0, "Items in it; with a rate, those at the start", min=0)
    rate: float = field(-1.0, "Items a second; below 0 for a constant count")
    energy: float = field(-1.0, "What an item gives; below 0 for what the prefab 'food' says")


@component
class Meal:
    """The food that it has chosen."""

    food: int = field(0, "Its id, or 0")
    position: Vector = field((0.0, 0.0), "Where that food is")
    left: float = field(0.0, "Seconds of eating to go; 0 until it begins", min=0)


@component
class Fertility:
    """What it takes to be ready to mate."""

    age: float = field(10.0, "Seconds", min=0)
    energy: float = field(150.0, "The least level", min=0)


@component
class Mating:
    """How far it has got with a partner."""

    ready: bool = field(False, "Whether it is fertile, rested, unpaired and not eating")
    partner: int = field(0, "Its id, or 0")
    left: float = field(0.0, "Seconds of mating to go; 0 until it begins", min=0)
    rest: float = field(0.0, "Seconds until it can mate again", min=0)


@component
class Life:
    """How long it has lived, and where it came from."""

    age: float = field(0.0, "Seconds", min=0)
    generation: int = field(0, "0 for founders; otherwise one more than its later parent's", min=0)
    first_parent: int = field(0, "Its id, or 0")
    second_parent: int = field(0, "Its id, or 0")


@component
class Start:
    """Where each generation sets out from."""

    position: Vector = field((0.0, 0.0), "Its centre")


@component
class Goal:
    """Where a generation is trying to get to."""

    position: Vector = field((0.0, 0.0), "Its centre")


SHARED = (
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
