"""Checks that take too long for the tests. Run one from the project's folder: python -m tools.checks.dots"""
