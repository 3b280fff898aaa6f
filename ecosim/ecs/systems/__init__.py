"""Systems: how they are declared, what a system function is given, and how it is compiled and run."""
