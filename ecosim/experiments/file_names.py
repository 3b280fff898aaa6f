"""The names of the manifest, journal, tables and starting replay in a sweep's folder.

docs/reference/experiments.md says what each one holds.
"""

MANIFEST = "sweep.json"
JOURNAL = "journal.sqlite"
RUNS, SERIES, WORLDS = "runs.parquet", "series.parquet", "worlds.parquet"
START_REPLAY = "start.replay"
# It holds a folder for each run that has files of its own.
RUN_FOLDERS = "runs"
