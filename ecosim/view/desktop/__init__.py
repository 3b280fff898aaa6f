"""The desktop: opening the window, running its main loop, and keeping it responsive."""
