"""Things that plugins offer each other by name, such as genetic operators, for a world file to choose among, and the
warning for one that nothing chooses.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ecosim.app.plugin import Plugin
from ecosim.common.errors import UnknownNameError, suggest


class Offer(NamedTuple):
    """A `thing` that the plugin `owner` has offered; see `App.offer`."""

    kind: str
    name: str
    thing: Any
    owner: Plugin


class Offers:
    """All that the plugins of one world have offered, by kind and name. `App.offers` describes its public part."""

    def __init__(self) -> None:
        self._offered: dict[str, dict[str, Offer]] = {}
        self._chosen: dict[str, dict[str, Any]] = {}
        # The kinds of which some plugin has taken every offer.
        self._listed: set[str] = set()
        # The mods' offers that later ones have replaced.
        self._replaced: list[Offer] = []

    def add(self, offer: Offer) -> None:
        """A mod's offer takes the place of a built-in one of its name, whichever is loaded first."""
        offers = self._offered.setdefault(offer.kind, {})
        if (earlier := offers.get(offer.name)) and not earlier.owner.is_built_in:
            if offer.owner.is_built_in:
                return
            self._replaced.append(earlier)
        offers[offer.name] = offer

    def of(self, kind: str) -> dict[str, Any]:
        """All offers of a kind, by name. They then count as used, and get no warning."""
        self._listed.add(kind)
        return {name: offer.thing for name, offer in self._offered.get(kind, {}).items()}

    def choose(self, kind: str, name: str, key: str) -> Any:
        """The offer that the setting `key` names."""
        if name not in (offers := self._offered.get(kind, {})):
            raise UnknownNameError(key, f"unknown {kind} '{name}'; {suggest(name, offers)}", name)
        self._chosen.setdefault(kind, {})[name] = offers[name].thing
        return offers[name].thing

    def chosen(self, kind: str) -> dict[str, Any]:
        """The offers of a kind that have been chosen so far, by name."""
        return dict(self._chosen.get(kind, {}))

    def made_by(self, plugin: Plugin) -> list[Any]:
        offers = (offer for offers in self._offered.values() for offer in offers.values())
        return [offer.thing for offer in offers if offer.owner is plugin]

    def owner(self, kind: str, name: str) -> Plugin:
        return self._offered[kind][name].owner

    def is_built_in(self, kind: str, name: str) -> bool:
        return self.owner(kind, name).is_built_in

    @property
    def any_from_mods(self) -> bool:
        return any(not offer.owner.is_built_in for offers in self._offered.values() for offer in offers.values())

    def warnings(self) -> Iterator[str]:
        """Warnings of mods' offers that were replaced, or that nothing has chosen."""
        for kind, name, _, owner in self._replaced:
            winner = self.owner(kind, name).label
            yield f"{owner.label} offers the {kind} '{name}', but {winner} offers another in its place."
        for kind in sorted(self._offered.keys() - self._listed):
            for _, name, _, owner in self._offered[kind].values():
                if owner.is_mod and name not in self.chosen(kind):
                    yield f"{owner.label} offers the {kind} '{name}', but no setting chooses it, so it does nothing."
