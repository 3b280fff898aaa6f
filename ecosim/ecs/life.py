"""The component `Life`: an entity's age, generation and parents."""

from ecosim.ecs.component import Component, component, field


@component
class Life(Component):
    """The age of an entity, and who its parents were."""

    age: float = field(0.0, "Time since its birth", min=0, unit="s")
    generation: int = field(0, "0 for founders; otherwise one more than its parents' highest", min=0)
    first_parent: int = field(0, "The id of its first parent, or 0", entity=True)
    second_parent: int = field(0, "The id of its second parent, or 0", entity=True)
