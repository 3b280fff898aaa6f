"""Loads the plugins that a world does not list, but gets always, in the window, with `--out` or in the editor.

Plugins ask for them with `app.also_load`, and `ecosim/plugins/__init__.py` names those that any world gets.
"""

from ecosim.app.app import App
from ecosim.app.contents import Occasion
from ecosim.app.plugin import Plugin
from ecosim.common.errors import InputError, suggest
from ecosim.files.mods.discovery import also_loaded_by_default, find_plugin, installed_plugins


def find_extra_plugins(app: App, when: Occasion) -> list[Plugin]:
    """The plugins for this occasion, less those that the world has already or has switched off."""
    askers = dict.fromkeys(also_loaded_by_default(app.world, when), "ecosim")
    askers |= {extra.name: app.plugins[extra.asked_by].label for extra in app.extra_plugins if extra.when == when}
    plugins = []
    for name, asker in askers.items():
        if app.mentions(name):
            continue
        if (plugin := find_plugin(name)) is None:
            raise InputError(f"{asker}: also_load: unknown plugin '{name}'; {suggest(name, installed_plugins())}")
        plugins.append(plugin)
    return plugins


def load_extra_plugins(app: App, when: Occasion) -> None:
    """Add them to a world that has loaded. Call it before recording begins, so that the replay has them too."""
    for plugin in find_extra_plugins(app, when):
        app.include(plugin)
