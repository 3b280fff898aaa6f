"""Camouflage: an organism whose trait matches the layer under it is seen only from nearer, by hunters and by prey."""

from math import inf
from typing import Annotated

import ecosim
from ecosim import Body, Context, Genome, Layer, Nearby, Sense, field, setting


class CamouflageSettings(ecosim.Settings):
    """These settings say how one species blends in with the ground."""

    gene: Annotated[str, setting("Name of the gene whose trait is compared with the ground")]
    layer: Annotated[str, setting("Name of the layer that is the ground")]
    strength: Annotated[
        float, setting("Share of an onlooker's sense range that a perfect match takes away. 0 is none", min=0, max=1)
    ] = 0.9
    contrast: Annotated[
        float, setting("Difference between trait and ground from which the organism is not hidden at all", above=0)
    ] = 1.0


@ecosim.component
class Camouflage(ecosim.Component):
    """How well an organism blends in with the ground where it is now."""

    visibility: float = field(1.0, "The share of their sense range within which others see it", min=0, max=1)


@ecosim.system(parallel=True)
def blend_in(
    body: Body, genome: Genome, camouflage: Camouflage, ground: Layer, gene: str, strength: float, contrast: float
) -> None:
    match = max(1 - abs(genome[gene] - ground[body.position]) / contrast, 0.0)
    camouflage.visibility = 1 - strength * match


def is_noticed(body: Body, sense: Sense, their_body: Body, camouflage: Camouflage | None) -> bool:
    """Whether an organism that is within range is near enough to be seen in spite of its camouflage."""
    if camouflage is None:
        return True
    return body.position.distance_to(their_body.position) <= sense.range * camouflage.visibility


def nearest_noticed(
    body: Body, sense: Sense, others: Nearby[Body, Camouflage | None], ctx: Context, lightest: float, heaviest: float
) -> int:
    """The id of the nearest within these masses that is neither hidden nor behind a wall, or 0.

    It looks at every organism in range, so it is for when a quicker search has found one that is hidden.
    """
    nearest, least = 0, inf
    for offset, (their_body, camouflage) in others.around(body.position, sense.range):
        is_candidate = offset.length_squared < least and lightest <= their_body.mass <= heaviest
        if is_candidate and is_noticed(body, sense, their_body, camouflage):  # noqa: SIM102
            if ctx.is_in_sight(body.position, their_body.position):
                nearest, least = their_body.id, offset.length_squared
    return nearest


def add_camouflage(app: ecosim.App, prefab: str, settings: CamouflageSettings) -> None:
    key = f"diet.camouflage.{prefab}"

    def add_component() -> None:
        app.check_prefab(prefab, key)
        app.add_component(Camouflage, to=prefab)

    def add_system() -> None:
        if not any(body.prefab == prefab for body, _, _ in app.world.columns(Body, Genome, Camouflage)):
            raise ecosim.SettingError(key, "the prefab needs a genome and a body")
        if settings.gene not in (traits := app.world.traits(prefab)):
            problem = f"found {ecosim.shown(settings.gene)}, but it should be a gene of '{prefab}'"
            raise ecosim.SettingError(f"{key}.gene", f"{problem}: {', '.join(traits) or 'it has none'}")
        gene, ground, strength, contrast = settings.gene, settings.layer, settings.strength, settings.contrast
        blending = blend_in.only(prefab).bind(ground=ground, gene=gene, strength=strength, contrast=contrast)
        app.add_system(blending, phase="sense")

    app.check_layer(settings.layer, f"{key}.layer")
    app.after_loading(add_component)
    app.after_prefabs(add_system)
