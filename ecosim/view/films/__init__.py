"""A recording as a GIF or an MP4."""
