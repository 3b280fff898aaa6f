"""An entity's age and descent."""

from ecosim.ecs.component import Component, component, field


@component
class Life(Component):
    """How long it has lived, and where it came from."""

    age: float = field(0.0, "Since its birth", min=0, unit="s")
    generation: int = field(0, "0 for founders; otherwise one more than its later parent's", min=0)
    first_parent: int = field(0, "Its id, or 0", entity=True)
    second_parent: int = field(0, "Its id, or 0", entity=True)
