"""Running within the outputs that plugins add with `app.add_output`."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

from ecosim.app.app import App
from ecosim.app.plugin import Plugin
from ecosim.common.errors import EcosimError, RunError, describe_error
from ecosim.common.saving import free_name, reporting_write_errors
from ecosim.ecs.random_streams import isolated_global_random
from ecosim.files.results.folder import ResultFolder
from ecosim.run.output_tracking import adopting_new_files, tracking_writes
from ecosim.run.simulation import Simulation


@contextmanager
def plugin_outputs(folder: ResultFolder, simulation: Simulation) -> Iterator[None]:
    """Run within the outputs that plugins have added, through every change of the settings."""
    followers: dict[str, list[Callable[[App], None]]] = {}
    with ExitStack() as lasting, ExitStack() as passing:

        def begin(place: Path) -> None:
            for output in [each for each in simulation.app.outputs if each.plugin not in followers]:
                place.mkdir(exist_ok=True)
                for name in output.files:
                    folder.reserve((place / name).relative_to(folder.path).as_posix())
                plugin = simulation.app.plugins[output.plugin]
                named = _named(plugin, partial(output.begin, simulation.world, place))
                follow = (own := ExitStack()).enter_context(_listed(folder, place, plugin, named, simulation))
                (lasting if callable(follow) else passing).enter_context(own)
                if callable(follow):
                    followers.setdefault(output.plugin, []).append(follow)

        def change() -> None:
            with reporting_write_errors(folder.path):
                passing.close()
                for plugin, own in followers.items():
                    for follow in own:
                        simulation.app.hand_to_output(plugin, follow)
                place = folder.path / f"from-tick-{simulation.tick}"
                begin(places.setdefault(place, free_name(place)))

        # Several changes within one tick share a folder.
        places: dict[Path, Path] = {}
        begin(folder.path)
        simulation.on_change.append(change)
        lasting.callback(simulation.on_change.remove, change)
        yield


@contextmanager
def _listed(
    folder: ResultFolder, place: Path, plugin: Plugin, output: AbstractContextManager[object], simulation: Simulation
) -> Iterator[object]:
    """An output whose files go into the folder's listing."""
    with ExitStack() as stack:
        if plugin.is_built_in:  # these announce all their files, and are spared the watching
            yield stack.enter_context(output)
            return
        stack.enter_context(tracking_writes(folder, plugin.files))
        ending = stack.enter_context(ExitStack())
        with adopting_new_files(folder, place), _seeded_and_locked(simulation, f"{plugin.name}.output begins"):
            follow = stack.enter_context(output)
        try:
            yield follow
        finally:
            ending.enter_context(adopting_new_files(folder, place))
            ending.enter_context(_seeded_and_locked(simulation, f"{plugin.name}.output ends"))


@contextmanager
def _seeded_and_locked(simulation: Simulation, stream: str) -> Iterator[None]:
    """An output runs only with `--out`, so it may not change the world."""
    with isolated_global_random(), simulation.world.read_only():
        simulation.world.streams.seed_globals(stream, simulation.tick)
        yield


@contextmanager
def _named(plugin: Plugin, output: Callable[[], AbstractContextManager[object]]) -> Iterator[object]:
    """An output whose own failure names its plugin."""
    passing: BaseException | None = None
    try:
        with output() as follow:
            try:
                yield follow
            except BaseException as error:
                passing = error
                raise
    except Exception as error:
        if error is passing or isinstance(error, OSError | EcosimError):
            raise
        raise RunError(f"{plugin.label} failed in its output: {describe_error(error, *plugin.files)}") from error
