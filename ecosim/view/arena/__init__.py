"""The world as a camera sees it, and the mouse on it."""
