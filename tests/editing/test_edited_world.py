"""Undo, saving and drafts, without the window."""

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


def draw(edited, tool="disc", start=(100, 100), end=(120, 100), reach=10):
    edited.use(tool, Stroke(start, end, reach))
    edited.end_gesture()
    return edited


def use_tool(edited, number, x1, y1, x2, y2):
    tools, (width, height) = edited.tools(), edited.source.scene_info.size
    with suppress(InputError):
        if number == 20:
            edited.clear()
        else:
            draw(
                edited,
                tools[number % len(tools)].name,
                (x1 * width, y1 * height),
                (x2 * width, y2 * height),
                width / 50,
            )


def previewed(edited):
    simulation = edited.source.simulation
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
    edited = EditedWorld(shipped.worlds()[world], seed=1)
    states, at = [(edited.text, previewed(edited))], 0
    for step in steps:
        if isinstance(step, str):
            getattr(edited, step)()
            at = max(at - 1, 0) if step == "undo" else min(at + 1, len(states) - 1)
        else:
            use_tool(edited, *step)
            if edited.text != states[at][0]:
                at += 1
                states[at:] = [(edited.text, previewed(edited))]
        assert (edited.text, previewed(edited)) == states[at]
        assert (edited.can_undo, edited.can_redo) == (at > 0, at < len(states) - 1)
        assert edited.unsaved == (edited.text != states[0][0])


@pytest.mark.parametrize("world", WORLDS)
@quick
@given(st.lists(gestures, min_size=3, max_size=8), st.sampled_from(["copy", "windows", "extends"]))
def test_what_is_saved_loads_as_what_was_shown(folder, world, steps, kind):
    text = f'# mine\nextends = "{world}"\n' if kind == "extends" else shipped.worlds()[world].read_text()
    (path := Path("mine.toml")).write_bytes(
        (f"\ufeff{text}".replace("\n", "\r\n") if kind == "windows" else text).encode()
    )
    edited = EditedWorld(path, seed=1)
    for step in steps:
        use_tool(edited, *step)
    edited.save()
    saved = path.read_bytes().decode()
    assert loaded(path) == previewed(edited)
    assert [line for line in text.splitlines() if line.startswith("#") and line not in saved] == []
    assert (saved[0] == "\ufeff", saved.count("\r\n")) == (
        (True, saved.count("\n")) if kind == "windows" else (False, 0)
    )


def test_one_sweep_of_a_brush_is_one_step():
    edited = EditedWorld(shipped.worlds()["dots_slalom"])
    before = edited.text
    for y in range(0, 600, 10):
        edited.use("erase", Stroke((300, y), (300, y), 10))
    edited.end_gesture()
    assert edited.source.simulation.world.walls is None
    edited.undo()
    assert (edited.text, edited.can_undo) == (before, False)


def test_an_edit_that_would_not_load_is_refused_with_its_reason(course):
    edited = EditedWorld(course)
    with pytest.raises(InputError, match=r"^course.start: .* is inside an obstacle$"):
        draw(edited, "disc", (300, 560), (300, 590))
    assert not (edited.unsaved or edited.can_undo)


def test_the_manuals_tool_works(write):
    mod = write("springs.py", example("springs.py"))
    edited = EditedWorld(Path(write("w.toml", 'extends = "forage"\n')), mods=[mod])
    for place in [(25, 27), (10.1, 39.8)]:
        draw(edited, "spring", place, place, 1).source.frame()
    assert edited.text == 'extends = "forage"\n\n[springs]\nplaces = [[10, 40]]\n'


def test_a_tool_that_raises_changes_nothing(course):
    def mine(app):
        app.add_tool("broken", "", "click", lambda stroke: 1 / 0)

    edited = EditedWorld(course, mods=[mine])
    with pytest.raises(InputError, match="'broken' failed: ZeroDivisionError"):
        draw(edited, "broken")
    assert not edited.unsaved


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
        before, edited = path.read_bytes(), draw(EditedWorld(path))
        assert edited.shipped and edited.suggested_path() == Path(f"my_{path.name}")
        with pytest.raises(InputError, match="never changed"):
            edited.save()
        assert path.read_bytes() == before
    Path("worlds").mkdir()
    edited.save_as(Path("worlds/dots.toml"))
    assert not edited.shipped


@posix
def test_saving_keeps_a_link_and_the_permissions(course):
    course.chmod(0o640)
    (link := Path("link.toml")).symlink_to(course)
    draw(EditedWorld(link)).save()
    assert link.is_symlink() and "circle = [100, 100, 20]" in course.read_text()
    assert stat.S_IMODE(course.stat().st_mode) == 0o640


