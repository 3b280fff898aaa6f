"""The forage world in Mesa 3.3.1, as a baseline for speed and for results.

It uses `discrete_space.OrthogonalMooreGrid` with cached neighbourhoods, the fastest of Mesa's spaces at both
scales. Organisms keep continuous positions, and three grids index them so that every query reads nine cells:
a fine one for bodies, and coarse ones for food and for suitors (organisms that are ready to mate).

Thousands of organism-ticks a second, on one core:

    Space                                    50 x 50    250 x 250, 10,000 organisms
    OrthogonalMooreGrid                          195    151
    OrthogonalMooreGrid, all cells one tile      134     99
    legacy MultiGrid                             158    136
    legacy ContinuousSpace                        48      9
    experimental ContinuousSpace                  51      5

Both continuous spaces measure the distance to every agent on each query, so their ticks are quadratic.

No founder is old enough to mate in the first 100 ticks, so a run that short leaves out mating and births.
"""

from __future__ import annotations

import argparse
import gc
import json
import math
import time
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import NamedTuple, TypeVar

import mesa
from mesa.discrete_space import Cell, CellAgent, OrthogonalMooreGrid

DT = 0.1  # seconds a tick
RADIUS_PER_SIZE = 0.05  # tiles
UPKEEP = 1.0  # energy a second
MAX_ENERGY = 600.0
FOOD_ENERGY = 120.0
EATING_REACH = 0.1  # tiles from the item, to start eating
EATING_LEASH = 0.5  # tiles from the item, to go on eating
EATING_TICKS = 5
MATING_AGE_TICKS = 100
MATING_ENERGY = 150.0
MATING_GAP = 0.2  # tiles between the two bodies
MATING_TICKS = 10
COOLDOWN_TICKS = 50
CHILD_ENERGY = 120.0  # also what each parent pays
MUTATION = 1.0

# Cooldown is a deadline rather than a state, because an organism wanders and eats through it.
# These are plain integers because looking up an enum member is slow in Python 3.11.
WANDER, GO_TO_FOOD, EAT, GO_TO_MATE, MATE = range(5)


class Gene(NamedTuple):
    limits: tuple[float, float]
    founders: tuple[float, float]


GENES = {
    "speed": Gene(limits=(0.5, 8.0), founders=(0.5, 2.5)),
    "size": Gene(limits=(1.0, 5.0), founders=(2.0, 4.0)),
    "sense": Gene(limits=(1.0, 5.0), founders=(2.0, 4.0)),
}

# A cell and its neighbours must cover the longest query on that grid.
BODY_CELL = 1.0  # tiles; at least the widest body
SENSE_CELL = GENES["sense"].limits[1]

Sensed = TypeVar("Sensed", "Food", "Organism")


class Grid(OrthogonalMooreGrid):
    """A Mesa grid of square cells, laid over continuous positions."""

    def __init__(self, model: Forage, cell_size: float) -> None:
        columns, rows = int(model.width / cell_size) + 1, int(model.height / cell_size) + 1
        super().__init__((columns, rows), torus=False, random=model.random)
        self.cell_size = cell_size
        # Mesa builds a neighbourhood on first use, which would otherwise count as stepping time.
        for cell in self.all_cells:
            cell.block = cell.get_neighborhood(1, True)

    def cell_at(self, x: float, y: float) -> Cell:
        return self[int(x / self.cell_size), int(y / self.cell_size)]


class Food(CellAgent):
    """An item at the centre of a random free tile."""

    def __init__(self, model: Forage) -> None:
        super().__init__(model)
        while True:
            self.x = self.random.randrange(model.width) + 0.5
            self.y = self.random.randrange(model.height) + 0.5
            cell = model.food_grid.cell_at(self.x, self.y)
            if not any(item.x == self.x and item.y == self.y for item in cell.agents):
                break
        self.cell = cell
        self.eaten = False


