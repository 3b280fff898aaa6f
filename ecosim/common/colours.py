"""The palette of default colours for the window's charts and groups, and the form of a colour: "#rrggbb", or
"#rrggbbaa" with an opacity.
"""

COLOUR_PATTERN = r"^#([0-9a-fA-F]{2}){3,4}$"
PALETTE = ("#56b4e9", "#f69905", "#fff254", "#b77ba6", "#53fbc1", "#d45c17", "#7275ec", "#ecf1f5")
"""The eight colours of the charts, as "#rrggbb".

They are made for a dark background, and any two can be told apart with each of the common colour blindnesses.
"""
# The usual colours of a layer. Their lightness rises all the way, which any eye can follow, but stays below that of
# organisms.
GROUND_COLOURS = ("#091420", "#1b3f45", "#585f35")


def packed_colour(colour: str) -> int:
    """Turn "#rrggbb" or "#rrggbbaa" into 0xAARRGGBB."""
    return int((colour[7:] or "ff") + colour[1:7], 16)
