"""The shipped worlds' charts and speeds show what happens, and suggest nothing that does not."""

import numpy as np
import pytest

import ecosim
from ecosim.protocols.scene import Series
from ecosim.run.scene_source import SimulationScene
from ecosim.view import save_screenshot
from ecosim.view.charts.downsampling import Buckets, value_axis
from ecosim.view.panels import charts
from ecosim.view.playback.playback import Playback


def charted(simulation):
    return {series.metric for chart in SimulationScene(simulation).scene_info.charts for series in chart.series}


@pytest.mark.parametrize("world", ["dots", "maze"])
def test_no_chart_of_the_archive_runs_backwards(world):
    simulation = ecosim.load(world, seed=1).run(generations=80)
    metrics = simulation.metrics()
    assert charted(simulation) == {"champion", "champion_steps", "explored"}
    for name, direction in {"champion": 1, "champion_steps": -1, "explored": 1}.items():
        gains = direction * np.diff(metrics[name][~np.isnan(metrics[name])])
        assert gains.min() >= 0 < gains.max()
    assert metrics["reached"].max() > 0


def test_the_classic_algorithm_charts_its_arrivals():
    assert {"reached", "best", "median"} <= charted(ecosim.load("dots_classic"))


def test_drift_charts_fitness_only_once_the_alleles_differ_in_it():
    def shown():
        return charted(simulation), any(
            command.kind == "histogram" for command in SimulationScene(simulation).draw_commands()
        )

    simulation = ecosim.load("drift", seed=1).run(3)
    assert shown() == ({"frequency", "heterozygosity"}, False)
    ecosim.change(simulation, {"alleles.advantage": 0.1})
    assert shown() == ({"frequency", "heterozygosity", "best", "median"}, True)


def test_drift_lasts_long_enough_to_watch_and_so_does_its_replay(folder):
    simulation = ecosim.load("drift", seed=1)
    playback, frames = Playback(SimulationScene(simulation)), 0
    with ecosim.record(simulation, "run.ecosim"):
        while not playback.ended:
            playback.run_frame()
            frames += 1
    assert frames == 16 * simulation.tick
    with ecosim.open_replay("run.ecosim") as replay:
        assert Playback(replay).speed == 1 / 16


def test_a_tiny_difference_takes_a_small_part_of_a_line_chart():
    metrics = {"tick": np.arange(2.0), "value": np.array([4.65, 4.66])}
    with np.errstate(all="ignore"):
        low, high = value_axis([Buckets(metrics, 10).trace(Series("value", "value"))], None, None)
    assert low < 4.45 and 4.85 < high < 6


def test_hawks_and_doves_of_nearly_equal_fitness_stand_close_together(folder, monkeypatch):
    axes = []
    monkeypatch.setattr(charts, "draw_histogram", lambda figure, place, title, axis, samples: axes.append(axis))
    simulation = ecosim.load("hawk_dove", seed=1, overrides={"evolve.copies": [665, 335]}).run(1)
    save_screenshot(SimulationScene(simulation), folder / "shot.png")
    assert axes[-1].high - axes[-1].low > 0.4


@pytest.mark.parametrize("world", ["drift", "fixation", "breeder", "hawk_dove", "onemax"])
def test_thirty_generations_of_a_lesson_take_seconds(world):
    simulation = ecosim.load(world, seed=1, overrides={"generations": 30})
    assert simulation.run(1).world.generations == 1
    assert 30 / (60 * Playback(SimulationScene(simulation)).speed) >= 2
