"""The entry point of the `ecosim` command and of `python -m ecosim`.

It imports as little as it can until Ctrl-C is handled, so that an early Ctrl-C gives no traceback.
"""

import os
import sys


def main() -> int:
    try:
        from ecosim.common.console import exit_at_ctrl_c, use_utf8_streams

        exit_at_ctrl_c()
    except KeyboardInterrupt:
        return 130
    use_utf8_streams()
    from ecosim.cli import main as run_command

    return run_command()


def _remove_current_folder_from_path() -> None:
    """`python -m` looks in the current folder first, where a mod named random.py would replace Python's own module."""
    folder = os.getcwd()  # noqa: PTH109  (pathlib imports more modules)
    if not sys.flags.safe_path and sys.path[0] == folder:
        del sys.path[0]
        if __file__.startswith(f"{folder}{os.sep}ecosim{os.sep}"):
            sys.path.append(folder)  # a sweep's workers may have no other way to find this package


if __name__ == "__main__":
    _remove_current_folder_from_path()
    raise SystemExit(main())
