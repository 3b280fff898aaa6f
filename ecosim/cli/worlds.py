"""Checking, listing and starting worlds and mods."""

import ast
import sys
from contextlib import redirect_stdout
from pathlib import Path

import ecosim
from ecosim.cli.options import WorldOptions, plain_python
from ecosim.common.errors import InputError, warnings_to
from ecosim.common.saving import whole_file
from ecosim.common.shell_quoting import command_line
from ecosim.files import shipped
from ecosim.files.mods.discovery import installed_plugins
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml
from ecosim.files.world_settings import WorldSettings
from ecosim.run.limits import Limit
from ecosim.run.loop import TICKS_BEFORE_REVIEW

TRIAL_SECONDS = 1.0
STARTERS = {".toml": shipped.WORLDS / "forage.toml", ".py": Path(__file__).with_name("starter_mod.py")}


def check(world: str, /, *, options: WorldOptions | None = None) -> None:
    """Load a world and try its first ticks. Print any warnings, its prefabs and the order of its systems."""
    given = options or WorldOptions()
    warnings: list[str] = []
    with plain_python(given.no_compile), warnings_to(warnings.append), redirect_stdout(sys.stderr):
        simulation = ecosim.load(
            world, seed=given.seed, overrides=given.overrides, mods=given.mod, threads=given.threads
        )
        founders = {name: table.count for name, table in simulation.world.entities.tables.items()}
        simulation.run_to(Limit(ticks=1))  # compiling does not count against the time
        simulation.run_to(Limit(ticks=TICKS_BEFORE_REVIEW), TRIAL_SECONDS, keep_to_time=True).warn_of_unused_parts()
    print(f"{simulation.name} {'loads, but may not do what you mean' if warnings else 'is fine'}.")
    for warning in warnings:
        print(f"Warning: {warning}")
    print("\nPrefabs")
    for name, table in simulation.world.entities.tables.items():
        genes = f"; genes {', '.join(table.prefab.genes)}" if table.prefab.genes else ""
        print(f"  {name} ({founders.get(name, 0):,}): {', '.join(table.prefab.components.values())}{genes}")
    print("\nSystems, in order")
    for step in simulation.app.schedule.steps:
        print(f"  {step.phase:10} {step.name}")


def list_shipped() -> None:
    """List the shipped worlds, the example mods, the experiments and the installed plugins."""
    print("Worlds: ecosim NAME")
    for name, path in shipped.worlds().items():
        print(f"  {name:16} {parse_toml(read_text(path), name).get('description', '')}")
    print("\nExample mods: ecosim forage --mod NAME")
    for name, path in shipped.mods().items():
        print(f"  {name:16} {str(ast.get_docstring(ast.parse(read_text(path)))).splitlines()[0]}")
    print("\nExperiments: ecosim sweep NAME --out DIR")
    for name, path in shipped.experiments().items():
        print(f"  {name:16} {parse_toml(read_text(path), name).get('title', '')}")
    print(f"\nPlugins: a table in a world file\n  {', '.join(installed_plugins())}\n\nFor the commands: ecosim --help")


def new(file: Path = Path("my_world.toml"), /) -> None:
    """Write a starter world (NAME.toml) or mod (NAME.py) to edit."""
    if not file.suffix and file.name:
        file = file.with_name({"world": "my_world.toml", "mod": "my_mod.py"}.get(file.name, f"{file.name}.toml"))
    if file.suffix not in STARTERS:
        raise InputError(f"{file}: its name should end in .toml for a world, or .py for a mod")
    if file.suffix == ".py" and file.stem in (*installed_plugins(), *WorldSettings.model_fields, "extends"):
        taken = (
            "a plugin, which such a mod would replace" if file.stem in installed_plugins() else "a key of every world"
        )
        raise InputError(f"{file}: '{file.stem}' is the name of {taken}; choose another, such as my_{file.name}")
    text, name = read_text(STARTERS[file.suffix]), command_line(Path(file.name))
    text = text.replace("worlds/forage.toml", name).replace("ecosim forage --set", f"ecosim {name} --set")
    example = command_line(Path(file.name), "--set", f"{file.stem}.cost=2")
    text = text.replace("starter_mod.py --set starter_mod.cost=2", example)
    with whole_file(file, overwrite=False) as created:
        created.write(text.encode())
    words = ["forage", "--mod", file] if file.suffix == ".py" else [file]
    print(f"Wrote {file}. Run it with: {command_line('ecosim', *words)}")
