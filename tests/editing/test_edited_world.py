"""Undoing, saving and drafts, away from the window."""

import errno
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import ecosim
from ecosim import EcosimError, InputError, Stroke
from ecosim.editing.edited_world import EditedWorld
from ecosim.files import shipped
from ecosim.protocols.editing import ConflictError
from tests.support.manual import example

posix = pytest.mark.posix("symbolic links and permission bits")
quick = settings(derandomize=True, deadline=None, max_examples=8, suppress_health_check=list(HealthCheck))
share = st.integers(0, 20).map(lambda step: step / 20.5)
gestures = st.tuples(st.integers(0, 20), share, share, share, share)
WORLDS = ["dots", "maze", "maze_classic", "split"]


def draw(editing, tool="disc", start=(100, 100), end=(120, 100), reach=10):
    editing.use(tool, Stroke(start, end, reach))
    editing.end_gesture()
    return editing


def gesture(editing, number, x1, y1, x2, y2):
    tools, (width, height) = editing.tools(), editing.source.scene_info.size
    with suppress(InputError):
        if number == 20:
            editing.clear()
        else:
            draw(
                editing,
                tools[number % len(tools)].name,
                (x1 * width, y1 * height),
                (x2 * width, y2 * height),
                width / 50,
            )


def shown(editing):
    simulation = editing.source.simulation
    return simulation.resolved(), simulation.state_hash()


def loaded(path):
    simulation = ecosim.load(path, seed=1)
    return simulation.resolved(), simulation.state_hash()


@pytest.fixture
def course(folder):
    return Path(shutil.copyfile(shipped.worlds()["dots"], "course.toml"))


@pytest.mark.parametrize("world", WORLDS)
@quick
@given(st.lists(gestures | st.sampled_from(["undo", "undo", "redo"]), min_size=6, max_size=12))
def test_undo_and_redo_walk_along_what_was_shown(world, steps):
    editing = EditedWorld(shipped.worlds()[world], seed=1)
    states, at = [(editing.text, shown(editing))], 0
    for step in steps:
        if isinstance(step, str):
            getattr(editing, step)()
            at = max(at - 1, 0) if step == "undo" else min(at + 1, len(states) - 1)
        else:
            gesture(editing, *step)
            if editing.text != states[at][0]:
                at += 1
                states[at:] = [(editing.text, shown(editing))]
        assert (editing.text, shown(editing)) == states[at]
        assert (editing.can_undo, editing.can_redo) == (at > 0, at < len(states) - 1)
        assert editing.unsaved == (editing.text != states[0][0])


@pytest.mark.parametrize("world", WORLDS)
@quick
@given(st.lists(gestures, min_size=3, max_size=8), st.sampled_from(["copy", "windows", "extends"]))
def test_what_is_saved_loads_as_what_was_shown(folder, world, steps, kind):
    text = f'# mine\nextends = "{world}"\n' if kind == "extends" else shipped.worlds()[world].read_text()
    (path := Path("mine.toml")).write_bytes(
        (f"\ufeff{text}".replace("\n", "\r\n") if kind == "windows" else text).encode()
    )
    editing = EditedWorld(path, seed=1)
    for step in steps:
        gesture(editing, *step)
    editing.save()
    saved = path.read_bytes().decode()
    assert loaded(path) == shown(editing)
    assert [line for line in text.splitlines() if line.startswith("#") and line not in saved] == []
    assert (saved[0] == "\ufeff", saved.count("\r\n")) == (
        (True, saved.count("\n")) if kind == "windows" else (False, 0)
    )


def test_one_sweep_of_a_brush_is_one_step():
    editing = EditedWorld(shipped.worlds()["dots_slalom"])
    before = editing.text
    for y in range(0, 600, 10):
        editing.use("erase", Stroke((300, y), (300, y), 10))
    editing.end_gesture()
    assert editing.source.simulation.world.walls is None
    editing.undo()
    assert (editing.text, editing.can_undo) == (before, False)


def test_an_edit_that_would_not_load_is_refused_with_its_reason(course):
    editing = EditedWorld(course)
    with pytest.raises(InputError, match=r"^course.start: .* is inside an obstacle$"):
        draw(editing, "disc", (300, 560), (300, 590))
    assert not (editing.unsaved or editing.can_undo)


def test_the_manuals_tool_works(write):
    mod = write("springs.py", example("springs.py"))
    editing = EditedWorld(Path(write("w.toml", 'extends = "forage"\n')), mods=[mod])
    for place in [(25, 27), (10.1, 39.8)]:
        draw(editing, "spring", place, place, 1).source.frame()
    assert editing.text == 'extends = "forage"\n\n[springs]\nplaces = [[10, 40]]\n'


