"""Teaching numba to compile ordinary Python: plain functions, and objects with fields and methods.

Nothing here knows of entities. docs/explanations/architecture.md explains how the parts fit. They lean on some of
numba's private interface, and tests/compiler holds what they assume about it.
"""
