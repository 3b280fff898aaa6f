"""The class `Simulation`, through which Python code reads and changes a world, and the fields of the
`--json` summary.
"""

import copy
import reprlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ecosim.app.app import App
from ecosim.common.errors import InputError, suggest
from ecosim.common.settings import Document, plain
from ecosim.common.wording import counted
from ecosim.compiler.vector import Pair
from ecosim.ecs.births import check_newborn_values
from ecosim.ecs.component import AnyComponent
from ecosim.files.mods.discovery import installed_plugins
from ecosim.files.organism_file import write_organism
from ecosim.files.world_settings import WorldSettings
from ecosim.kernels import Array
from ecosim.run.event_loop import EventLoop
from ecosim.run.extra_plugins import load_extra_plugins
from ecosim.run.intervention import summarise_interventions, summarise_parent
from ecosim.run.json_values import json_value
from ecosim.run.metrics import summarise_populations, summarise_traits
from ecosim.run.metrics_history import join_blocks, sample_as_block
from ecosim.run.saved_organisms import saved_from
from ecosim.run.scene_source import SimulationScene
from ecosim.run.text_summary import PLUGIN_LINES_KEY
from ecosim.run.window_choices import warnings_of_window


class Simulation(EventLoop):
    """A simulation is a world that has been loaded and can be run. `ecosim.load` and `ecosim.resume` make one.

    ```python
    sim = ecosim.load("forage", seed=1).run(ticks=500)
    print(sim.summary()["population"])
    ```

    As the last line of a notebook's cell, it shows a picture of the world.
    """

    def __init__(self, name: str, settings: WorldSettings, app: App) -> None:
        load_extra_plugins(app, "always")
        super().__init__(name, settings, app)

    def metrics(self) -> dict[str, Array]:
        """Every row of the metrics so far, as a dict of NumPy arrays with one array for each column.

        The last row is of the present tick. `pandas.DataFrame` and `polars.DataFrame` take the dict as it is.
        """
        last = self.last_row()
        columns = join_blocks([*self.history.blocks(), *([sample_as_block(last)] if last else [])])
        return columns | {"tick": columns["tick"].astype(np.int64)}

    def population(self, prefab: str | None = None) -> dict[str, Array]:
        """A copy of the living entities of one prefab, as a dict of columns like that of `metrics`, in order of id.

        The columns are `id` and each field, such as `energy.level`. A vector becomes two columns, such as
        `body.position.x` and `body.position.y`, and an array one for each element. In a world with one species,
        `prefab` may be left out.
        """
        if prefab is None and len(self.organisms) != 1:
            choices = suggest("", self.world.entities.tables)
            raise InputError(f"population: name a prefab, since this world does not have just one species; {choices}")
        return self.world.population(self.organisms[0].prefab.name if prefab is None else prefab)

    def result(self, file: str) -> Any:
        """What `--out` would save in a file if the run ended now, such as "ancestry.trees" or "population.parquet".

        The world needs the plugin that makes it. `App.add_result` adds one.
        """
        if file not in (results := self.app.results):
            known = suggest(file, results) if results else "it needs a plugin such as population, ancestry or vcf"
            raise InputError(f"this world has no result '{file}'; {known}")
        plugin, make = results[file]
        with self.observing():
            self.app.enter(plugin, f"result '{file}'")
            return make(self.world)

    def _repr_png_(self) -> bytes:
        """A picture of the world at this tick, as the window would draw it. A notebook shows it."""
        import tempfile

        from ecosim.view import save_screenshot

        with tempfile.TemporaryDirectory() as folder:
            save_screenshot(SimulationScene(self), path := Path(folder, "world.png"))
            return path.read_bytes()

    def spawn(
        self,
        prefab: str,
        *,
        at: Pair | None = None,
        genes: Mapping[str, Any] | None = None,
        fields: Mapping[str, Any] | None = None,
    ) -> int:
        """Add one entity of a prefab now, and return its id.

        `at` is its position in tiles. `genes` sets genes by name, as in `{"size": 5}`, and `fields` sets fields, as in
        `{"energy.level": 100}`. Whatever is not given is chosen as for a founder. A value out of range raises
        `InputError`, and nothing is added.
        """
        check_newborn_values(self.world.entities.table(prefab).prefab, self.world.size, at, genes or {}, fields or {})
        if self.world.entities.index.count >= self.world.max_entities:
            raise InputError(f"the world is at its limit of {counted(self.world.max_entities, 'entity', 'entities')}")
        with self.esper():
            return int(self.world.spawn(prefab, at=at, genes=genes, fields=fields)[0])

    def save_organism(self, entity: int, path: str | Path, *, overwrite: bool = False) -> None:
        """Save all that a living organism has inherited to a TOML file, from which it can be put into another world.

        A file that exists raises `InputError`, unless you ask to `overwrite` it.
        """
        write_organism(saved_from(self, entity), path, overwrite=overwrite)

    def save_champion(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Save the champion of a genetic algorithm, as `save_organism` saves one of the living."""
        write_organism(saved_from(self, None), path, overwrite=overwrite)

    def despawn(self, entity: int, cause: str = "removed") -> None:
        """Remove one entity now. For an organism, this counts as a death with that `cause`."""
        self.world.entities.table_of(entity)
        with self.esper():
            self.world.despawn(entity, cause)

    def get(self, entity: int, component: type[AnyComponent]) -> AnyComponent:
        """A live view of one entity's component, whose fields can be read and written.

        It raises `NoSuchEntityError` if the entity has died.
        """
        return self.world.get(entity, component)

    def columns(self, *components: type) -> list[Any]:
        """The fields of all entities that have these components, as NumPy arrays that can be read and written.

        The list has one entry for each prefab that has them all, as `World.columns` describes. The arrays are the
        world's own, so ask again once it has run or changed.
        """
        return self.app.schedule.supervisor.script_queries[components]

    @contextmanager
    def esper(self) -> Iterator[None]:
        """A block in which esper's own functions, such as `esper.get_components`, work on this simulation."""
        with self.app.schedule.bridge.active():
            try:
                yield
            finally:
                self.app.schedule.bridge.apply_changes()

    def warnings(self) -> list[str]:
        """Sentences about probable mistakes in the world, as far as those show before the first tick."""
        found = [
            f"{mod.label} takes the place of the plugin '{name}', which is therefore off. If you meant to add to that "
            "plugin, give the mod another name."
            for name, mod in self.app.plugins.items()
            if mod.is_mod and name in installed_plugins()
        ]
        found += [*self.app.unused_additions, *self.app.offers.warnings(), *self.event_warnings]
        found += warnings_of_window(self)
        with self.observing():
            for plugin, find_warnings in self.app.warnings:
                self.app.enter(plugin, "warnings")
                found += [lines] if isinstance(lines := find_warnings(self.world), str) else map(str, lines or ())
        return found

    def resolved(self) -> Document:
        """The world's keys as one dict, with the seed and every default written out.

        As a world file, it gives this run again.
        """
        prefabs = {name: table.prefab.resolved for name, table in self.world.entities.tables.items()}
        switched_off = dict.fromkeys(self.app.switched_off, False)
        return {**switched_off, **plain(self.settings), "prefabs": prefabs, **copy.deepcopy(self.app.settings)}

    def summary(self) -> dict[str, Any]:
        """The run's summary so far, as the dict that `--json` prints.

        It has `world`, `seed`, `ticks`, `state_hash` and `population`, the statistics of births, deaths and genes, and
        whatever plugins report.
        """
        summary = {
            "world": self.name,
            "seed": self.seed,
            "ticks": self.tick,
            "state_hash": self.state_hash(),
            "seconds": self.seconds,
            "organism_ticks": self.organism_ticks,
            "population": {table.prefab.name: table.count for table in self.organisms},
        }
        # A world that leaves its organisms to a plugin gets these fields only if they have something to say.
        if self.populations or not self.world.managed:
            summary |= summarise_populations(self.populations, self.tick)
        if "births" in summary or any(table.prefab.traits for table in self.organisms):
            summary |= summarise_traits(self.organisms, self.first_sample)
        if ending := self.ending or ("it was interrupted" if self.interrupted else None):
            summary["ending"] = ending
        summary |= summarise_parent(self.parent) | summarise_interventions(self.interventions)
        with self.observing():
            # The mods come last, so that one which takes a name that is in use is the one to be told.
            for plugin, report in sorted(self.app.reports, key=lambda each: self.app.plugins[each[0]].is_mod):
                self.app.enter(plugin, "report")
                if not isinstance(fields := report(self.world), Mapping):
                    raise InputError(f"it gave {reprlib.repr(fields)}, but should give a dict")
                if taken := fields.keys() & {*summary, "ending", "interventions", "parent", PLUGIN_LINES_KEY}:
                    raise InputError(f"the summary has a field '{min(taken)}' already; choose another name")
                summary |= {str(name): json_value(value, name) for name, value in fields.items()}
        return summary