def test_a_tool_that_raises_changes_nothing(course):
    def mine(app):
        app.add_tool("broken", "", "click", lambda stroke: 1 / 0)

    editing = EditedWorld(course, mods=[mine])
    with pytest.raises(InputError, match="'broken' failed: ZeroDivisionError"):
        draw(editing, "broken")
    assert not editing.unsaved


@posix
def test_a_shipped_world_is_never_written_by_any_name(folder, monkeypatch):
    for copy in ("wheel/ecosim", "clone/ecosim"):
        (folder / copy / "files").mkdir(parents=True)
        (folder / copy / "files" / "shipped.py").touch()
    for worlds in ("wheel/ecosim/worlds", "clone/worlds", "ours"):
        shutil.copytree(shipped.WORLDS, worlds, ignore=shutil.ignore_patterns("pictures"))
    monkeypatch.setattr(shipped, "WORLDS", folder / "ours")
    Path("link.toml").symlink_to("ours/dots.toml")
    Path("hard.toml").hardlink_to("ours/dots.toml")
    Path("linked").symlink_to("ours")
    names = ["ours/dots", "link", "hard", "linked/dots", "clone/../ours/dots", "clone/worlds/dots"]
    for path in [Path(f"{name}.toml") for name in (*names, "wheel/ecosim/worlds/dots")]:
        before, editing = path.read_bytes(), draw(EditedWorld(path))
        assert editing.shipped and editing.suggested_path() == Path(f"my_{path.name}")
        with pytest.raises(InputError, match="never changed"):
            editing.save()
        assert path.read_bytes() == before
    Path("worlds").mkdir()
    editing.save_as(Path("worlds/dots.toml"))
    assert not editing.shipped


@posix
def test_saving_keeps_a_link_and_the_permissions(course):
    course.chmod(0o640)
    (link := Path("link.toml")).symlink_to(course)
    draw(EditedWorld(link)).save()
    assert link.is_symlink() and "circle = [100, 100, 20]" in course.read_text()
    assert stat.S_IMODE(course.stat().st_mode) == 0o640


def test_somebody_elses_change_is_not_overwritten(course):
    ours, new = draw(EditedWorld(course)), EditedWorld(Path("new.toml"), starter=course)
    for editing in (ours, new):
        editing.path.write_text(theirs := 'extends = "maze"')
        with pytest.raises(ConflictError):
            editing.save()
        assert editing.path.read_text() == theirs and editing.unsaved


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_failed_save_loses_nothing(course, folder, monkeypatch, failing):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before, editing = course.read_bytes(), draw(EditedWorld(course))
    with monkeypatch.context() as patch:
        patch.setattr(os, failing, full)
        with pytest.raises(EcosimError, match="No space"):
            editing.save()
    with pytest.raises(EcosimError, match="cannot be written"):
        editing.save_as(Path("nowhere/course.toml"))
    assert [path.read_bytes() for path in folder.iterdir()] == [before]
    assert editing.unsaved and EditedWorld(course).draft_time()
    editing.save()
    assert "circle = [100" in course.read_text()


def test_paths_lead_to_the_same_files_from_a_new_folder(folder, write):
    Path("a/far").mkdir(parents=True)
    Path("b").mkdir()
    write("b/base.toml", 'extends = "dots"\ndots.step = 4')
    write("b/grid.txt", "SOOO\nOXOO\nOOOF")
    editing = EditedWorld(Path(write("b/w.toml", 'extends = "base"\n[course]\nfile = "grid.txt"  # mine\n')), seed=1)
    with pytest.raises(InputError, match="extends that one"):
        editing.save_as(Path("b/base.toml"))
    editing.save_as(path := Path("a/far/w.toml"))
    assert 'file = "../../b/grid.txt"  # mine' in path.read_text()
    draw(editing, "disc", (70, 20), (75, 20), 2).save()
    assert loaded(path) == shown(editing)
    editing.clear()
    editing.save()
    assert "grid.txt" not in path.read_text() and loaded(path) == shown(editing)
    assert (editing.source.simulation.world.walls, editing.source.scene_info.size) == (None, (120, 90))


def test_overrides_are_saved_and_mean_the_same_there(folder, write):
    Path("a").mkdir()
    path = Path(shutil.copyfile(shipped.worlds()["dots"], "a/w.toml"))
    overrides = {"course.file": write("grid.txt", "SOO\nOXF"), "generations": 3}
    expected = ecosim.load(path, seed=1, overrides=overrides).resolved()
    EditedWorld(path, overrides=overrides).save()
    assert loaded(path)[0] == expected


