"""Files on disk: world files, mods, the shipped examples, and folders of results."""
