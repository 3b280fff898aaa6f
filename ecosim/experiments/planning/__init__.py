"""Reading an experiment file, and working out which runs it asks for."""
