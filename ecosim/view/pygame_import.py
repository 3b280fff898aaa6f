"""Imports pygame without its greeting, and words the error if it is not pygame-ce."""

import os

from ecosim.common.errors import InputError

# pygame greets on stdout, which belongs to --json.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

_REMEDY = (
    "The old pygame package installs into the same folder and breaks it. To repair it, run:\n"
    "  python -m pip uninstall -y pygame pygame-ce\n"
    "  python -m pip install pygame-ce"
)

try:
    import pygame
except ImportError as error:
    raise InputError(f"Drawing needs pygame-ce, which does not load ({error}). {_REMEDY}") from error

if not getattr(pygame, "IS_CE", False):
    raise InputError(f"Drawing needs pygame-ce, but `import pygame` finds something else. {_REMEDY}")
