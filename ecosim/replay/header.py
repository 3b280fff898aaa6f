"""What a replay's header holds: the ecosim version, the world's settings, the mods' hashes and the replay it came from.

The header describes the world that the frames and keyframes belong to.
"""

import json
import math
import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from ecosim.common.colours import COLOUR_PATTERN
from ecosim.common.errors import SettingError
from ecosim.common.settings import check_toml_value
from ecosim.files.world_settings import MAX_ARENA_SIDE
from ecosim.protocols.scene import Look, SceneInfo
from ecosim.replay.container import DamageError
from ecosim.replay.frame_coding import Channel, channels_of
from ecosim.replay.long_texts import long_texts, with_references
from ecosim.replay.serialisation import errors_as_damage, from_json, to_json
from ecosim.run.intervention import describe_parent
from ecosim.run.simulation import Simulation


@dataclass(frozen=True)
class Header:
    """A header begins a replay, and comes again whenever the settings change. Its field names are its JSON keys.

    `ecosim` is the version that wrote it, and `world` is the `world_document`. `mods` gives the hash of each mod's
    source. `parent` names the replay and the tick that this run goes on from, if any. `stage` is the scene info, and
    `channels` lists what the frames hold for each prefab.
    """

    ecosim: str
    world: dict[str, Any]
    mods: dict[str, str]
    parent: dict[str, Any] | None
    stage: SceneInfo
    channels: dict[str, list[Channel]]

    def to_bytes(self, written_texts: set[str]) -> bytes:
        """The header as JSON. `written_texts` are the long texts of earlier headers, and gains this one's."""
        content = to_json(replace(self, world=with_references(self.world, written_texts)))
        written_texts.update(long_texts(self.world))
        return content

    @staticmethod
    def from_bytes(content: bytes) -> "Header":
        """The header as it is stored: its `world` may refer to the texts of earlier headers."""
        with errors_as_damage():
            header = from_json(Header, content)
            # This raises at a number that is not finite, or at a lone surrogate, which could not be printed.
            json.dumps([asdict(header.stage), header.mods, header.parent], allow_nan=False, ensure_ascii=False).encode()
            if header.parent:
                describe_parent(header.parent)  # raises unless it has the right form
            looks = header.stage.looks
            is_valid = len({look.prefab for look in looks}) == len(looks) and all(map(header._can_be_drawn, looks))
            is_valid &= all(ground.low < ground.high and ground.colours for ground in header.stage.grounds)
            if not (is_valid and all(1 <= side <= MAX_ARENA_SIDE for side in header.stage.size)):
                raise DamageError("corrupt")
        return header

    def _can_be_drawn(self, look: Look) -> bool:
        channels = self.channels[look.prefab]
        stored = [(channel.name, channel.axis) for channel in channels]
        expected = [(channel.name, channel.axis) for channel in channels_of(look, ("radius", None) in stored)]
        names = [name for name, axis in stored if not axis]
        return (
            stored == expected
            and len({*names}) == len(names)
            and all(0 < channel.scale < math.inf and math.isfinite(channel.low) for channel in channels)
            and bool(re.fullmatch(COLOUR_PATTERN, look.colour))
        )


def world_document(simulation: Simulation) -> dict[str, Any]:
    """The run's world with every setting written out, as a document that can be loaded again.

    Only its prefabs are left as they were given. Written out, they would overrule what a fork's plugins put into them.
    """
    world = simulation.resolved() | {"prefabs": simulation.settings.prefabs}
    return world | {plugin: settable_values(world[plugin]) for plugin in simulation.app.settings}


def settable_values(table: dict[str, Any]) -> dict[str, Any]:
    """A plugin's settings without those that no world file could hold, such as a default of infinity.

    Such a setting gets its default again when the plugin is loaded.
    """
    return {key: value for key, value in table.items() if _can_be_set(key, value)}


def _can_be_set(key: str, value: Any) -> bool:
    try:
        check_toml_value({key: value}, "")
    except SettingError:
        return False
    return True
