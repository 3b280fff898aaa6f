"""The basics of all drawing: colours, text, icons, batches of shapes, and the layout."""
