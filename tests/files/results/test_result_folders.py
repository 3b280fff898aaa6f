"""No file of the user's is lost, and a folder describes one run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ecosim
from ecosim.experiments.running.job import run_job
from ecosim.files.results.folder import LISTING_FILE, claim_folder
from ecosim.files.results.tables import CsvTable
from tests.support.paths import FIXTURES
from tools.results import results_in

pytestmark = pytest.mark.usefixtures("folder", "no_processes")

# Written by an earlier version of ecosim, which kept no listing of its files.
EARLIER = FIXTURES / "results_0_1_0"
RUN = "forage", "--headless", "--seed", 1, "--ticks", 20
SWEEP = "sweep", EARLIER / "food.toml"
OF_A_RUN = {"world.toml", "metrics.csv", "summary.json", "pedigree.parquet"}
OF_A_SWEEP = {"world.toml", "sweep.json", "journal.sqlite", "worlds.parquet", "runs.parquet", "series.parquet"}
WRITER = """
    from contextlib import contextmanager

    import pyarrow
    from pyarrow import parquet

    import ecosim

    class Pictures(ecosim.System):
        transient = ("folder",)
        folder = None

        def process(self, dt):
            if self.folder and self.world.tick % 10 == 0:
                (self.folder / f"picture-{self.world.tick}.txt").write_text("the mod's")

    def plugin(app):
        @contextmanager
        def output(world, folder):
            pictures.folder = folder
            (folder / "more").mkdir(exist_ok=True)
            with open(folder / "more" / "log.txt", "w") as log:
                yield
                log.write(str(world.tick))
            pictures.folder = None
            parquet.write_table(pyarrow.table({"a": [1]}), str(folder / "own.parquet"))

        app.add_system(pictures := Pictures())
        app.add_output(output)
