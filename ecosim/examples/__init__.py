"""Well-known models, written as mods and found through entry points, as another package's would be."""
