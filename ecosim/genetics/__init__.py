"""Genetic operators. They work on arrays with a genome in each row, and return new arrays."""

from ecosim.genetics import crossover, mutation

__all__ = ["crossover", "mutation"]
