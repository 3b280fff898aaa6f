"""Turns a simulation into a scene for the window and the recorder: which charts a world has and in which order, and
what its entities can be coloured by.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ecosim.common.errors import SettingError, UnknownNameError, suggest
from ecosim.ecs.genes.kinds import shown_range
from ecosim.ecs.table import Table
from ecosim.kernels import Array
from ecosim.protocols.scene import Chart, Colouring, DrawCommand, Frame, Inspection, Look, SceneInfo, Series, Shape
from ecosim.run.gene_colouring import colouring_of
from ecosim.run.inspection import EntityInspector
from ecosim.run.limits import Limit
from ecosim.run.loop import RunLoop
from ecosim.run.metrics import group_metric_names
from ecosim.run.metrics_history import join_blocks, sample_as_block
from ecosim.run.saved_organisms import algorithm_of


class SimulationScene:
    """A simulation scene is the `SceneSource` of a live simulation: it gives its frames, charts and inspections."""

    def __init__(self, simulation: RunLoop) -> None:
        self.simulation = simulation
        self._revision = simulation.app.revision
        world = simulation.world
        # For each drawn table, its columns by the names that a frame gives them.
        self.drawn: dict[Table, dict[str, str]] = {}
        tables = sorted(world.entities.tables.values(), key=lambda table: table.prefab.is_organism)
        looks = tuple(self._look(table) for table in tables if table.position)
        group_counts = tuple(
            group_metric_names(each, prefab) for each in simulation.app.groupings for prefab in each.prefabs
        )
        charts, speed = _charts(simulation), simulation.settings.window_speed or 1.0
        events = tuple(event.mark for event in simulation.settings.events or () if event.enabled)
        first_charts = tuple(simulation.settings.window.charts) if simulation.settings.window else ()
        self.scene_info = SceneInfo(
            simulation.name,
            simulation.seed,
            world.size,
            world.dt,
            looks,
            charts,
            group_counts,
            speed,
            events,
            first_charts,
            tuple(simulation.app.grounds.values()),
            algorithm_of(simulation) is not None,
        )
        self._inspector = EntityInspector(simulation, self.drawn)

    def _look(self, table: Table) -> Look:
        """How a table's entities are drawn, and the ways to colour them. It also fills in `self.drawn[table]`."""
        app, prefab, look = self.simulation.app, table.prefab, table.prefab.look
        # A circle that has a second point, `end`, is drawn as a rod from its position to that point.
        has_end = (end := prefab.spatial_column("end")) and prefab.fields[end].shape
        shape: Shape = "rod" if look.shape == "circle" and has_end else look.shape
        wanted = ["position", "radius", *{"obstacle": ("end", "box"), "rod": ("end",)}.get(shape, ())]
        columns = {"ids": "ids"} | {name: column for name in wanted if (column := prefab.spatial_column(name))}
        if look.shape == "obstacle" and "box" not in columns:
            raise SettingError(
                f"prefabs.{prefab.name}.look.shape", 'found "obstacle", but this prefab has no component obstacle'
            )
        offered = [(colouring_of(name, gene, prefab.ploidy), f"genome.{name}") for name, gene in prefab.traits.items()]
        for each in app.colourings:
            if each.component in prefab.components:
                column = f"{prefab.components[each.component]}.{each.field}"
                labels = prefab.fields[column].labels[: len(each.colours) or None]
                high = len(labels) - 1 if labels else each.high
                offered.append((Colouring(each.name, 0 if labels else each.low, high, labels, each.colours), column))
        offered = [(replace(each, unit=app.unit(prefab.fields[column].unit)), column) for each, column in offered]
        for grouping in app.groupings:
            if prefab.name in grouping.prefabs:
                offered.append((Colouring(grouping.name, 0, 0, groups=True), grouping.column))
        colourings = []
        for colouring, column in offered:
            # A gene may be called "radius", which is the name of one of the frame's own columns.
            name = colouring.name if colouring.name not in (*columns, *wanted) else column
            columns[name] = column
            colourings.append(replace(colouring, name=name))
        names = [colouring.name for colouring, _ in offered]
        if look.colour_by is not None:
            if look.colour_by not in names:
                problem = f"unknown gene or colouring '{look.colour_by}'; {suggest(look.colour_by, names)}"
                raise UnknownNameError(f"prefabs.{prefab.name}.look.colour_by", problem, look.colour_by)
            colourings.insert(0, colourings.pop(names.index(look.colour_by)))
        self.drawn[table] = columns
        chosen = look.colour_by is not None
        return Look(prefab.name, shape, look.colour, look.radius, prefab.is_organism, tuple(colourings), chosen)

    @property
    def is_current(self) -> bool:
        """False once the simulation's settings have changed. A new scene must then be made."""
        return self._revision is self.simulation.app.revision

    @property
    def tick(self) -> int:
        return self.simulation.tick

    @property
    def ending(self) -> str | None:
        return self.simulation.ending

    @property
    def at_limit(self) -> None:
        return None

    def advance(self, ticks: int, seconds: float) -> None:
        self.simulation.run_to(Limit(ticks=self.tick + ticks), seconds)

    def draw_commands(self) -> tuple[DrawCommand, ...]:
        simulation = self.simulation
        if not simulation.app.painters:
            return ()
        commands = []
        with simulation.observing():
            for painter in simulation.app.painters:
                simulation.app.enter(painter.plugin, "painter")
                commands += painter.commands()
        return tuple(commands)

    def draw_sketches(self, *, steady_too: bool) -> None:
        """Bring each painter's sketch up to date, for a recording."""
        with self.simulation.observing():
            for painter in self.simulation.app.painters:
                if steady_too or not painter.is_steady:
                    self.simulation.app.enter(painter.plugin, "painter")
                    painter.draw_sketch()

    def frame(self, *, painted: bool = True) -> Frame:
        commands = self.draw_commands() if painted else ()
        entities = {
            table.prefab.name: {name: table.columns[column] for name, column in columns.items()}
            for table, columns in self.drawn.items()
        }
        return Frame(self.tick, entities, commands, self.layers())

    def layers(self) -> dict[str, Array]:
        return {each.layer: self.simulation.world.layers.picture(each.layer) for each in self.scene_info.grounds}

    def metrics(self) -> Mapping[str, Array]:
        columns = self.simulation.history.overview.columns()
        return columns if len(columns["tick"]) else join_blocks([sample_as_block(self.simulation.sample())])

    def inspect(self, entity: int) -> Inspection | None:
        return self._inspector.inspect(entity)

    def highlight(self, entity: int) -> tuple[DrawCommand, ...]:
        return self._inspector.highlight(entity)


