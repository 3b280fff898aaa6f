"""What a replay says about itself before its first tick."""

import json
import math
import re
from dataclasses import asdict, dataclass
from typing import Any

from ecosim.common.colours import COLOUR_PATTERN
from ecosim.common.errors import SettingError
from ecosim.common.settings import check_toml_value
from ecosim.files.world_settings import MAX_ARENA_SIDE
from ecosim.protocols.scene import Look, SceneInfo
from ecosim.replay.container import DamageError
from ecosim.replay.frames import Channel, channels_of
from ecosim.replay.serialisation import from_json, trusting
from ecosim.run.intervention import describe_parent
from ecosim.run.simulation import Simulation


@dataclass(frozen=True)
class Header:
    """`mods` gives the hash of each mod's source, and `parent` the replay and tick that this one goes on from."""

    ecosim: str
    world: dict[str, Any]
    mods: dict[str, str]
    parent: dict[str, Any] | None
    stage: SceneInfo
    channels: dict[str, list[Channel]]

    @staticmethod
    def from_bytes(content: bytes) -> "Header":
        with trusting():
            header = from_json(Header, content)
            # This raises at a number that is not finite, or at half a character.
            json.dumps([asdict(header.stage), header.mods, header.parent], allow_nan=False, ensure_ascii=False).encode()
            if header.parent:
                describe_parent(header.parent)  # raises unless it has the right form
            looks = header.stage.looks
            sound = len({look.prefab for look in looks}) == len(looks) and all(map(header._can_be_drawn, looks))
            if not (sound and all(1 <= side <= MAX_ARENA_SIDE for side in header.stage.size)):
                raise DamageError("corrupt")
        return header

    def _can_be_drawn(self, look: Look) -> bool:
        channels = self.channels[look.prefab]
        parts = [(channel.name, channel.axis) for channel in channels]
        needed = [(channel.name, channel.axis) for channel in channels_of(look, ("radius", None) in parts)]
        names = [name for name, axis in parts if not axis]
        return (
            parts == needed
            and len({*names}) == len(names)
            and all(0 < channel.scale < math.inf and math.isfinite(channel.low) for channel in channels)
            and bool(re.fullmatch(COLOUR_PATTERN, look.colour))
        )


def world_of(simulation: Simulation) -> dict[str, Any]:
    """The resolved world, but with its prefabs as given. Written out, they would overrule a fork's plugins."""
    world = simulation.resolved() | {"prefabs": simulation.settings.prefabs}
    return world | {plugin: settable(world[plugin]) for plugin in simulation.app.settings}


def settable(table: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if _can_be_set(key, value)}


def _can_be_set(key: str, value: Any) -> bool:
    """A default such as infinity cannot, and is left to be the default again."""
    try:
        check_toml_value({key: value}, "")
    except SettingError:
        return False
    return True
