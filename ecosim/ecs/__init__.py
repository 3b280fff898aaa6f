"""The engine: entities in columns, and the systems that run on them. It knows no plugin."""
