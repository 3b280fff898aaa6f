"""Experiments run one world many times, with different seeds and settings, and report on the results.

An *experiment* is a TOML file that asks a question, and a *sweep* does its runs. The experiment varies some keys of the
world. A *combination* gives each varied key one value, and is run once with every seed.

The subpackages follow the order of the work: `planning`, `running`, `analysis` and `report`.
"""