def test_somebody_elses_change_is_not_overwritten(course):
    ours, new = draw(EditedWorld(course)), EditedWorld(Path("new.toml"), starter=course)
    for edited in (ours, new):
        edited.path.write_text(theirs := 'extends = "maze"')
        with pytest.raises(ConflictError):
            edited.save()
        assert edited.path.read_text() == theirs and edited.unsaved


@pytest.mark.parametrize("failing", ["fsync", "replace"])
def test_a_failed_save_loses_nothing(course, folder, monkeypatch, failing):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before, edited = course.read_bytes(), draw(EditedWorld(course))
    with monkeypatch.context() as patch:
        patch.setattr(os, failing, full)
        with pytest.raises(EcosimError, match="No space"):
            edited.save()
    with pytest.raises(EcosimError, match="cannot be written"):
        edited.save_as(Path("nowhere/course.toml"))
    assert [path.read_bytes() for path in folder.iterdir()] == [before]
    assert edited.unsaved and EditedWorld(course).draft_time()
    edited.save()
    assert "circle = [100" in course.read_text()


def test_paths_lead_to_the_same_files_from_a_new_folder(folder, write):
    Path("a/far").mkdir(parents=True)
    Path("b").mkdir()
    write("b/base.toml", 'extends = "dots"\ndots.step = 4')
    write("b/grid.txt", "SOOO\nOXOO\nOOOF")
    edited = EditedWorld(Path(write("b/w.toml", 'extends = "base"\n[course]\nfile = "grid.txt"  # mine\n')), seed=1)
    with pytest.raises(InputError, match="extends that one"):
        edited.save_as(Path("b/base.toml"))
    edited.save_as(path := Path("a/far/w.toml"))
    assert 'file = "../../b/grid.txt"  # mine' in path.read_text()
    draw(edited, "disc", (70, 20), (75, 20), 2).save()
    assert loaded(path) == previewed(edited)
    edited.clear()
    edited.save()
    assert "grid.txt" not in path.read_text() and loaded(path) == previewed(edited)
    assert (edited.source.simulation.world.walls, edited.source.scene_info.size) == (None, (120, 90))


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
    (edited := EditedWorld(course)).restore_draft()
    with pytest.raises(ConflictError):
        edited.save()


def test_trouble_with_drafts_does_not_stop_the_work(course, drafts):
    draw(EditedWorld(course))
    next(drafts.iterdir()).write_text("[")
    assert not EditedWorld(course).draft_time()
    shutil.rmtree(drafts)
    drafts.touch()
    edited = draw(EditedWorld(course))
    assert "no draft can be kept" in edited.warnings()[0]
    edited.save()
    assert not edited.warnings()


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


def test_sliders_size_the_arena_and_give_a_new_region_food_and_costs(folder):
    edited = EditedWorld(shipped.worlds()["forage"])
    assert "regions" not in edited.simulation().app.plugins and not edited.unsaved
    draw(edited, "region", (0, 0), (10, 10))
    wanted = {"size.width": 70, "regions.areas.region1.food.count": 30, "regions.areas.region1.costs.moving": 3.0}
    for key, value in wanted.items():
        edited.set(key, value)
    with pytest.raises(InputError, match="reaches outside the arena"):
        edited.set("size.height", 5)
    edited.save_as(Path("mine.toml"))
    saved = ecosim.load("mine.toml")
    region = saved.app.settings["regions"]["areas"]["region1"]
    assert (saved.world.size, region["food"]["count"], region["costs"]["moving"]) == ((70, 50), 30, 3)
    edited.undo()
    assert [setting.value for setting in edited.live_settings() if setting.key in wanted] == [70, 30, 1]


def test_no_slider_replaces_a_maze_that_was_drawn(folder):
    edited = EditedWorld(Path("mine.toml"), starter=shipped.worlds()["maze"])
    assert "maze.size.width" in {setting.key for setting in edited.live_settings()}
    edited.use("toggle", Stroke((2.5, 2.0), (2.5, 2.0), 0.2))
    assert not any(setting.key.startswith("maze.") for setting in edited.live_settings())


def test_the_regions_wall_and_gap_have_sliders_only_once_they_can_act(folder):
    def offered():
        return {setting.key for setting in edited.live_settings()} & {"regions.wall", "regions.gap"}

    edited = EditedWorld(Path("mine.toml"), starter=shipped.worlds()["forage"])
    assert offered() == set()
    edited.use("region", Stroke((0, 0), (25, 50), 0.2))
    edited.use("region", Stroke((25, 0), (50, 50), 0.2))
    assert offered() == {"regions.wall"}
    edited.set("regions.wall", 1.0)
    assert offered() == {"regions.wall", "regions.gap"}