def _charts(simulation: RunLoop) -> tuple[Chart, ...]:
    """The population's chart, then those of plugins' metrics, then one for each gene."""
    app, axis = simulation.app, simulation.world.counters.time_axis
    across = (axis and axis.column) or "tick"
    prefabs, species = ([table.prefab for table in each] for each in (simulation.organisms, simulation.populations))
    counts = tuple(Series(each.name, f"{each.name}.population", colour=each.look.colour) for each in species)
    charts = [Chart("population", counts, low=0, unit="organisms")]
    gene_charts = []
    for gene in sorted({gene for prefab in prefabs for gene in prefab.traits}):
        with_gene = [prefab for prefab in prefabs if gene in prefab.traits]
        series = tuple(
            Series(each.name, f"{each.name}.{gene}.mean", f"{each.name}.{gene}.sd", each.look.colour)
            for each in with_gene
        )
        ranges, unit = (
            [shown_range(prefab.traits[gene]) for prefab in with_gene],
            _joined_units(each.fields[f"genome.{gene}"].unit for each in with_gene),
        )
        low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
        gene_charts.append(Chart(gene, series, low, high, unit=unit))
    for title in dict.fromkeys(metric.chart for metric in app.metrics.values() if metric.chart):
        metrics = {name: metric for name, metric in app.metrics.items() if metric.chart == title}
        series = tuple(Series(name, name, colour=metric.colour) for name, metric in metrics.items())
        charts.append(Chart(title, series, unit=_joined_units(metric.unit for metric in metrics.values())))
    # What a plugin charts is usually what its world is about.
    charts += gene_charts
    return tuple(replace(chart, across=across, unit=app.unit(chart.unit)) for chart in charts if chart.series)


def _joined_units(units: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(filter(None, units)))
