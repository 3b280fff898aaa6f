"""Draws charts of metrics, traits, groups and neural networks."""
