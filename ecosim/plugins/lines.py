"""Which founder each organism descends from, by way of first parents. It only watches.

The window switches it on by itself. An organism that was alive before that counts as a founder.
"""

import ecosim
from ecosim import Genome, Life
from ecosim.kernels import Array, in_place, row_of

ABOUT = "A child belongs to the line of its first parent"


@in_place
def inherit_line(directory: Array, born: Array, ids: Array, first_parent: Array, founder: Array) -> None:
    """One whose first parent is not among the living of its species founds a line."""
    for row in born:
        parent = row_of(directory, ids, first_parent[row]) if first_parent[row] else -1
        founder[row] = (founder[parent] or ids[parent]) if parent >= 0 else 0


def plugin(app: ecosim.App) -> None:
    def follow() -> None:
        world = app.world
        lives = {life.prefab: life for _, life in world.columns(Genome, Life)}
        founders = app.add_groups("line", ABOUT, Genome, Life)

        def note_births(prefab: str, rows: Array) -> None:
            if life := lives.get(prefab):
                inherit_line(world.directory, rows, life.ids, life.first_parent, founders(prefab))

        def describe(world: ecosim.World, entity: int, card: ecosim.Card) -> None:
            prefab = world.get(entity, Life).prefab  # type: ignore[attr-defined]
            founder = founders(prefab)[lives[prefab].rows_of([entity])[0]]
            card.section("family")
            card.links("line's founder", [founder or entity], ABOUT)

        app.on_birth(note_births)
        app.add_inspector(describe, Genome, Life)

    app.after_prefabs(follow)
