"""These are the plugins that come with ecosim. Each uses only the public API, so a mod could replace it.

A plugin is a module or a package in one of the folders below, and has the name of its table in a world file.
`creatures` stands outside them, because mods import `ecosim.plugins.creatures.Push`.
"""

from collections.abc import Iterator

import ecosim
from ecosim.genetics import genes_with_alleles

SUBJECTS = "ecology", "generational", "population_genetics", "analysis"


def also_loaded(world: ecosim.World) -> Iterator[tuple[str, str]]:
    """The plugins that any world gets without asking, and when: the two arguments of `app.also_load`."""
    if genes_with_alleles(world):
        yield "frequencies", "always"
    if world.columns(ecosim.Genome, ecosim.Life):
        yield "lines", "window"
    # A genetic algorithm tries genomes so fast that a pedigree slows it by up to two thirds.
    if not world.generation_size:
        yield "pedigree", "out"
