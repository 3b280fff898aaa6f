"""The gallery is the first screen, from which a world or a replay is chosen."""
