"""The commands `check`, `list` and `new`: what they print, how long `check` tries a world, and the default name and the
template of a new file.
"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import ecosim
from ecosim.cli.options import WorldName, WorldOptions, plain_python
from ecosim.common.errors import InputError, warnings_to
from ecosim.common.saving import whole_file
from ecosim.common.shell_quoting import command_line
from ecosim.files import shipped
from ecosim.files.mods.discovery import installed_plugins
from ecosim.files.text import read_text
from ecosim.files.toml_text import parse_toml
from ecosim.files.world_settings import TOP_LEVEL_KEYS
from ecosim.run.limits import Limit
from ecosim.run.loop import TICKS_BEFORE_WARNINGS

TRIAL_SECONDS = 1.0
TEMPLATES = {".toml": shipped.WORLDS / "forage.toml", ".py": Path(__file__).with_name("starter_mod.py")}


def check(world: WorldName, /, *, options: WorldOptions | None = None) -> None:
    """Check a world and its mods for mistakes, by loading it and running its first ticks.

    It prints any warnings, the world's prefabs (its kinds of entity), and the order in which its systems run.
    """
    given = options or WorldOptions()
    warnings: list[str] = []
    with plain_python(given.no_compile), warnings_to(warnings.append), redirect_stdout(sys.stderr):
        simulation = ecosim.load(
            world, seed=given.seed, overrides=given.overrides, mods=given.mod, threads=given.threads
        )
        founders = {name: table.count for name, table in simulation.world.entities.tables.items()}
        simulation.run_to(Limit(ticks=1))  # compiling does not count against the time
        simulation.run_to(Limit(ticks=TICKS_BEFORE_WARNINGS), TRIAL_SECONDS, keep_to_time=True).warn_of_unused_parts()
    print(f"{simulation.name} {'loads, but may not do what you mean' if warnings else 'is fine'}.")
    for warning in warnings:
        print(f"Warning: {warning}")
    print("\nPrefabs (the kinds of entity), each with its number at the start and its components")
    for name, table in simulation.world.entities.tables.items():
        genes = f"; genes {', '.join(table.prefab.genes)}" if table.prefab.genes else ""
        print(f"  {name} ({founders.get(name, 0):,}): {', '.join(table.prefab.components.values())}{genes}")
    print("\nSystems (the rules), in the order in which they run in each tick, with their phases")
    for step in simulation.app.schedule.steps:
        print(f"  {step.phase:10} {step.name}")


def list_shipped() -> None:
    """List the worlds, example mods and experiments that come with ecosim, and the installed plugins."""
    from ecosim.editing.gallery_items import shipped_mod_descriptions

    print("Worlds. Run one with: ecosim NAME")
    for name, path in shipped.worlds().items():
        print(f"  {name:16} {parse_toml(read_text(path), name).get('description', '')}")
    print("\nExample mods. Add one with: ecosim forage --mod NAME")
    for name, description in shipped_mod_descriptions().items():
        print(f"  {name:16} {description}")
    print("\nExperiments. Run one with: ecosim sweep NAME --out FOLDER")
    for name, path in shipped.experiments().items():
        print(f"  {name:16} {parse_toml(read_text(path), name).get('title', '')}")
    print(f"\nPlugins. A table [NAME] in a world file switches one on.\n  {', '.join(installed_plugins())}")
    print("\nTo see the commands: ecosim --help")


def new(file: Path = Path("my_world.toml"), /) -> None:
    """Create a world file or a mod to start your own from.

    Parameters
    ----------
    file
        The file to create: NAME.toml for a world, or NAME.py for a mod.
    """
    if not file.suffix and file.name:
        file = file.with_name({"world": "my_world.toml", "mod": "my_mod.py"}.get(file.name, f"{file.name}.toml"))
    if file.suffix not in TEMPLATES:
        raise InputError(f"{file}: its name should end in .toml for a world, or .py for a mod")
    if file.suffix == ".py" and file.stem in (*installed_plugins(), *TOP_LEVEL_KEYS):
        taken = (
            "a plugin, which such a mod would replace" if file.stem in installed_plugins() else "a key of every world"
        )
        raise InputError(f"{file}: '{file.stem}' is the name of {taken}; choose another, such as my_{file.name}")
    text, name = read_text(TEMPLATES[file.suffix]), command_line(Path(file.name))
    text = text.replace("worlds/forage.toml", name).replace("ecosim forage --set", f"ecosim {name} --set")
    example = command_line(Path(file.name), "--set", f"{file.stem}.cost=2")
    text = text.replace("starter_mod.py --set starter_mod.cost=2", example)
    with whole_file(file, overwrite=False) as created:
        created.write(text.encode())
    words = ["forage", "--mod", file] if file.suffix == ".py" else [file]
    print(f"Wrote {file}. Run it with: {command_line('ecosim', *words)}")
