"""What is being compiled at this moment, and the count of steps done, for the window and the terminal to show."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from numba.core import event

_COMPILING = "numba:compile"


class CompileProgress(event.Listener):  # type: ignore[misc]
    """The progress of compiling, counted in named steps.

    The schedule names its steps in advance. Any other kernel is compiled on first use, and counts as a step from then
    on.
    """

    def __init__(self) -> None:
        # By name, whether each step is finished.
        self._steps: dict[str, bool] = {}
        self._step = ""
        self._kernels: list[str] = []

    def expect(self, steps: Iterable[str]) -> None:
        """Name the steps that are still to do. If all of them were expected already, the count carries on."""
        waiting = dict.fromkeys(steps, False)
        continues = self.fraction_done is not None and waiting.keys() <= self._steps.keys()
        self._steps = (
            {name: done or name not in waiting for name, done in self._steps.items()} if continues else waiting
        )

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        self._step = name
        try:
            yield
        finally:
            self._step = ""
            if name in self._steps:
                self._steps[name] = True

    def on_start(self, numba_event: event.Event) -> None:
        self._kernels.append(numba_event.data["dispatcher"].py_func.__qualname__)
        if len(self._kernels) == 1 and not self._step and self.fraction_done is not None:
            self._steps[self._kernels[0]] = False

    def on_end(self, _: event.Event) -> None:
        if (kernel := self._kernels.pop()) in self._steps:
            self._steps[kernel] = True

    @property
    def is_compiling(self) -> bool:
        """Whether numba is compiling now. Loading code from the cache does not count."""
        return bool(self._kernels)

    @property
    def fraction_done(self) -> float | None:
        """How much is done, from 0 to 1, or None if that is not known."""
        done = [*self._steps.values()]
        return None if all(done) else sum(done) / len(done)

    def __str__(self) -> str:
        done, what = [*self._steps.values()], self._step or "".join(self._kernels[:1])
        return what if all(done) else f"{what} (step {sum(done) + 1} of {len(done)})"


progress = CompileProgress()
event.register(_COMPILING, progress)


@contextmanager
def while_compiling(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` between numba's passes, on the thread that compiles, and once more as each kernel is finished."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, numba_event: event.Event) -> None:
            if progress.is_compiling or numba_event.kind == _COMPILING:
                callback()

        on_end = on_start

    with ExitStack() as stack:
        for kind in (_COMPILING, "numba:run_pass", "numba:llvm_lock"):
            stack.enter_context(event.install_listener(kind, Listener()))
        yield
