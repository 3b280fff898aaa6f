"""Systems that are plain functions: what they are given, how they are compiled, and what runs them."""
