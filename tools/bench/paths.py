"""Every shipped world, through every way of running it, with and without recording."""

import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import esper
from timing import Result, command, print_head, print_row, rate
from window import own_window, rate_at_full_speed

import ecosim
from ecosim.files import shipped

SECONDS = 0.5


def _a_number(world: ecosim.World) -> tuple[type, str]:
    """A field that the world's organisms have, if it has any."""
    prefabs = [table.prefab for table in world.entities.tables.values() if table.prefab.is_organism]
    numbers = (
        (component, column.partition(".")[2])
        for prefab in prefabs
        for component, name in prefab.components.items()
        for column, field in prefab.fields.items()
        if column.startswith(f"{name}.") and not field.shape
    )
    return next(numbers, (ecosim.Body, "radius"))


class OnColumns(ecosim.System):
    """Reads one number of every organism, and writes it back."""

    transient = ("touched",)
    touched: tuple[type, str]

    def process(self, dt: float) -> None:
        component, field = self.touched
        for columns in self.columns(component):
            setattr(columns, field, getattr(columns, field) * 1)


class InPlainEsper(esper.Processor):
    transient = ("touched",)
    touched: tuple[type, str]

    def process(self) -> None:
        component, field = self.touched
        for _, row in esper.get_component(component):
            setattr(row, field, getattr(row, field))


def _mod(kind: type[OnColumns | InPlainEsper]) -> Callable[[ecosim.App], None]:
    def touch(app: ecosim.App) -> None:
        app.add_system(system := kind())
        app.after_prefabs(lambda: setattr(system, "touched", _a_number(app.world)))

    return touch


def _in_python(world: str, mods: list[Callable[[ecosim.App], None]], file: Path | None) -> Result:
    simulation = ecosim.load(world, seed=1, mods=mods)
    with ecosim.record(simulation, file, overwrite=True) if file else nullcontext():
        simulation.run(seconds=SECONDS)
    return simulation.summary()


def paths() -> None:
    """Nanoseconds an organism-tick, over the first half second of a run; after the slash, while recording.

    The window runs at full speed, always records, and has its drawing counted.
    """
    print_head("World", "Organisms", "Python", "Command line", "With a column mod", "With a plain esper mod", "Window")
    with tempfile.TemporaryDirectory() as folder, own_window():
        for world in shipped.worlds():
            files = None, Path(folder, "run.ecosim")
            _in_python(world, [], files[1])  # fills the cache of kernels
            python, columns, plain = (
                [_in_python(world, mods, file) for file in files]
                for mods in ([], [_mod(OnColumns)], [_mod(InPlainEsper)])
            )
            typed = [
                command(world, "--ticks", result["ticks"], *(("--record", file, "--force") if file else ()))
                for result, file in zip(python, files, strict=True)
            ]
            costs = (
                " / ".join(f"{1e9 / rate([each]):,.0f}" for each in pair) for pair in (python, typed, columns, plain)
            )
            print_row(
                [
                    f"`{world}`",
                    f"{sum(python[0]['population'].values()):,}",
                    *costs,
                    f"{1e9 / rate_at_full_speed(world, SECONDS):,.0f}",
                ]
            )
