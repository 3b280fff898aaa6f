"""Saving a plugin's result, from `App.add_result`, into the `--out` folder when a run ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ecosim.app.contents import AppContents
from ecosim.common.saving import whole_file
from ecosim.ecs.world import World


@contextmanager
def saving_result(
    app: AppContents, name: str, save: Callable[[Any, BinaryIO], object], _: World, folder: Path
) -> Iterator[Callable[[AppContents], None]]:
    """An output that saves the result as the run's last app makes it. A change of settings may have removed it."""

    def follow(changed: AppContents) -> None:
        nonlocal app
        app = changed

    yield follow
    if name in app.results:
        _plugin, make = app.results[name]
        result = make(app.world)
        with whole_file(folder / name) as file:
            save(result, file)
