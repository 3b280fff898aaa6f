"""The tags of the kinds of record in a replay. A reader skips kinds that it does not know."""

# The `Header`. It is the first record, and comes again wherever the settings have changed.
HEADER = b"HEAD"
# Frames of which the first can be decoded without any earlier one.
RESTART = b"FRST"
# Frames that are coded as changes to the ones before.
FRAMES = b"FRMS"
# Ticks that have no frames.
SKIPPED = b"SKIP"
# The layers that are drawn as the ground: all of them whole, or the rectangles that have changed.
LAYERS = b"LAYR"
LAYER_CHANGES = b"LAYC"
INTERVENTION = b"INTV"
# The whole state, as the simulation reached it.
KEYFRAME = b"KEYF"
# The whole state, as it was set from outside the simulation. Simulating again would not give it.
EDIT = b"EDIT"
METRICS = b"METR"
# The metrics of the last tick, if it falls between two of the usual rows.
LAST_ROW = b"LAST"
# The run's summary. Only a run that ended in good order has one.
SUMMARY = b"DONE"

# Each tick of a replay is in exactly one record of these kinds.
TIMELINE = RESTART, FRAMES, SKIPPED
# These hold a snapshot, from which a run can go on.
SNAPSHOTS = KEYFRAME, EDIT
