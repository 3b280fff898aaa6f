"""The hint "it comes from the mod X, which is not loaded": which folders, and how many files, are searched for that
mod.

Mods are only read here, and never run.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ecosim.common.errors import InputError, MissingModError, TracedSettingError, UnknownNameError
from ecosim.common.shell_quoting import command_line
from ecosim.ecs.component import snake_case
from ecosim.files import shipped
from ecosim.files.text import read_text
from ecosim.files.world_file import WorldFile

# The methods of the app that define a name for world files, and which of their arguments it is.
_DEFINING_CALLS = {"add_gene": 0, "add_prefab": 0, "add_colouring": 0, "add_groups": 0, "offer": 1}
_MAX_FILES_PER_FOLDER = 200


@contextmanager
def suggesting_missing_mod(file: WorldFile, loaded: Collection[str]) -> Iterator[None]:
    """If loading the world in this block fails on an unknown name that some mod defines, the error names that mod."""
    try:
        yield
    except TracedSettingError as traced:
        error, folders = traced.error, [layer.folder for layer in reversed(file.layers) if layer.folder]
        if not isinstance(error, UnknownNameError) or not (mod := _mod_defining(error.name, folders, loaded)):
            raise
        problem = f"{error.problem.partition(';')[0]}; it comes from the mod {mod}, which is not loaded"
        named = MissingModError(error.key, problem, f"add {command_line('--mod', mod)}")
        named.mod = mod
        raise TracedSettingError(traced.origin, named) from None


def _mod_defining(name: str, folders: Iterable[Path], loaded: Collection[str]) -> str | None:
    """The argument for `--mod` of a mod that defines this gene, component, prefab, colouring, offer or table, if any.

    It looks in the `folders`, in a `mods` folder within each, and among the shipped mods. It skips those `loaded`.
    """
    nearby = [path for folder in folders for each in (folder, folder / "mods") for path in _scripts_in(each)]
    shipped_names = {path: short_name for short_name, path in shipped.mods().items()}
    for path in dict.fromkeys([*nearby, *shipped_names]):
        if path.stem not in loaded and name in _names_defined_by(path):
            return shipped_names.get(path, path.as_posix())
    return None


def _scripts_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.py"))[:_MAX_FILES_PER_FOLDER]


def _names_defined_by(path: Path) -> set[str]:
    """A script that is no mod, or that cannot be read, defines none."""
    try:
        tree = ast.parse(read_text(path))
    except (InputError, SyntaxError, ValueError, RecursionError):
        return set()
    if not any(isinstance(node, ast.FunctionDef) and node.name == "plugin" for node in tree.body):
        return set()
    return {path.stem, *(name for node in ast.walk(tree) for name in _names_in(node))}


def _names_in(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.ClassDef(name=name, decorator_list=decorators):
            if any(ast.unparse(decorator).endswith("component") for decorator in decorators):
                yield snake_case(name)
        case ast.Call(func=ast.Attribute(attr=method), args=arguments, keywords=keywords) if method in _DEFINING_CALLS:
            by_keyword = [keyword.value for keyword in keywords if keyword.arg == "name"]
            for argument in [*arguments[_DEFINING_CALLS[method] :], *by_keyword][:1]:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                    yield argument.value
