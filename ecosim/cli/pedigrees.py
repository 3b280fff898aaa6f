"""The command `pedigree`: its options, its refusals, and the default names of the files that it exports."""

import io
from contextlib import ExitStack
from pathlib import Path

from ecosim.cli.output_paths import check_folder_exists, check_not_world_or_mod
from ecosim.cli.terminal import notify
from ecosim.common.errors import InputError
from ecosim.common.saving import check_path_is_free, whole_file
from ecosim.common.wording import counted
from ecosim.files.results.folder import claim_folder
from ecosim.files.results.tables import METRICS, SUMMARY, UNFINISHED_PEDIGREE


def pedigree(
    run: Path, /, *, alife: Path | None = None, newick: Path | None = None, living: bool = False, force: bool = False
) -> None:
    """Export a run's pedigree (who descends from whom) for other programs.

    Without --alife or --newick, it writes both phylogeny.csv and tree.nwk to the run's folder.

    Parameters
    ----------
    run
        A folder that --out wrote, or the pedigree.parquet in it.
    alife
        Write a phylogeny table in the format of the ALife Data Standards to this CSV file.
    newick
        Write a tree in Newick format to this file. It links each organism to its first parent.
    living
        Keep only the organisms that were alive at the end, and their ancestors.
    force
        Overwrite the files of --alife and --newick, or ecosim's earlier exports in the folder.
    """
    from ecosim.files.results import pedigree_export

    organisms = pedigree_export.read_pedigree(run)
    if not organisms.finished:
        notify(f"{run}: its run was killed or is still going, so the living and the last to die are missing.")
    folder = run if run.is_dir() else run.parent
    default_paths = folder / "phylogeny.csv", folder / "tree.nwk"
    if not alife and not newick:
        alife, newick = default_paths
    if alife and newick and alife.resolve() == newick.resolve():
        raise InputError(f"{alife}: --alife and --newick need two different files")
    asked = (alife, pedigree_export.write_alife, "organism"), (newick, pedigree_export.write_newick, "tip")
    exports = [(path, write, noun) for path, write, noun in asked if path]
    for path, _, _ in exports:
        if path.resolve() in [(folder / name).resolve() for name in (METRICS, SUMMARY, UNFINISHED_PEDIGREE)]:
            raise InputError(f"{path}: that is one of the run's own results; choose another name")
        _check_name(path)
    if not len(organisms.table):
        raise InputError(f"{run}: the run had no organisms, so there is nothing to export")
    if living and not organisms.table["died"].null_count:
        raise InputError(f"{run}: none was alive at the end, so --living leaves nothing to export")
    lines = []
    # Neither file takes its name until both are whole.
    with ExitStack() as stack:
        # Under these names the exports are part of the run's results.
        if names := [
            own.name for own in default_paths if any(path.resolve() == own.resolve() for path, _, _ in exports)
        ]:
            results = stack.enter_context(claim_folder(folder, may_hold_files=True))
            results.check_free(*names)
            stack.push(lambda failure, *_: None if failure else results.adopt(*names))
        for path, _, _ in exports:
            check_path_is_free(path, force)
        for path, write, noun in exports:
            file = io.TextIOWrapper(stack.enter_context(whole_file(path, overwrite=force)), "utf-8", newline="")
            lines.append(f"Wrote {path}: {counted(write(organisms, file, living), noun)}")
            file.detach().flush()
    print(*lines, sep="\n")


def _check_name(path: Path) -> None:
    if path.is_dir() or path.suffix.lower() in (".parquet", ".ecosim"):
        raise InputError(f"{path}: give the name of a text file, such as phylogeny.csv or tree.nwk")
    check_folder_exists(path)
    check_not_world_or_mod(path)
