"""Starts and ends the outputs that plugins add with `app.add_output`, and names the from-tick-N subfolders that they
get after a change of settings.

An output is a context manager that writes to the `--out` folder.
"""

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
    """Enter every plugin's output for the length of this block.

    An output may yield a function, its follower. When the settings change, the follower is called with the new app. An
    output with no follower is ended then, and begun again in a subfolder such as from-tick-500.
    """
    followers: dict[str, list[Callable[[App], None]]] = {}
    with ExitStack() as whole_run, ExitStack() as until_change:

        def begin_outputs(subfolder: Path) -> None:
            for output in [each for each in simulation.app.outputs if each.plugin not in followers]:
                subfolder.mkdir(exist_ok=True)
                for name in output.files:
                    folder.reserve((subfolder / name).relative_to(folder.path).as_posix())
                plugin = simulation.app.plugins[output.plugin]
                guarded = _blaming_plugin(plugin, partial(output.begin, simulation.world, subfolder))
                follow = (own := ExitStack()).enter_context(_tracked(folder, subfolder, plugin, guarded, simulation))
                (whole_run if callable(follow) else until_change).enter_context(own)
                if callable(follow):
                    followers.setdefault(output.plugin, []).append(follow)

        def on_change() -> None:
            with reporting_write_errors(folder.path):
                until_change.close()
                for plugin, own in followers.items():
                    for follow in own:
                        simulation.app.hand_to_output(plugin, follow)
                subfolder = folder.path / f"from-tick-{simulation.tick}"
                begin_outputs(subfolders.setdefault(subfolder, free_name(subfolder)))

        # Several changes within one tick share a folder.
        subfolders: dict[Path, Path] = {}
        begin_outputs(folder.path)
        simulation.on_change.append(on_change)
        whole_run.callback(simulation.on_change.remove, on_change)
        yield


@contextmanager
def _tracked(
    folder: ResultFolder,
    subfolder: Path,
    plugin: Plugin,
    output: AbstractContextManager[object],
    simulation: Simulation,
) -> Iterator[object]:
    """Enter an output, and add the files that it writes to the folder's listing."""
    with ExitStack() as stack:
        if plugin.is_built_in:  # these announce all their files, and need no tracking
            yield stack.enter_context(output)
            return
        stack.enter_context(tracking_writes(folder, plugin.files))
        ending = stack.enter_context(ExitStack())
        with adopting_new_files(folder, subfolder), _seeded_and_read_only(simulation, f"{plugin.name}.output begins"):
            follow = stack.enter_context(output)
        try:
            yield follow
        finally:
            ending.enter_context(adopting_new_files(folder, subfolder))
            ending.enter_context(_seeded_and_read_only(simulation, f"{plugin.name}.output ends"))


@contextmanager
def _seeded_and_read_only(simulation: Simulation, stream: str) -> Iterator[None]:
    """An output runs only with `--out`, so it must change neither the world nor the run's random numbers."""
    with isolated_global_random(), simulation.world.read_only():
        simulation.world.streams.seed_globals(stream, simulation.tick)
        yield


@contextmanager
def _blaming_plugin(plugin: Plugin, output: Callable[[], AbstractContextManager[object]]) -> Iterator[object]:
    """Enter an output. If it fails, the error names its plugin. An error from the run itself passes through."""
    from_run: BaseException | None = None
    try:
        with output() as follow:
            try:
                yield follow
            except BaseException as error:
                from_run = error
                raise
    except Exception as error:
        if error is from_run or isinstance(error, OSError | EcosimError):
            raise
        raise RunError(f"{plugin.label} failed in its output: {describe_error(error, *plugin.files)}") from error
