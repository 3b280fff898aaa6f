"""Which founder each organism descends from, by way of first parents. It only watches.

The window switches it on by itself. An organism that was alive before that counts as a founder.
"""

import ecosim
from ecosim import Genome, Life

ABOUT = "A child belongs to the line of its first parent"


def plugin(app: ecosim.App) -> None:
    def follow() -> None:
        founders = app.add_groups("line", ABOUT, Genome, Life, inherited=True)

        def describe(world: ecosim.World, entity: int, card: ecosim.Card) -> None:
            prefab = world.get(entity, Genome).prefab
            founder = founders(prefab)[world.columns_of(prefab, Life).rows_of([entity])[0]]
            card.section("family")
            card.links("line's founder", [founder or entity], ABOUT)

        app.add_inspector(describe, Genome, Life)

    app.after_prefabs(follow)
