"""Editing world files, and finding those that the gallery offers. Nothing here draws."""
