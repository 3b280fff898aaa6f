"""Several metrics that are measured in one pass, and that the run's summary has too."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import ecosim


class MetricSpec(NamedTuple):
    """The name of a metric and how it is charted: the arguments of `App.add_metric`, without the function."""

    name: str
    chart: str | None
    unit: str = ""
    colour: str | None = None


def add_measurement(
    app: ecosim.App, series: Iterable[MetricSpec], measure: Callable[[ecosim.World], Mapping[str, float]]
) -> None:
    """Add a metric for each of the `series`, whose values `measure(world)` returns all at once, by name.

    The summary gets their last values, nested at the dots: the metric "fst.moth.colour" is
    `summary["fst"]["moth"]["colour"]`. So a sweep has one column for the two.
    """
    series, latest = list(series), dict[str, float]()

    def read(name: str, world: ecosim.World) -> float:
        if name == series[0].name:  # the metrics of a row are read in the order in which they were added
            latest.update(measure(world))
        return latest[name]

    def report(world: ecosim.World) -> dict[str, Any]:
        nested: dict[str, Any] = {}
        for each in series:
            *path, last = each.name.split(".")
            table = nested
            for part in path:
                table = table.setdefault(part, {})
            table[last] = read(each.name, world)
        return nested

    for each in series:
        app.add_metric(each.name, partial(read, each.name), each.chart, unit=each.unit, colour=each.colour)
    app.add_report(report)
