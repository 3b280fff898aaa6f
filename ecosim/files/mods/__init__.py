"""Finding plugins, reading the files of mods, and running them afresh for each simulation."""
