"""Charts of metrics, traits, groups and networks, and the paper that they are drawn on."""
