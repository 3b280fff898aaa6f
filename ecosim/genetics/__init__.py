"""Genetic operators, for kernels to call. A genome is an array, and `key` and `who` choose the chance."""

from ecosim.genetics import crossover, mutation

__all__ = ["crossover", "mutation"]
