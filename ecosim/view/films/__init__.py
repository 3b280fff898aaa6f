"""This package exports a replay as a film: a GIF or an MP4."""
