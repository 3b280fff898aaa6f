"""Reading and writing: world files, mods, results and replays."""
