"""This package draws charts of metrics, traits, groups and neural networks."""
