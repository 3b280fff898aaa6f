"""The kinds of record in a replay. A reader skips kinds that it does not know."""

# The first record, and again wherever the settings have changed.
HEADER = b"HEAD"
# Frames that can be decoded without the ones before, and frames that follow on.
RESTART, FRAMES = b"FRST", b"FRMS"
# Ticks that have no frames.
SKIPPED = b"SKIP"
TICKS = RESTART, FRAMES, SKIPPED
INTERVENTION = b"INTV"
# The whole state: as the simulation reached it, or as it was set from outside.
KEYFRAME, EDIT = b"KEYF", b"EDIT"
METRICS = b"METR"
# The metrics of the last tick, if it falls between two of the usual rows.
LAST_ROW = b"LAST"
# Only a run that ended in good order has one.
SUMMARY = b"DONE"
