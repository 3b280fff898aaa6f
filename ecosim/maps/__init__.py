"""Reads maps, which are pictures and ESRI ASCII grids, and stores them within a world's settings.

A world may name any file, so no error here quotes what the file holds.
"""
