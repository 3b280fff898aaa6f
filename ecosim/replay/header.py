"""What a replay says about itself before its first tick."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

import pydantic

from ecosim.replay.frames import Channel, channels_of
from ecosim.replay.log import DamageError
from ecosim.replay.packing import trusting
from ecosim.scene import COLOUR, Stage


@dataclass(frozen=True)
class Header:
    """`mods` gives the hash of each mod's source, and `parent` the replay and tick that this one goes on from."""

    ecosim: str
    world: dict[str, Any]
    mods: dict[str, str]
    parent: dict[str, Any] | None
    stage: Stage
    channels: dict[str, list[Channel]]

    def to_bytes(self) -> bytes:
        return pydantic.TypeAdapter(Header).dump_json(self)

    @staticmethod
    def from_bytes(content: bytes) -> "Header":
        with trusting():
            header = pydantic.TypeAdapter(Header).validate_python(json.loads(content, parse_constant=_refuse))
            if not header._can_be_drawn():
                raise DamageError("corrupt")
        return header

    def _can_be_drawn(self) -> bool:
        stage = self.stage
        fine = all(1 <= side <= 1e6 for side in stage.size) and len({*(look.prefab for look in stage.looks)}) == len(
            stage.looks
        )
        for look in stage.looks:
            channels = self.channels[look.prefab]
            needed = channels_of(look, ["radius", "end", "box"] if look.shape == "obstacle" else [])
            parts = [(channel.name, channel.axis) for channel in channels]
            fine &= parts[:2] == [("position", 0), ("ids", None)] and len(set(parts)) == len(parts)
            fine &= {*parts} - {("radius", None)} == {(each.name, each.axis) for each in needed} - {("radius", None)}
            fine &= all(0 < channel.scale < math.inf for channel in channels) and bool(
                re.fullmatch(COLOUR, look.colour)
            )
        return fine


def _refuse(constant: str) -> None:
    raise ValueError(constant)
