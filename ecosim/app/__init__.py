"""How a world is put together: the `App` that a plugin is handed, the loading of plugins, and the schedule."""
