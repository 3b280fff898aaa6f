"""A replay of format 1 stays readable. Each value here is one that was recorded, so none depends on today's rules."""

from pathlib import Path

import pytest

import ecosim

from .files import system

FILE = Path(__file__).with_name("version1.ecosim")


def test_it_plays(cli):
    with ecosim.open_replay(FILE) as replay:
        assert (replay.span, replay.damage) == ((0, 300), None)
        replay.seek(280)
        frame = replay.frame()
        organisms, (caption, rings) = frame.entities["organism"], frame.marks
        assert replay.state_hash() == "b39f14f2bb086cf883d6f59d8f1484f2"
        assert (len(organisms["ids"]), organisms["ids"][0]) == (45, 2)
        assert organisms["position"][0] == pytest.approx([11.532, 3.226], abs=0.01)
        assert frame.entities["wall"]["end"].tolist() == [[8, 5]]
        assert caption.text == "tick 280" and rings.shapes.tolist() == [[x, 2, 0.5] for x in range(1, 11)]
        assert replay.metrics()["organism.population"][[0, -1]].tolist() == [12, 45]
    assert cli("replay", FILE, "--screenshot", "end.png", "--json").json["organism_ticks"] == 7276


def test_it_resumes_from_its_last_keyframe():
    simulation = ecosim.resume(FILE, mods=[FILE.with_name("version1_mod.py")])
    count = system(simulation, "Count")
    assert (simulation.tick, count.ticks, count.recent["pair"]) == (300, 300, (300, "é"))
    assert count.recent["squares"].tolist() == [300**2, 298**2, 299**2]
    assert simulation.get(2, ecosim.Body).position == (11.403254175728364, 3.208496736318996)
    assert simulation.get(2, ecosim.Energy).level == 328.28484715649677
    assert simulation.summary()["population"] == {"organism": 45}
    assert simulation.run(5).tick == count.ticks == 305
