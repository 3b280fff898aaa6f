"""The panels beside the arena: the tabs of the side bar, and the tool palette."""
