"""These are well-known models, written as mods. They are found through entry points, as another package's would be."""
