"""The `ecosim` command: its subcommands, and how errors become messages and exit codes."""

import errno
import gc
import os
import sys
from collections.abc import Sequence

import cyclopts

from ecosim.cli import experiments, gallery, pedigrees, replays, runs, worlds
from ecosim.cli.terminal import notify, showing_compilation
from ecosim.common.console import INTERRUPTED, reliable_ctrl_c
from ecosim.common.errors import EcosimError, InputError, warnings_to
from ecosim.compiler.kernel import on_first_compile
from ecosim.version import __version__

HELP = """A simulator of evolution.

- `ecosim` opens a gallery of worlds to choose from.
- `ecosim forage` runs a world, here the shipped one called forage, in a window.
- `ecosim forage --headless --out results` runs it with no window, and saves its tables in a folder.
- `ecosim COMMAND --help` explains one of the commands below.
"""

app = cyclopts.App(
    name="ecosim",
    version=__version__,
    help=HELP,
    default_parameter=cyclopts.Parameter(negative=(), json_list=False, json_dict=False),
    result_action="return_int_as_exit_code_else_zero",
    exit_on_error=False,
    print_error=False,
    suppress_keyboard_interrupt=False,
)
app.default(runs.run)
app.command(replays.replay)
app.command(runs.resume)
app.command(pedigrees.pedigree)
app.command(experiments.sweep)
app.command(experiments.report)
app.command(experiments.rerun)
app.command(gallery.edit)
app.command(worlds.check)
app.command(worlds.list_shipped, name="list")
app.command(worlds.new)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code: 0 for success, 1 for a failure, 2 for bad input, 130 if interrupted."""
    if arguments is None:
        gc.freeze()  # searching what the imports made for garbage would add 0.1 s to the exit
    try:
        with (
            reliable_ctrl_c(),
            warnings_to(lambda warning: notify(f"Warning: {warning}")),
            on_first_compile(
                lambda: notify("Compiling the simulation. This happens only once for each kind of world or mod.")
            ),
            showing_compilation(),
        ):
            given = list(sys.argv[1:] if arguments is None else arguments)
            code = int(app(given)) if given else gallery.gallery()
            print(end="", flush=True)  # so that a failure to write comes now, and not as Python exits
        return code
    except (EcosimError, cyclopts.CycloptsError) as error:
        notify(f"ecosim: {error}")
        return 2 if isinstance(error, InputError | cyclopts.CycloptsError) else 1
    except KeyboardInterrupt:
        notify("ecosim: interrupted")
        return INTERRUPTED
    except OSError as error:
        # Whoever was reading may have gone, as after `| head`. Windows calls that an invalid argument.
        if error.filename or error.errno not in (errno.EPIPE, errno.EINVAL):
            notify(f"ecosim: {error.filename}: {error.strerror}" if error.filename else f"ecosim: {error}")
        _drop_unwritable_output()
        return 1
    except MemoryError:
        notify("ecosim: there is not enough memory for this")
        return 1


def _drop_unwritable_output() -> None:
    """Python would try once more to write it at its exit, and complain."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
