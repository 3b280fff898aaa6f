"""How the map of the strategy "map_elites" is shown: its colours in the window, its metrics, and the file map.csv."""

import csv
import io
import json
import math
from functools import partial
from typing import Any, BinaryIO

import numpy as np

import ecosim
from ecosim import Canvas, World
from ecosim.genetics import MapElites
from ecosim.kernels import Array

# From the least fit elites to the fittest. Each colour has an equal share of them.
COLOURS = "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725"
OPACITY_IN_ARENA = "58"


def show_map(app: ecosim.App, strategy: MapElites) -> None:
    app.add_metric("cells_filled", lambda world: len(strategy.filled), "cells filled", unit="cells")
    app.add_metric("mean_elite", partial(_mean_fitness, strategy), None, unit="score")
    app.add_painter(MapPainter(strategy).paint, steady=True)
    app.add_result("map.csv", partial(_elites_by_column, strategy), _write_csv)


def _mean_fitness(strategy: MapElites, world: World) -> float:
    fitness = strategy.fitness[strategy.filled]
    return float((fitness / len(fitness)).sum()) if len(fitness) else math.nan


class MapPainter:
    """This painter lays a map of the behaviours x and y over the arena, and draws any other as a plot."""

    def __init__(self, strategy: MapElites) -> None:
        self.strategy = strategy
        # A recorder paints every tick, and the map changes only once a generation.
        self.drawn_fitness, self.drawing = b"", Canvas()

    def paint(self, world: World, canvas: Canvas) -> None:
        if (fitness := self.strategy.fitness.tobytes()) != self.drawn_fitness:
            self.drawn_fitness, self.drawing = fitness, Canvas()
            if len(self.strategy.filled):
                self.draw(self.drawing)
        canvas.paste(self.drawing)

    def draw(self, canvas: Canvas) -> None:
        """Only the first two axes are shown, with the fittest elite along any others. A single axis is a strip."""
        strategy, space = self.strategy, self.strategy.space
        filled, side, axes = strategy.filled, strategy.settings.cells, min(len(space.names), 2)
        fitness, places = strategy.fitness[filled], np.zeros((len(filled), 2))
        places[:, :axes] = strategy.places(filled)[:, :axes]
        low, high = np.array([(*space.low, 0.0)[:2], (*space.high, 1.0)[:2]])
        size = (high - low) / (side, side if axes == 2 else 1)
        levels = (np.searchsorted(np.sort(fitness), fitness, "right") * len(COLOURS) - 1) // len(fitness)
        if space.names == ("x", "y"):
            _draw_cells(canvas, low + places * size, size, levels, OPACITY_IN_ARENA)
            canvas.caption("The map of elites, from purple to yellow for the fittest")
            return
        # A plot's y counts upwards, and the canvas's downwards.
        with canvas.plot(f"Elites by {' (across) and '.join(space.names[:2])}", (low[0], -high[1]), high - low):
            canvas.caption(f"fitness {fitness.min():.3g}", COLOURS[2])
            canvas.caption(f"to {fitness.max():.3g}", COLOURS[-1])
            for axis in "xy"[:axes]:
                canvas.ruler(axis)
            _draw_cells(canvas, (low + (places + np.array([0, 1])) * size) * (1, -1), size, levels, "")


def _draw_cells(canvas: Canvas, corners: Array, size: Array, levels: Array, opacity: str) -> None:
    for level, colour in enumerate(COLOURS):
        canvas.rects(corners[levels == level], size, colour + opacity)


def _elites_by_column(strategy: MapElites, world: World) -> dict[str, list[Any]]:
    filled, names = strategy.filled, strategy.space.names
    places, behaviours = strategy.places(filled), strategy.behaviours[filled].reshape(-1, len(names))
    return {
        **{f"cell.{name}": places[:, axis].tolist() for axis, name in enumerate(names)},
        **{f"behaviour.{name}": behaviours[:, axis].tolist() for axis, name in enumerate(names)},
        "fitness": strategy.fitness[filled].tolist(),
        "id": strategy.ids[filled].tolist(),
        "genome": [strategy.task.written(strategy.genes[cell, : strategy.lengths[cell]]) for cell in filled],
    }


def _write_csv(columns: dict[str, list[Any]], file: BinaryIO) -> None:
    written = columns | {"genome": [json.dumps(genome, separators=(",", ":")) for genome in columns["genome"]]}
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([written, *zip(*written.values(), strict=True)])
    file.write(text.getvalue().encode())
