"""What stands beside the field: the tabs of the side bar, and the palette of tools."""
