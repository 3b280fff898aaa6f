"""Each organism finds the nearest food within its sense, and if it is ready to mate, the nearest other that is."""

import numpy as np

import ecosim
from ecosim import Body, Food, Mating, Sense
from ecosim.kernels import Array, Grid, Walls, build_grid, kernel, nearest


@kernel
def nearest_food(
    start: int,
    stop: int,
    grid: Grid,
    food_ids: Array,
    food_position: Array,
    walls: Walls,
    key: int,
    ids: Array,
    position: Array,
    reach: Array,
    seen: Array,
    seen_at: Array,
) -> None:
    for row in range(start, stop):
        found = nearest(grid, food_ids, walls, key, ids[row], position[row, 0], position[row, 1], reach[row])
        seen[row] = 0
        if found >= 0:
            seen[row] = food_ids[found]
            seen_at[row, 0], seen_at[row, 1] = food_position[found, 0], food_position[found, 1]


@kernel
def nearest_mate(walls: Walls, key: int, ids: Array, position: Array, reach: Array, ready: Array, seen: Array) -> None:
    rows = np.empty(len(ids), np.int64)
    count = 0
    for row in range(len(ids)):
        seen[row], rows[count] = 0, row
        count += ready[row]
    points, ready_ids = np.empty((count, 2)), np.empty(count, np.int64)
    for index in range(count):
        row = rows[index]
        points[index, 0], points[index, 1], ready_ids[index] = position[row, 0], position[row, 1], ids[row]
    grid = build_grid(points, 1.0)
    for index in range(count):
        x, y = points[index, 0], points[index, 1]
        found = nearest(grid, ready_ids, walls, key, ready_ids[index], x, y, reach[rows[index]])
        if found >= 0:
            seen[rows[index]] = ready_ids[found]


class Sensing(ecosim.System):
    def process(self, dt: float) -> None:
        walls, key, every = self.world.walls, self.world.key, self.columns(Food)
        ids = ecosim.joined([food.ids for food in every] or [np.empty(0, np.int64)])
        position = ecosim.joined([food.position for food in every] or [np.empty((0, 2))])
        food = build_grid(position, 0.5), ids, position
        for body, sense in self.columns(Body, Sense):
            seekers = body.ids, body.position, sense.range, sense.food, sense.food_position
            self.world.parallel(nearest_food, len(body.ids), *food, walls, key, *seekers)
        for body, sense, mating in self.columns(Body, Sense, Mating):
            nearest_mate(walls, key, body.ids, body.position, sense.range, mating.ready, sense.mate)


def plugin(app: ecosim.App) -> None:
    app.add_system(Sensing(), phase="sense", reseed=False)
