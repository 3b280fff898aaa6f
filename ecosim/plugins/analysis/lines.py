"""Each organism's line, which is the founder that it descends from by way of first parents, for colours, charts and the
inspector.

It does not change the run, and the window switches it on by itself. An organism that was alive before that counts as a
founder.
"""

import ecosim
from ecosim import Genome, Life

DESCRIPTION = "A child belongs to the line of its first parent"


def plugin(app: ecosim.App) -> None:
    def add_lines() -> None:
        founders = app.add_groups("line", DESCRIPTION, Genome, Life, inherited=True)

        def describe(world: ecosim.World, entity: int, card: ecosim.Card) -> None:
            prefab = world.get(entity, Genome).prefab
            founder = founders(prefab)[world.columns_of(prefab, Life).rows_of([entity])[0]]
            card.section("family")
            card.links("line's founder", [founder or entity], DESCRIPTION)

        app.add_inspector(describe, Genome, Life)

    app.after_prefabs(add_lines)