def test_a_redrawn_maze_needs_its_file_no_more(write):
    write("grid.txt", "OOO\nXOO")
    path = Path(write("w.toml", 'extends = "maze"\n[maze]\nfile = "grid.txt"\nstart = [0, 0]\ngoal = [2, 0]\n'))
    draw(EditedWorld(path), "toggle", (1.5, 0.5), (1.5, 0.5), 0.1).save()
    assert path.read_text() == 'extends = "maze"\n[maze]\nrows = [\n    "SXF",\n    "XOO",\n]\n'


def test_a_draft_is_offered_until_it_is_saved_or_discarded(course, drafts):
    text = draw(EditedWorld(course)).text
    assert EditedWorld(course).draft_time()
    (second := EditedWorld(course)).restore_draft()
    assert second.text == text and second.unsaved and second.can_undo
    (third := EditedWorld(course)).restore_draft()
    third.save()
    assert course.read_text() == text and not list(drafts.iterdir())
    draw(third, "box", (50, 400), (90, 450)).undo()
    assert not list(drafts.iterdir())
    third.redo()
    third.discard()
    assert not EditedWorld(course).draft_time()


def test_a_draft_does_not_silently_undo_a_later_change_to_the_file(course):
    draw(EditedWorld(course))
    course.write_text(course.read_text() + "# later\n")
    (editing := EditedWorld(course)).restore_draft()
    with pytest.raises(ConflictError):
        editing.save()


def test_trouble_with_drafts_does_not_stop_the_work(course, drafts):
    draw(EditedWorld(course))
    next(drafts.iterdir()).write_text("[")
    assert not EditedWorld(course).draft_time()
    shutil.rmtree(drafts)
    drafts.touch()
    editing = draw(EditedWorld(course))
    assert "no draft can be kept" in editing.warnings()[0]
    editing.save()
    assert not editing.warnings()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["dots"], "needs a display"),
        (["new.toml"], "needs a display"),
        (["dotz"], "did you mean 'dots'"),
        (["no/new.toml"], "no folder"),
        (["onemax"], "nothing to draw"),
        (["dots", "--set", "course.start=[300, 300]"], "inside an obstacle"),
        (["dots", "--mod", "absent.py"], "absent.py"),
    ],
)
def test_the_command_says_why_it_cannot_begin(cli, folder, arguments, words):
    result = cli("edit", *arguments)
    assert (result.code, words in result.err, list(folder.iterdir())) == (2, True, []), result.err


def test_dials_size_the_field_and_give_a_new_region_food_and_costs(folder):
    editing = EditedWorld(shipped.worlds()["forage"])
    assert "regions" not in editing.simulation().app.plugins and not editing.unsaved
    draw(editing, "region", (0, 0), (10, 10))
    wanted = {"size.width": 70, "regions.areas.region1.food.count": 30, "regions.areas.region1.costs.moving": 3.0}
    for key, value in wanted.items():
        editing.set(key, value)
    with pytest.raises(InputError, match="reaches outside the arena"):
        editing.set("size.height", 5)
    editing.save_as(Path("mine.toml"))
    saved = ecosim.load("mine.toml")
    region = saved.app.settings["regions"]["areas"]["region1"]
    assert (saved.world.size, region["food"]["count"], region["costs"]["moving"]) == ((70, 50), 30, 3)
    editing.undo()
    assert [dial.value for dial in editing.live_settings() if dial.key in wanted] == [70, 30, 1]


def test_no_slider_replaces_a_maze_that_was_drawn(folder):
    editing = EditedWorld(Path("mine.toml"), starter=shipped.worlds()["maze"])
    assert "maze.size.width" in {dial.key for dial in editing.live_settings()}
    editing.use("toggle", Stroke((2.5, 2.0), (2.5, 2.0), 0.2))
    assert not any(dial.key.startswith("maze.") for dial in editing.live_settings())


def test_the_regions_wall_and_gap_have_sliders_only_once_they_can_act(folder):
    def offered():
        return {dial.key for dial in editing.live_settings()} & {"regions.wall", "regions.gap"}

    editing = EditedWorld(Path("mine.toml"), starter=shipped.worlds()["forage"])
    assert offered() == set()
    editing.use("region", Stroke((0, 0), (25, 50), 0.2))
    editing.use("region", Stroke((25, 0), (50, 50), 0.2))
    assert offered() == {"regions.wall"}
    editing.set("regions.wall", 1.0)
    assert offered() == {"regions.wall", "regions.gap"}
