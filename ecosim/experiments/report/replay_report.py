"""The report on a replay: the name and place of its HTML file, and when an existing one is replaced.

It is written by way of the tables of the replay's run.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

from ecosim.common.errors import InputError
from ecosim.common.saving import check_path_is_free, whole_file
from ecosim.experiments.analysis.results import read_results
from ecosim.experiments.report.page import report_page
from ecosim.files.results.folder import claim_folder
from ecosim.files.results.tables import REPORT
from ecosim.files.results.unlisted_folder import looks_like
from ecosim.replay import open_replay
from ecosim.replay.results_export import write_tables


def write_replay_report(file: Path, overwrite: bool, notify: Callable[[str], None]) -> Path:
    """Write the report beside the replay, as run-report.html for run.ecosim, and return its path."""
    with open_replay(file, warn=notify) as replay, tempfile.TemporaryDirectory() as scratch:
        with claim_folder(Path(scratch), may_hold_files=False) as folder:
            write_tables(replay, folder, notify, mods=())
        page = report_page(read_results(folder.path)).encode()
    path = file.with_name(f"{file.stem}-report.html")
    if path.is_file() and not looks_like(REPORT, path):
        raise InputError(f"{path}: ecosim did not write it, so it is not replaced; move it")
    if not (path.is_file() and path.read_bytes() == page):
        check_path_is_free(path, overwrite, "move it, or add --force to overwrite it")
        with whole_file(path, overwrite=overwrite) as draft:
            draft.write(page)
    return path
