"""Every key of a run's window. The buttons and the help are made from this table too."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from ecosim.view.playback.playback import RewindablePlayback
from ecosim.view.widgets.keys import Binding

if TYPE_CHECKING:
    from ecosim.view.run_screen.screen import RunScreen

_PAN_PIXELS = 12
_ZOOM = 1.04


def bindings_of(shell: "RunScreen") -> list[Binding]:
    return [*_time(shell), *_changes(shell), *_view(shell), *_window(shell)]


def _both_ways(cycle: Callable[[int], None]) -> tuple[Callable[[], None], ...]:
    return partial(cycle, 1), partial(cycle, -1)


def _time(shell: "RunScreen") -> Iterator[Binding]:
    playback, row = shell.playback, partial(Binding, "Time")
    yield row(("Space",), "Pause or resume", playback.toggle)
    yield row((".",), "Step one tick forwards", playback.step, 0.4)
    if isinstance(playback, RewindablePlayback):
        yield row((",",), "Step one tick backwards", partial(playback.step, -1), 0.4)
        yield row(("Home",), "Go to the first tick", lambda: playback.seek(playback.recording.span[0]))
        yield row(("End",), "Go to the latest tick", lambda: playback.seek(playback.recording.span[1]))
    yield row(("+", "="), "Faster", partial(playback.change_speed, 1))
    yield row(("-",), "Slower", partial(playback.change_speed, -1))
    yield row(("1",), "Normal speed", playback.reset_speed)
    yield row(("S",), "Skip ahead without drawing", playback.skip, 0.2)


def _changes(shell: "RunScreen") -> Iterator[Binding]:
    row = partial(Binding, "Changing the world")
    if desk := shell.desk:
        yield row(("T", "Shift+T"), "Next or previous tool", _both_ways(shell.cycle_tools))
        yield row(("B",), "Fork the run into two branches", desk.fork)
        yield row(("Ctrl+S",), "Save the run as a replay", desk.save)
    if shell.can_start_again:
        yield row(("Ctrl+N",), "Restart with a new random seed", partial(shell.leave, "again"))


def _view(shell: "RunScreen") -> Iterator[Binding]:
    picture, camera, row = shell.picture, shell.picture.camera, partial(Binding, "View")

    def pan(across: int, down: int) -> None:
        step = picture.layout.px(_PAN_PIXELS)
        camera.pan(across * step, down * step)

    pans = tuple(partial(pan, *direction) for direction in ((1, 0), (-1, 0), (0, 1), (0, -1)))
    yield row(("Click",), "Select and inspect an entity")
    yield row(("L",), "Follow the selection, or stop following", shell.follow)
    yield row(("Drag",), "Pan (right button while a tool is chosen)")
    yield row(("Wheel",), "Zoom at the pointer, or scroll")
    yield row(("Left", "Right", "Up", "Down"), "Pan", pans, 0)
    yield row(("Page Up", "Page Down"), "Zoom", (partial(camera.zoom_by, _ZOOM), partial(camera.zoom_by, 1 / _ZOOM)), 0)
    yield row(("F",), "Show the whole arena", camera.fit)
    yield row(("C", "Shift+C"), "Colour by the next or previous trait", _both_ways(shell.cycle_colours))
    yield row(("]", "["), "Next or previous tab", _both_ways(shell.side.cycle))
    yield row(("Tab",), "Hide or show the side bar", shell.side.toggle)


def _window(shell: "RunScreen") -> Iterator[Binding]:
    row = partial(Binding, "Window")
    yield row(("P", "F12"), "Save a screenshot", shell.ask_for_screenshot)
    if shell.can_film:
        yield row(("G",), "Save a GIF of the last 600 ticks", shell.captures.gif)
    if shell.export:
        yield row(("Ctrl+E",), "Export the run's tables as CSV", partial(shell.captures.tables, shell.export))
    yield row(("H", "?", "F1"), "Show the list of keys", shell.show_help)
    yield row(("Esc",), "Clear the tool, then the selection, then leave", shell.escape)
    yield row(("Q",), "Close the window", partial(shell.leave, "closed"))
