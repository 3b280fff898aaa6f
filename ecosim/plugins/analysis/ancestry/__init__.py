"""It records the ancestry of the living organisms' genomes. `--out` writes that as a tskit tree sequence,
ancestry.trees. It needs ecosim's `ancestry` extra, and does not change the run.
"""

from importlib.util import find_spec
from typing import Any

import ecosim
from ecosim import Genome
from ecosim.plugins.analysis.ancestry.recorder import AncestryRecorder, log_birth, prefabs_followed

FOLLOWED = "It follows prefabs that have a `genome` and a `life`, unless a genetic algorithm breeds them"


def plugin(app: ecosim.App) -> None:
    # Importing tskit is slow, and it is needed only at the end.
    if find_spec("tskit") is None:
        advice = ecosim.how_to_install("ancestry")
        raise ecosim.SettingError(
            "ancestry", f"it needs the package tskit, which is ecosim's `ancestry` extra: {advice}"
        )
    recorder = AncestryRecorder()

    def add_systems() -> None:
        if not (prefabs := prefabs_followed(app.world)):
            raise ecosim.SettingError("ancestry", f"there is no prefab to follow. {FOLLOWED}")
        for number, prefab in enumerate(prefabs):
            app.add_system(log_birth.only(prefab).bind(recorder=recorder, prefab=number), phase="birth")

    def left_out(world: ecosim.World) -> list[str]:
        return [
            f"ancestry leaves out {genome.prefab}. {FOLLOWED}."
            for genome in world.columns(Genome)
            if genome.prefab not in prefabs_followed(world)
        ]

    def make_tree_sequence(world: ecosim.World) -> Any:
        from ecosim.plugins.analysis.ancestry.tree_sequence import tree_sequence

        return tree_sequence(world, recorder.simplified_genealogy())

    app.add_system(recorder, phase="record", reseed=False)
    app.after_prefabs(add_systems)
    app.add_warnings(left_out)
    app.add_result("ancestry.trees", make_tree_sequence, lambda trees, file: trees.dump(file))