class Organism(CellAgent):
    """A round body that wanders, eats, pushes and mates."""

    model: Forage

    def __init__(
        self, model: Forage, x: float, y: float, energy: float, speed: float, size: float, sense: float
    ) -> None:
        super().__init__(model)
        self.speed, self.size, self.sense = speed, size, sense
        self.radius = RADIUS_PER_SIZE * size
        self.energy = energy
        self.state = WANDER
        self.ticks_left = 0  # of eating or mating
        self.may_mate_at = model.steps + MATING_AGE_TICKS
        self.velocity = 0.0  # tiles a second, under its own power
        self.food: Food | None = None
        self.partner: Organism | None = None
        self.suitor_cell: Cell | None = None
        self.place(x, y)
        self.choose_wander_target()

    def place(self, x: float, y: float) -> None:
        self.x, self.y = x, y
        tile = int(x / BODY_CELL), int(y / BODY_CELL)
        if tile != self.pos:
            self.pos = tile
            self.cell = self.model.body_grid[tile]

    def place_inside_walls(self, x: float, y: float) -> None:
        radius, model = self.radius, self.model
        self.place(min(max(x, radius), model.width - radius), min(max(y, radius), model.height - radius))

    def distance_to(self, other: Food | Organism) -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def nearest_in_sense(self, candidates: Iterable[Sensed]) -> Sensed | None:
        x, y = self.x, self.y
        nearest, least = None, self.sense * self.sense
        for other in candidates:
            dx, dy = other.x - x, other.y - y
            squared = dx * dx + dy * dy
            if squared < least and other is not self:
                nearest, least = other, squared
        return nearest

    def choose_wander_target(self) -> None:
        model = self.model
        reach = model.wander_range
        column, row = int(self.x), int(self.y)
        self.target_x = self.random.randint(max(column - reach, 0), min(column + reach, model.width - 1)) + 0.5
        self.target_y = self.random.randint(max(row - reach, 0), min(row + reach, model.height - 1)) + 0.5

    def wander(self) -> None:
        self.state = WANDER
        self.food = self.partner = None
        # Resuming the old journey would take wanderers out to the edges, and double the population.
        self.choose_wander_target()

    def stand_as_suitor(self, cell: Cell | None) -> None:
        if cell is not self.suitor_cell:
            if self.suitor_cell is not None:
                self.suitor_cell.remove_agent(self)
            if cell is not None:
                cell.add_agent(self)
            self.suitor_cell = cell

    def decide(self) -> None:
        model = self.model
        if self.partner is not None:
            if self.state == GO_TO_MATE:
                partner = self.partner
                if self.distance_to(partner) - self.radius - partner.radius <= MATING_GAP:
                    self.state = partner.state = MATE
                    self.ticks_left = MATING_TICKS
                    model.couples.append((self, partner))
            return

        if self.food is not None and self.food.eaten:
            self.wander()
        if self.state == WANDER:
            self.food = self.nearest_in_sense(model.food_grid.cell_at(self.x, self.y).block.agents)
            if self.food is not None:
                self.state = GO_TO_FOOD
        elif self.state == EAT and self.distance_to(self.food) > EATING_LEASH:
            self.state = GO_TO_FOOD
        if self.state == GO_TO_FOOD and self.distance_to(self.food) <= EATING_REACH:
            self.state = EAT
            self.ticks_left = EATING_TICKS

        if self.energy >= MATING_ENERGY and model.steps >= self.may_mate_at and self.state != EAT:
            self.stand_as_suitor(model.suitor_grid.cell_at(self.x, self.y))
            model.suitors.append(self)
        elif self.suitor_cell is not None:
            self.stand_as_suitor(None)

    def court(self) -> None:
        """Pair up with the nearest suitor. Both look, so the larger sense sets the range."""
        if self.partner is not None:
            return
        other = self.nearest_in_sense(self.suitor_cell.block.agents)
        if other is not None:
            for organism, partner in (self, other), (other, self):
                organism.state, organism.partner, organism.food = GO_TO_MATE, partner, None
                organism.stand_as_suitor(None)

    def move(self) -> None:
        state = self.state
        if state == WANDER:
            x, y = self.target_x, self.target_y
        elif state == GO_TO_FOOD:
            x, y = self.food.x, self.food.y
        elif state == GO_TO_MATE:
            x, y = self.partner.x, self.partner.y
        else:
            self.velocity = 0.0
            if state == EAT:
                self.model.eaters.append(self)
            return

        dx, dy = x - self.x, y - self.y
        distance = math.hypot(dx, dy)
        stride = self.speed * DT
        if distance > stride:
            self.velocity = self.speed
            self.place(self.x + dx * stride / distance, self.y + dy * stride / distance)
        else:
            self.velocity = distance / DT
            self.place(x, y)
            if state == WANDER:
                self.choose_wander_target()

    def push(self) -> None:
        # The list is a copy because pushing can move a body from one cell to another.
        for other in list(self.cell.block.agents):
            if other.unique_id > self.unique_id:
                dx, dy = other.x - self.x, other.y - self.y
                touching = self.radius + other.radius
                if dx * dx + dy * dy < touching * touching:
                    self.separate(other, dx, dy)

    def separate(self, other: Organism, dx: float, dy: float) -> None:
        distance = math.hypot(dx, dy)
        dx, dy = (dx / distance, dy / distance) if distance else self.random_direction()
        overlap = self.radius + other.radius - distance
        own_share = overlap * other.size / (self.size + other.size)
        other_share = overlap - own_share
        self.place_inside_walls(self.x - dx * own_share, self.y - dy * own_share)
        other.place_inside_walls(other.x + dx * other_share, other.y + dy * other_share)

    def random_direction(self) -> tuple[float, float]:
        angle = self.random.uniform(0.0, math.tau)
        return math.cos(angle), math.sin(angle)

    def eat(self) -> None:
        self.ticks_left -= 1
        food = self.food
        if self.ticks_left == 0 and not food.eaten:
            self.energy = min(self.energy + FOOD_ENERGY, MAX_ENERGY)
            food.eaten = True
            food.remove()
            Food(self.model)
            self.wander()

    def metabolise(self) -> None:
        self.energy -= (0.5 * self.size * self.velocity * self.velocity + UPKEEP) * DT
        if self.energy <= 0.0:
            if self.partner is not None:
                self.partner.wander()
            self.wander()
            self.stand_as_suitor(None)
            self.remove()

    def breed(self, partner: Organism) -> None:
        # Mating takes time, so a parent that could pay when it paired up may be unable to now.
        affordable = min(self.energy, partner.energy) >= CHILD_ENERGY
        for parent in self, partner:
            parent.wander()
            parent.may_mate_at = self.model.steps + COOLDOWN_TICKS
            if affordable:
                parent.energy -= CHILD_ENERGY
                genome = {name: self.inherit(partner, name) for name in GENES}
                child = Organism(self.model, parent.x, parent.y, CHILD_ENERGY, **genome)
                dx, dy = self.random_direction()
                apart = parent.radius + child.radius
                child.place_inside_walls(parent.x + dx * apart, parent.y + dy * apart)

    def inherit(self, partner: Organism, name: str) -> float:
        low, high = GENES[name].limits
        value = getattr(self.random.choice((self, partner)), name)
        return min(max(value + self.random.uniform(-MUTATION, MUTATION), low), high)


