"""The data behind the editor and the gallery: editing world files, and listing worlds. Nothing here draws."""
