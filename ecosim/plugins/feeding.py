"""An organism that reaches its chosen food eats it for a while. The first to finish gets it."""

from typing import Annotated, Any

import numpy as np

import ecosim
from ecosim import Body, Energy, Food, Meal, setting
from ecosim.kernels import NEARLY_ZERO, Array, in_place, row_of, span, uniform


@in_place
def finished_meals(
    dt: float,
    reach: float,
    leash: float,
    duration: float,
    position: Array,
    food: Array,
    food_at: Array,
    left: Array,
    rows: Array,
) -> int:
    """Begin, continue or break off each meal. List the `rows` of those who have finished, and count them."""
    near = count = 0
    # Few are at their food. Listing them without a branch is faster than asking of each.
    for row in span(0, len(food)):
        dx, dy = food_at[row, 0] - position[row, 0], food_at[row, 1] - position[row, 1]
        limit = leash if left[row] > 0 else reach
        there = (food[row] != 0) & (dx * dx + dy * dy <= limit * limit + NEARLY_ZERO)
        left[row] *= there
        rows[near] = row
        near += there
    for row in rows[:near]:
        left[row] = left[row] - dt if left[row] > 0 else duration
        if left[row] <= NEARLY_ZERO:
            left[row], rows[count] = 0.0, row
            count += 1
    return count


@in_place
def enter_draw(directory: Array, key: int, rows: Array, ids: Array, food: Array, food_ids: Array, lots: Array) -> None:
    """Keep for each item the highest lot among those who finished it in this tick."""
    for row in rows:
        item = row_of(directory, food_ids, food[row])
        if item >= 0:
            lots[item] = max(lots[item], 1 + uniform(key, ids[row], 0))


@in_place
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
    eaten: Array,
) -> tuple[float, float]:
    """Feed the winners, and note in `eaten` the id of what each of `rows` got. Return its energy, and the waste."""
    enter_draw(directory, key, rows, ids, food, food_ids, lots)
    total = wasted = 0.0
    for index, row in enumerate(rows):
        item = row_of(directory, food_ids, food[row])
        if item >= 0 and lots[item] == 1 + uniform(key, ids[row], 0):
            total, wasted = total + worth[item], wasted + max(worth[item] - max(capacity[row] - level[row], 0.0), 0.0)
            level[row] = min(level[row] + worth[item], max(capacity[row], level[row]))
            lots[item], eaten[index] = np.inf, food_ids[item]
    return total, wasted


class Feeding(ecosim.System):
    def __init__(self, reach: float, leash: float, duration: float) -> None:
        self.reach = reach
        self.leash = leash
        self.duration = duration

    def process(self, dt: float) -> None:
        world, finishers = self.world, []
        for body, meal, energy in world.columns(Body, Meal, Energy):
            rows = np.empty(len(chosen := meal.food), np.int64)
            if count := finished_meals(
                dt, self.reach, self.leash, self.duration, body.position, chosen, meal.position, meal.left, rows
            ):
                finishers.append((rows[:count], meal.ids, chosen, energy))
        if finishers:
            self.share_out(finishers)

    def share_out(self, finishers: list[tuple[Array, Array, Array, Any]]) -> None:
        world = self.world
        directory, key = world.directory, world.key
        for food in world.columns(Food):
            lots = np.zeros(len(items := food.ids))
            # The first species enters the draw as it is fed.
            for rows, ids, chosen, _ in finishers[1:]:
                enter_draw(directory, key, rows, ids, chosen, items, lots)
            for rows, ids, chosen, energy in finishers:
                eaten = np.zeros(len(rows), np.int64)
                total, wasted = award_meals(
                    directory, key, rows, ids, chosen, items, lots, food.energy, energy.capacity, energy.level, eaten
                )
                accounts = world.ledger[energy.prefab]
                accounts["eaten"] += total
                accounts["lost_at_cap"] -= wasted
                world.despawn(eaten, "eaten")


def plugin(
    app: ecosim.App,
    reach: Annotated[float, setting("Tiles from the food within which eating begins", min=0)] = 0.1,
    leash: Annotated[float, setting("Tiles from the food beyond which a push breaks off the meal", min=0)] = 0.5,
    duration: Annotated[float, setting("Seconds that a meal takes", min=0)] = 0.5,
) -> None:
    if leash < reach:
        raise ecosim.SettingError("feeding.leash", f"found {leash:g}, but it should be at least the reach, {reach:g}")
    app.add_system(Feeding(reach, leash, duration), phase="interact", reseed=False)
