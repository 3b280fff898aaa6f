"""What plugins draw with. Shapes are collected as data, so the window and a replay show the same picture."""
