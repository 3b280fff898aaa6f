"""A replay of format 2 stays readable, with its change of settings, its other intervention and its skipped ticks."""

import pytest

import ecosim
from tests.replay.files import system
from tests.support.paths import FIXTURES

FILE = FIXTURES / "replay_format_2" / "forage.ecosim"


@pytest.mark.parametrize(
    ("tick", "shown", "counts", "position"),
    [
        (30, 30, {"food": 8, "organism": 12}, [11.719, 5.125]),
        (90, 90, {"food": 20, "wall": 1, "organism": 12}, [11.438, 5.438]),
        (120, 100, {"food": 20, "wall": 1, "organism": 12}, [12.25, 6.25]),
        (180, 180, {"food": 20, "wall": 1, "organism": 26}, [14.109, 3.375]),
    ],
)
def test_it_plays(tick, shown, counts, position):
    with ecosim.open_replay(FILE) as replay:
        assert (replay.span, replay.damage) == ((0, 200), None)
        replay.seek(tick)
        frame = replay.frame()
    assert (frame.tick, frame.draw_commands[0].text) == (shown, f"tick {shown}")
    assert {prefab: len(columns["ids"]) for prefab, columns in frame.entities.items()} == counts
    assert frame.entities["organism"]["position"][2] == pytest.approx(position, abs=0.001)


def test_it_tells_of_its_interventions_and_skipped_ticks(cli):
    summary = cli("replay", FILE, "--screenshot", "end.png", "--json").json
    assert [each["tick"] for each in summary["interventions"]] == [40, 80]
    assert (summary["ticks_without_frames"], summary["organism_ticks"]) == (49, 3402)


def test_it_resumes_from_its_last_keyframe_with_the_changed_settings():
    simulation = ecosim.resume(FILE, mods=[FILE.with_name("version1_mod.py")])
    # If the same state gets another hash, no earlier replay verifies, or resumes between its keyframes.
    assert simulation.state_hash() == "28b69ec4cef419eb1d631dc9f9d7c955"
    assert simulation.get(3, ecosim.Energy).level == 473.6126987616934
    assert simulation.resolved()["food"]["count"] == 20
    assert simulation.run(5).tick == system(simulation, "Count").ticks == 205


@pytest.mark.parametrize(
    ("task", "ticks", "steps", "median"),
    [("dots", 116, 244, 1.694269134652039e-06), ("birds", 600, 3000, 352.493764055074)],
)
def test_a_generation_that_was_under_way_ends_as_it_would_have(task, ticks, steps, median):
    simulation = ecosim.resume(FILE.with_name(f"{task}.ecosim")).run(generations=1)
    assert (simulation.tick, simulation.organism_ticks, simulation.sample()["median"]) == (ticks, steps, median)


def test_a_replay_of_birds_still_verifies(cli):
    """Neither their rules nor the order of rows has changed, so it can also be resumed between its keyframes."""
    assert cli("replay", FILE.with_name("birds.ecosim"), "--verify").code == 0