"""
OF_THE_WRITER = {"picture-10.txt", "picture-20.txt", "more/log.txt", "own.parquet"}


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and not path.name.startswith(".ecosim-"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_force_keeps_the_users_world_and_folders(cli):
    cli("new", "start")
    Path("from-tick-500-notes").mkdir()
    for name in ("from-tick-500-notes/a.txt", "interventions.csv", "report.html", "champion.toml"):
        Path(name).write_text("mine")
    before = contents(".")
    for _ in range(2):
        assert cli("start.toml", *RUN[1:], "--out", ".", "--force").code == 0
        assert contents(".").items() >= before.items() and contents(".").keys() == before.keys() | OF_A_RUN


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((RUN, name) for name in sorted(OF_A_RUN)),
        (("onemax", *RUN[1:]), "champion.toml"),
        *(((*SWEEP, "--csv"), name) for name in ("world.toml", "runs.csv", "sweep.json")),
    ],
)
def test_a_file_of_the_users_that_is_in_the_way_stops_the_command(cli, command, name):
    Path(name).write_bytes(b"tick,mine\n")
    refused = cli(*command, "--out", ".", "--force")
    assert (refused.code, f"{name}: ecosim did not write it" in refused.err) == (2, True)
    assert contents(".") == {name: b"tick,mine\n"}


def test_a_result_that_the_user_has_edited_is_the_users(cli):
    cli(*RUN, "--out", "out", "--record", "run.ecosim")
    Path("out/world.toml").write_text(Path("out/world.toml").read_text().replace("ticks = 20", "ticks = 30"))
    before = contents(".")
    refused = cli("out/world.toml", "--headless", "--out", "out", "--record", "run.ecosim", "--force")
    assert (refused.code, "has been changed since" in refused.err, contents(".")) == (2, True, before)


def test_force_replaces_all_that_ecosim_wrote_and_nothing_else(cli, write):
    forced = "--out", "out", "--force"
    assert cli(*RUN, "--mod", write("writer.py", WRITER), "--record", "out/run.ecosim", *forced).code == 0
    assert cli("pedigree", "out").code == 0
    assert cli("report", "out").code == cli("report", "out").code == 0
    assert contents("out").keys() >= OF_A_RUN | OF_THE_WRITER | {"phylogeny.csv", "tree.nwk", "report.html"}
    for command, names in [
        (("onemax", *RUN[1:]), OF_A_RUN - {"pedigree.parquet"} | {"champion.toml"}),
        ((*SWEEP, "--csv"), OF_A_SWEEP | {"runs.csv", "series.csv"}),
        (RUN, OF_A_RUN),
    ]:
        assert cli(*command, *forced).code == 0
        assert contents("out").keys() == names | {"run.ecosim"}
    assert not Path("out/more").exists()


def test_a_file_that_the_user_saves_while_a_mod_writes_is_not_taken_for_the_mods(cli, write):
    with results_in(Path("out"), simulation := ecosim.load("forage", mods=[write("writer.py", WRITER)])):
        simulation.run(10)
        Path("out/notes.txt").write_text("mine")
        Path("out/picture-20.txt").write_text("mine too")
        simulation.run(10)
    assert cli(*RUN, "--out", "out", "--force").code == 0
    left = {name: content for name, content in contents("out").items() if name not in OF_A_RUN}
    assert left == {"notes.txt": b"mine", "picture-20-kept1.txt": b"mine too"}


def test_the_files_of_a_change_give_way_to_the_users(cli, write):
    Path("out/from-tick-10").mkdir(parents=True)
    mine = dict.fromkeys(("start.toml", "from-tick-10/own.parquet"), b"mine")
    for name, content in mine.items():
        Path("out", name).write_bytes(content)
    with results_in(Path("out"), simulation := ecosim.load("forage", mods=[write("writer.py", WRITER)])):
        ecosim.change(simulation.run(10), {"food.count": 9})
    assert {"start-2.toml", "interventions.csv", "from-tick-10-2/own.parquet"} < contents("out").keys()
    assert cli(*RUN, "--out", "out", "--force").code == 0
    assert {name: content for name, content in contents("out").items() if name not in OF_A_RUN} == mine


@pytest.mark.parametrize("earlier", ["run", "sweep"])
@pytest.mark.parametrize(("command", "names"), [(RUN, OF_A_RUN), (SWEEP, OF_A_SWEEP)])
def test_force_clears_a_folder_from_an_earlier_version(cli, earlier, command, names):
    shutil.copytree(EARLIER / earlier, "out")
    mine = dict.fromkeys(("start.toml", "champion.toml", "notes.txt"), b"# mine\n")
    for name, content in mine.items():
        Path("out", name).write_bytes(content)
    assert cli(*command, "--out", "out", "--force").code == 0
    assert contents("out").keys() == names | mine.keys() and contents("out").items() > mine.items()


def test_a_listing_deletes_nothing_outside_its_folder(cli, folder):
    Path("out").mkdir()
    Path("essay.txt").write_text("mine")
    entries = ["../essay.txt", None], [str(folder / "essay.txt"), None], 5, [[], None]
    Path("out", LISTING_FILE).write_text("\n".join(map(json.dumps, entries)) + '\n["cut sh')
    assert cli(*RUN, "--out", "out", "--force").code == 0 and Path("essay.txt").exists()


@pytest.mark.parametrize("record", [(), ("--record", "run.ecosim")])
def test_a_table_that_is_open_in_excel_gives_a_message_and_nothing_is_lost(cli, monkeypatch, record):
    cli(*RUN, "--out", "out", *record)
    before, rename = contents("."), Path.rename

    def as_on_windows(path, target):
        if path.name == "metrics.csv":
            raise PermissionError(13, "The process cannot access the file")
        return rename(path, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "rename", as_on_windows)
    with Path("out/metrics.csv").open():
        refused = cli(*RUN, "--out", "out", "--force", *record)
    assert (refused.code, "metrics.csv" in refused.err, "Excel" in refused.err) == (2, True, True)
    assert contents(".") == before


def test_a_folder_has_one_writer_until_that_process_dies(cli):
    cli(*RUN, "--out", "out")
    before = contents("out")
    code = "import pathlib, ecosim.files.results.folder as f\n"
    code += "with f.claim_folder(pathlib.Path('out'), may_hold_files=True):"
    with subprocess.Popen(
        [sys.executable, "-c", f"{code} print(flush=True); input()"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        for command in ((*RUN, "--force", "--out"), (*SWEEP, "--force", "--out"), ("report",), ("pedigree",)):
            refused = cli(*command, "out")
            assert (refused.code, "another run or sweep is writing" in refused.err) == (2, True)
        assert contents("out") == before
        holder.kill()
    assert cli(*RUN, "--force", "--out", "out").code == 0


def test_an_empty_folder_has_one_writer_too(cli):
    with claim_folder(Path("out"), may_hold_files=False):
        assert "another run or sweep" in cli(*RUN, "--out", "out").err


def test_the_same_command_continues_a_forced_sweep(cli, monkeypatch):
    def interrupted(_, jobs):
        yield [run_job(next(iter(jobs)))]
        raise KeyboardInterrupt

    command = *SWEEP, "--out", "out", "--force"
    cli(*RUN, "--out", "out")
    with monkeypatch.context() as patch:
        patch.setattr("ecosim.experiments.running.process_pool.ProcessPool.run_jobs", interrupted)
        assert cli(*command).code == cli(*command).code == 130
    assert "4 of 4 runs are in out; 2 were there already" in cli(*command).out
    assert "already" not in cli(*command).out


def test_a_new_title_takes_the_old_report_away(cli, write):
    text = (EARLIER / "food.toml").read_text()
    assert cli("sweep", write("e.toml", text), "--out", "out").code == cli("report", "out").code == 0
    assert cli("sweep", "e.toml", "--out", "out").code == 0 and Path("out/report.html").exists()
    assert cli("sweep", write("e.toml", text.replace("Food", "New")), "--out", "out").code == 0
    assert not Path("out/report.html").exists()


def test_a_rerun_never_replaces_its_sweep(cli):
    cli(*SWEEP, "--out", "out")
    before = contents("out")
    assert cli("rerun", "out", 0, "--headless", "--out", "out", "--force").code == 2 and contents("out") == before


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_pedigrees_exports_are_the_old_ones_or_the_whole_new_ones(cli, monkeypatch, failure):
    def cut_short(pedigree, file, living):
        file.write("((id1")
        file.flush()
        raise failure

    cli(*RUN[:-1], 300, "--out", "out")
    cli("pedigree", "out")
    before = contents("out")
    monkeypatch.setattr("ecosim.files.results.pedigree_export.write_newick", cut_short)
    assert cli("pedigree", "out", "--force", "--living").code in (1, 130)
    assert contents("out") == before


def test_a_full_disk_leaves_only_whole_rows():
    class NearlyFull:
        def __getattr__(self, name):
            return getattr(file, name)

        def write(self, line):
            if len(line) < 5:
                raise OSError(28, "No space left on device")
            return file.write(line[:-4])

    (table := CsvTable(Path("t.csv"))).add({"tick": 0, "a": 1.5})
    file, table._file = table._file, NearlyFull()
    with pytest.raises(ecosim.RunError, match="No space"):
        table.add({"tick": 10, "a": 123456})
    table.close()
    assert Path("t.csv").read_bytes() == b"tick,a\r\n0,1.5\r\n"


def test_a_replay_that_cannot_be_begun_leaves_the_old_one(cli, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    Path("run.ecosim").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert cli(*RUN, "--record", "run.ecosim", "--force").code == 1 and contents(".") == {"run.ecosim": b"old"}


@pytest.mark.parametrize(
    "command",
    [
        (*RUN, "--screenshot", "a.png"),
        ("replay", EARLIER / "changed.ecosim", "--screenshot", "a.png"),
        ("replay", EARLIER / "changed.ecosim", "--until", 1, "--export", "a.gif"),
    ],
)
def test_a_picture_is_named_and_is_replaced_only_with_force(cli, command):
    (path := Path(command[-1])).write_text("mine")
    refused = cli(*command)
    assert (refused.code, "--force" in refused.err, path.read_text()) == (2, True, "mine")
    assert f"Wrote {path}" in cli(*command, "--force").err and path.stat().st_size > 1_000


def test_a_report_never_replaces_the_users_page(cli):
    cli(*RUN, "--out", "out")
    Path("out/report.html").write_text("mine")
    assert cli("report", "out").code == 2 and Path("out/report.html").read_text() == "mine"


@pytest.mark.parametrize("name", ["my świat #1 %20", *["results-2027-01-04T12:30:00"] * (sys.platform != "win32")])
def test_a_folder_may_have_any_name(cli, name):
    assert cli(*SWEEP, "--out", name).code == cli("report", name).code == cli("rerun", name, 0, "--headless").code == 0
    assert cli(*RUN, "--out", name, "--force").code == cli("report", name).code == cli("pedigree", name).code == 0


@pytest.mark.posix("symbolic links")
@pytest.mark.parametrize("name", [LISTING_FILE, "report.html"])
def test_a_link_in_somebody_elses_folder_is_not_written_through(cli, folder, name):
    cli(*RUN, "--out", "out")
    Path("essay.txt").write_text("mine")
    Path("out", LISTING_FILE).write_text(json.dumps(["report.html", None]))
    Path("out", name).unlink(missing_ok=True)
    Path("out", name).symlink_to(folder / "essay.txt")
    assert cli("report", "out").code == 2 and Path("essay.txt").read_text() == "mine"


def test_force_takes_away_what_a_kill_left_half_written(cli):
    cli(*RUN, "--out", "out")
    with Path("out", LISTING_FILE).open("a") as listing:
        listing.write('\n["report.html", null]')
    for name in (".report.html.77.part", ".film.mp4.77.part"):
        Path("out", name).touch()
    assert cli(*RUN, "--out", "out", "--force").code == 0
    assert contents("out").keys() == OF_A_RUN | {".film.mp4.77.part"}


def test_a_wrong_name_with_force_replaces_no_world_and_no_table(cli):
    cli("new", "pond")
    cli(*RUN, "--out", "out")
    before = contents(".")
    assert cli("pond.toml", *RUN[1:], "--record", "pond.toml", "--force").code == 2
    for name in ("pond.toml", "out/metrics.csv"):
        assert cli("pedigree", "out", "--alife", name, "--force").code == 2
    assert contents(".") == before


def test_a_pedigrees_exports_replace_only_their_own_kind(cli):
    cli(*RUN, "--out", "out", "--record", "run.ecosim")
    Path("out/tree.nwk").write_text("(mine);")
    before = contents(".")
    assert "ecosim did not write it" in cli("pedigree", "out", "--force").err
    assert cli("pedigree", "out", "--alife", "run.ecosim", "--force").code == 2
    assert contents(".") == before
    assert cli("pedigree", "out", "--alife", "out/phylogeny.csv").code == 0
    cli(*RUN, "--out", "out", "--force")
    assert set(contents("out")) == OF_A_RUN | {"tree.nwk"}


def test_a_sweep_never_replaces_the_world_that_it_starts_from(cli, write):
    cli(*RUN, "--out", "out")
    write("mine.toml", 'extends = "out/world.toml"')
    before = contents("out")
    refused = cli("sweep", write("e.toml", 'world = "mine.toml"\nseeds = 1'), "--out", "out", "--force")
    assert (refused.code, "which they come from" in refused.err, contents("out")) == (2, True, before)


def test_a_sweep_of_an_earlier_version_is_kept_and_says_why_it_cannot_continue(cli):
    shutil.copytree(EARLIER / "sweep", "out")
    refused = cli(*SWEEP, "--out", "out")
    assert (refused.code, "made with other versions" in refused.err) == (2, True)
    assert Path("out/runs.parquet").read_bytes() == (EARLIER / "sweep/runs.parquet").read_bytes()


def test_an_export_that_is_cut_short_leaves_no_table(cli, monkeypatch):
    def add_until_interrupted(table, row, add=CsvTable.add):
        if row["tick"] == 10:
            raise KeyboardInterrupt
        add(table, row)

    cli(*RUN, "--record", "run.ecosim")
    monkeypatch.setattr(CsvTable, "add", add_until_interrupted)
    assert (cli("replay", "run.ecosim", "--out", "out").code, contents("out")) == (130, {})


def test_an_export_names_only_the_files_that_it_wrote(cli):
    cli(*RUN, "--record", "run.ecosim", "--out", "out")
    cli("pedigree", "out")
    Path("out/tree.nwk").write_text("(mine);")
    assert f"Wrote {', '.join(sorted(OF_A_RUN))} in" in cli("replay", "run.ecosim", "--out", "out", "--force").err