class Forage(mesa.Model):
    """Organisms compete for food on a bounded field, and their speed, size and sense evolve.

    `mesa.batch_run` sweeps over any iterable, so give it `size=[(50, 50)]`. It also needs a row of data for
    every tick; `collect=False` leaves that cost out.
    """

    def __init__(
        self,
        size: tuple[int, int] = (50, 50),
        founders: int = 80,
        founder_energy: float = 400.0,
        food: int = 40,
        wander_range: int | None = None,
        ticks: int = 20_000,
        seed: int = 1,
        collect: bool = True,
    ) -> None:
        super().__init__(seed=seed)
        self.width, self.height = size
        if min(*size, founders, ticks) < 1 or min(food, wander_range or 0) < 0:
            raise ValueError("size, founders and ticks must be at least 1, food and wander range at least 0")
        if food > self.width * self.height:
            raise ValueError(f"{food} food items do not fit on {self.width * self.height} tiles")
        self.wander_range = max(size) if wander_range is None else wander_range
        self.ticks = ticks
        self.collect = collect
        self.organism_ticks = 0

        self.body_grid = Grid(self, BODY_CELL)
        self.food_grid = Grid(self, SENSE_CELL)
        self.suitor_grid = Grid(self, SENSE_CELL)
        self.suitors: list[Organism] = []
        self.eaters: list[Organism] = []
        self.couples: list[tuple[Organism, Organism]] = []

        Food.create_agents(self, food)
        for _ in range(founders):
            genome = {name: self.random.uniform(*gene.founders) for name, gene in GENES.items()}
            x, y = self.random.randrange(self.width) + 0.5, self.random.randrange(self.height) + 0.5
            Organism(self, x, y, founder_energy, **genome)
        self.organisms = self.agents_by_type[Organism]
        self.datacollector = mesa.DataCollector(
            {"population": lambda model: len(model.organisms)}
            | {f"mean_{name}": [self.mean_trait, [name]] for name in GENES}
        )

    def mean_trait(self, name: str) -> float | None:
        return fmean(self.organisms.get(name)) if self.organisms else None

    def step(self) -> None:
        self.organism_ticks += len(self.organisms)
        self.organisms.do(Organism.decide)
        self.take_turns(self.suitors, Organism.court)
        self.organisms.do(Organism.move)
        self.organisms.do(Organism.push)
        self.take_turns(self.eaters, Organism.eat)
        self.organisms.do(Organism.metabolise)
        self.reproduce()
        if self.collect:
            self.datacollector.collect(self)
        self.running = self.steps < self.ticks and len(self.organisms) > 0

    def take_turns(self, rivals: list[Organism], action: Callable[[Organism], None]) -> None:
        """Empty a queue in random order, so that a tie for food or a mate favours nobody."""
        self.random.shuffle(rivals)
        for organism in rivals:
            action(organism)
        rivals.clear()

    def reproduce(self) -> None:
        couples, self.couples = self.couples, []
        for organism, partner in couples:
            if organism.partner is partner:
                organism.ticks_left -= 1
                if organism.ticks_left == 0:
                    organism.breed(partner)
                else:
                    self.couples.append((organism, partner))


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the forage world in Mesa.")
    parser.add_argument("--size", type=int, nargs=2, default=(50, 50), metavar=("W", "H"), help="in tiles")
    parser.add_argument("--founders", type=int, default=80)
    parser.add_argument("--founder-energy", type=float, default=400.0)
    parser.add_argument("--food", type=int, default=40)
    parser.add_argument("--wander-range", type=int, help="in tiles on each axis (default: the whole field)")
    parser.add_argument("--ticks", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=1)
    try:
        model = Forage(**vars(parser.parse_args()), collect=False)
    except ValueError as error:
        parser.error(str(error))
    first = {name: model.mean_trait(name) for name in GENES}
    # Otherwise every full garbage collection walks all the cells and their neighbourhoods.
    gc.freeze()

    start = time.perf_counter()
    model.run_model()
    seconds = time.perf_counter() - start

    result = {
        "seconds": seconds,
        "ticks": model.steps,
        "organism_ticks": model.organism_ticks,
        "population": len(model.organisms),
        "traits": {name: {"first": first[name], "mean": model.mean_trait(name)} for name in GENES},
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
