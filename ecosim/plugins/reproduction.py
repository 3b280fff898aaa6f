"""Couples that meet mate for a while, pay for it, and have children whose genes are crossed and mutated."""

from typing import Annotated, Any

import numpy as np

import ecosim
from ecosim import Body, Energy, Fertility, Genome, Life, Mating, Meal, setting
from ecosim.genetics import crossover, mutation
from ecosim.kernels import NEARLY_ZERO, Array, kernel, row_of


@kernel
def finished_matings(
    directory: Array,
    dt: float,
    reach: float,
    duration: float,
    cost: float,
    cooldown: float,
    ids: Array,
    position: Array,
    radius: Array,
    level: Array,
    partner: Array,
    left: Array,
    rest: Array,
) -> Array:
    """Begin or continue each mating. Return the rows of the couples that have finished and could both pay."""
    couples = np.empty((len(ids) // 2, 2), np.int64)
    count = 0
    for row in range(len(ids)):
        if partner[row] <= ids[row]:
            continue
        other = row_of(directory, ids, partner[row])
        if other < 0 or partner[other] != ids[row]:
            continue
        dx, dy = position[other, 0] - position[row, 0], position[other, 1] - position[row, 1]
        touch = radius[row] + radius[other] + reach + NEARLY_ZERO
        if left[row] == 0 and dx * dx + dy * dy > touch * touch:
            continue
        left[row] = left[other] = left[row] - dt if left[row] > 0 else duration
        if left[row] > NEARLY_ZERO:
            continue
        left[row] = left[other] = 0.0
        partner[row] = partner[other] = 0
        rest[row] = rest[other] = cooldown + dt  # this tick's share is still to be taken off
        if level[row] >= cost and level[other] >= cost:
            level[row] -= cost
            level[other] -= cost
            couples[count, 0], couples[count, 1] = row, other
            count += 1
    return couples[:count]


@kernel
def mature(
    dt: float,
    least_age: Array,
    least_energy: Array,
    level: Array,
    eating_left: Array,
    partner: Array,
    age: Array,
    rest: Array,
    ready: Array,
) -> None:
    """Let a tick pass, and work out who is ready to mate."""
    for row in range(len(age)):
        age[row] += dt
        rest[row] = rest[row] - dt if rest[row] > dt + NEARLY_ZERO else 0.0
    for row in range(len(age)):
        fertile = (age[row] + NEARLY_ZERO >= least_age[row]) & (level[row] >= least_energy[row])
        ready[row] = fertile & (rest[row] == 0) & (partner[row] == 0) & (eating_left[row] == 0)


class Reproduction(ecosim.System):
    def __init__(
        self,
        reach: float,
        duration: float,
        cost: float,
        cooldown: float,
        children: int,
        child_energy: float,
        mutation_chance: float,
    ) -> None:
        self.reach = reach
        self.duration = duration
        self.cost = cost
        self.cooldown = cooldown
        self.children = children
        self.child_energy = child_energy
        self.mutation_chance = mutation_chance

    def process(self, dt: float) -> None:
        rules = self.world.directory, dt, self.reach, self.duration, self.cost, self.cooldown
        parents = self.columns(Body, Energy, Genome, Fertility, Mating, Meal, Life)
        for body, energy, genome, fertility, mating, meal, life in parents:
            level, partner, rest = energy.level, mating.partner, mating.rest
            couples = finished_matings(*rules, body.ids, body.position, body.radius, level, partner, mating.left, rest)
            mature(dt, fertility.age, fertility.energy, level, meal.left, partner, life.age, rest, mating.ready)
            if len(couples):
                self.give_birth(body, genome, life, *couples.repeat(self.children, axis=0).T)

    def give_birth(self, body: Any, genome: Any, life: Any, first: Array, second: Array) -> None:
        genes = {}
        for name, gene in self.world.genes(genome.prefab).items():
            # A stream for each gene, so that adding one leaves the others' history as it was.
            random, values = self.world.stream(f"{genome.prefab} {name}"), genome[name]
            crossed = crossover.uniform(values[first], values[second], random)
            genes[name] = mutation.add(crossed, random, self.mutation_chance, gene.mutation, gene.min, gene.max)
        toss = self.random.random((3, len(first)))
        beside = np.where(toss[0] < 0.5, first, second)
        places = self.world.reached(body, (toss[1:].T - 0.5) * (6 * body.radius[beside, None]), beside)
        fields = {
            "energy.level": self.child_energy,
            "life.age": 0.0,
            "life.generation": np.maximum(life.generation[first], life.generation[second]) + 1,
            "life.first_parent": body.ids[beside],
            "life.second_parent": body.ids[first + second - beside],
        }
        self.spawn(genome.prefab, len(first), at=places, genes=genes, fields=fields)


def plugin(
    app: ecosim.App,
    reach: Annotated[float, setting("Tiles between their bodies within which mating begins", min=0)] = 0.2,
    duration: Annotated[float, setting("Seconds that a mating takes", min=0)] = 1.0,
    cost: Annotated[float, setting("Energy from each parent; if either cannot pay there are no children", min=0)] = 120.0,
    cooldown: Annotated[float, setting("Seconds before a parent can mate again", min=0)] = 5.0,
    children: Annotated[int, setting("Born of each mating", min=0, max=100)] = 2,
    child_energy: Annotated[float, setting("What each child is born with", min=0)] = 120.0,
    mutation_chance: Annotated[float, setting("For each gene of each child", min=0, max=1)] = 1.0,
) -> None:
    for component in (Life, Mating, Meal):
        app.add_component(component, to=Fertility)
    system = Reproduction(reach, duration, cost, cooldown, children, child_energy, mutation_chance)
    app.add_system(system, phase="reproduce", reseed=False)
