"""An organism that reaches its chosen food eats it for a while. The first to finish gets it."""

from typing import Annotated

import numpy as np

import ecosim
from ecosim import Body, Energy, Food, Meal, setting
from ecosim.kernels import NEARLY_ZERO, Array, kernel, row_of, uniform


@kernel
def finished_meals(
    dt: float, reach: float, leash: float, duration: float, position: Array, food: Array, food_at: Array, left: Array
) -> Array:
    """Begin, continue or break off each meal, and return the rows of those who have finished."""
    rows = np.empty(len(food), np.int64)
    count = 0
    for row in range(len(food)):
        dx, dy = food_at[row, 0] - position[row, 0], food_at[row, 1] - position[row, 1]
        limit = leash if left[row] > 0 else reach
        if (food[row] == 0) | (dx * dx + dy * dy > limit * limit + NEARLY_ZERO):
            left[row] = 0.0
            continue
        left[row] = left[row] - dt if left[row] > 0 else duration
        if left[row] <= NEARLY_ZERO:
            left[row], rows[count] = 0.0, row
            count += 1
    return rows[:count]


@kernel
def enter_draw(directory: Array, key: int, rows: Array, ids: Array, food: Array, food_ids: Array, lots: Array) -> None:
    """Keep for each item the highest lot among those who finished it in this tick."""
    for row in rows:
        item = row_of(directory, food_ids, food[row])
        if item >= 0:
            lots[item] = max(lots[item], 1 + uniform(key, ids[row], 0))


@kernel
def award_meals(
    directory: Array,
    key: int,
    rows: Array,
    ids: Array,
    food: Array,
    food_ids: Array,
    lots: Array,
    worth: Array,
    capacity: Array,
    level: Array,
) -> Array:
    """Feed the winners of the draw, and return the ids of what they ate."""
    eaten = np.empty(len(rows), np.int64)
    count = 0
    for row in rows:
        item = row_of(directory, food_ids, food[row])
        if item >= 0 and lots[item] == 1 + uniform(key, ids[row], 0):
            level[row] = min(level[row] + worth[item], max(capacity[row], level[row]))
            lots[item], eaten[count] = 0.0, food_ids[item]
            count += 1
    return eaten[:count]


class Feeding(ecosim.System):
    def __init__(self, reach: float, leash: float, duration: float) -> None:
        self.reach = reach
        self.leash = leash
        self.duration = duration

    def process(self, dt: float) -> None:
        finishers = []
        for body, meal, energy in self.columns(Body, Meal, Energy):
            rules = dt, self.reach, self.leash, self.duration
            rows = finished_meals(*rules, body.position, meal.food, meal.position, meal.left)
            if len(rows):
                finishers.append(((self.world.directory, self.world.key, rows, meal.ids, meal.food), energy))
        for food in self.columns(Food) if finishers else ():
            lots = np.zeros(len(food.ids))
            for eaters, _ in finishers:
                enter_draw(*eaters, food.ids, lots)
            for eaters, energy in finishers:
                eaten = award_meals(*eaters, food.ids, lots, food.energy, energy.capacity, energy.level)
                self.despawn(eaten, cause="eaten")


def plugin(
    app: ecosim.App,
    reach: Annotated[float, setting("Tiles from the food within which eating begins", min=0)] = 0.1,
    leash: Annotated[float, setting("Tiles from the food beyond which a push breaks off the meal", min=0)] = 0.5,
    duration: Annotated[float, setting("Seconds that a meal takes", min=0)] = 0.5,
) -> None:
    if leash < reach:
        raise ecosim.SettingError("feeding.leash", f"found {leash:g}, but it should be at least the reach, {reach:g}")
    app.add_system(Feeding(reach, leash, duration), phase="interact", reseed=False)
