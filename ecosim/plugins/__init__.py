"""The mechanics that come with ecosim. Each uses only the public API, so a mod could replace it.

A plugin is a module or a package in one of the folders below, and has the name of its table in a world file.
`creatures` stands outside them, because mods import `ecosim.plugins.creatures.Push`.
"""

SUBJECTS = "ecology", "generational", "population_genetics", "analysis"
