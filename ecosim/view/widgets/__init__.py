"""Buttons, sliders, dialogs and key bindings. This is the only code that imports pygame_gui."""
