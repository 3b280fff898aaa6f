"""Reads a mod's file and the modules beside it that it imports, without running them, and lists the module names that
such a file cannot take over.
"""

import ast
import functools
import importlib.util
import os
import re
import sys
from pathlib import Path

from ecosim.app.plugin import ModSource, SourceFile
from ecosim.files.text import read_text

# A file beside a mod never takes the place of one of these.
RESERVED_MODULES = frozenset({*sys.stdlib_module_names, "ecosim", "esper", "numba", "numpy"})
# These use the global random generators only through a name that holds "random". Any other library might use them
# unseen.
_MODULES_WITHOUT_HIDDEN_RANDOM = {
    "__future__",
    "collections",
    "dataclasses",
    "ecosim",
    "enum",
    "esper",
    "math",
    "numpy",
    "typing",
}
_RANDOM = re.compile(r"(?<!self\.)(?<!self\.random\.)random")


def read_mod(path: Path) -> ModSource:
    folder, module = path.absolute().parent, path.stem.replace(".", "_")
    files = {module: SourceFile(str(path.absolute()), read_text(path))}
    waiting, seen = [*files.values()], {module}
    while waiting:
        for name in sorted(_imported_names(waiting.pop().text) - seen):
            seen.add(name)
            for found in _files_of(name, folder):
                parts = found.relative_to(folder).with_suffix("").parts
                waiting.append(file := SourceFile(str(found), read_text(found)))
                files[".".join(parts).removesuffix(".__init__")] = file
    return ModSource(path.stem, str(path), os.path.realpath(folder), module, files, _may_use_random(files))


def _may_use_random(files: dict[str, SourceFile]) -> bool:
    """Whether the mod might use `random` or `numpy.random`.

    Seeding those adds a tenth to the time of a small tick, so it is skipped where it plainly has no use.
    """
    harmless = _MODULES_WITHOUT_HIDDEN_RANDOM | {name.partition(".")[0] for name in files}
    return any(_RANDOM.search(text) or _imported_names(text) - harmless for _, text in files.values())


def _files_of(name: str, folder: Path) -> list[Path]:
    """The source files of the module or package of this name in a folder, if the mod is to have its own copy."""
    module, package = folder / f"{name}.py", folder / name
    if name in RESERVED_MODULES or _is_imported_by_the_program(name, module, package / "__init__.py"):
        return []
    if not (package / "__init__.py").is_file():
        if module.is_file():
            return [module]
        # As in Python itself, a plain folder is a package only if no real one has its name.
        if not package.is_dir() or getattr(importlib.util.find_spec(name), "origin", None):
            return []
    return sorted(package.rglob("*.py"))


def _is_imported_by_the_program(name: str, *paths: Path) -> bool:
    """A script that has imported a module expects to share it with its mods: their components, for example."""
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is not None and os.path.realpath(file) in map(os.path.realpath, paths)


@functools.lru_cache(maxsize=256)
def _imported_names(text: str) -> frozenset[str]:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):  # compiling it will report this
        nodes = []
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return frozenset(name.partition(".")[0] for name in names)
