"""What the view is given to show, and what it may ask for, as plain data. It knows the engine only through these."""
