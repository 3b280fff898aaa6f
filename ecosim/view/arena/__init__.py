"""Draws the arena, the 2D space of a world, as a camera sees it, and handles the mouse there."""
