"""Exports a replay as a film: a GIF or an MP4."""
