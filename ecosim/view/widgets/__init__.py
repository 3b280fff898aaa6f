"""This package has the buttons, sliders, dialogs and key bindings. It is the only code that imports pygame_gui."""
