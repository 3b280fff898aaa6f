"""Buttons, sliders, dialogs and keys: the only code that imports pygame_gui."""
