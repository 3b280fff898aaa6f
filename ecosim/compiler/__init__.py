"""The compiler: it teaches numba to compile ordinary Python, such as plain functions and objects with methods.

Nothing here knows about entities. docs/explanations/architecture.md explains how the parts fit together. They rely on
some of numba's private interface, and tests/compiler checks what they assume about it.
"""
