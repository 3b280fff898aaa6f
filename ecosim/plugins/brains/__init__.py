"""A small neural network, whose weights are genes, steers an organism and decides whether it eats or mates.

It takes the place of the state machine, and like that only writes intents. Nothing steers for it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated

import numpy as np

import ecosim
from ecosim import Body, Brain, Genome, Mating, Meal, Motion, Sense, setting
from ecosim.kernels import Array, in_place, is_alive, kernel, row_of, span, uniform
from ecosim.plugins.brains.inputs import INPUTS, Input, Thinkers, offered
from ecosim.plugins.brains.network import network, weights_needed

# What each counts as in a brain that lacks it.
OUTPUTS = {"turn": 0.0, "speed": 1.0, "eat": 1.0, "mate": 1.0}
WEIGHT_LIMIT = 8.0
# Large brains lower the entity limit, so that a run stops cleanly before their weights fill the memory.
MOST_WEIGHTS = 2**29

Output = Callable[[ecosim.World, str, Array], None]


@in_place
def face_somewhere(key: int, ids: Array, heading: Array) -> None:
    """Give those with no heading a random one."""
    for row in span(0, len(ids)):
        if not 0.99 < heading[row, 0] * heading[row, 0] + heading[row, 1] * heading[row, 1] < 1.01:
            x, y, draw = 1.0, 1.0, 0
            while not 1e-6 < x * x + y * y < 1:
                x, y, draw = 2 * uniform(key, ids[row], draw) - 1, 2 * uniform(key, ids[row], draw + 1) - 1, draw + 2
            length = math.sqrt(x * x + y * y)
            heading[row, 0], heading[row, 1] = x / length, y / length


@kernel
def pair_willing(
    directory: Array,
    key: int,
    reach: float,
    wish: Array,
    ids: Array,
    position: Array,
    radius: Array,
    seen: Array,
    ready: Array,
    partner: Array,
    left: Array,
) -> None:
    """Pair those within reach of each other who both want to, in an order drawn by lot. Part those who cannot mate."""
    pairs, lots = np.empty((len(ids), 2), np.int64), np.empty(len(ids))
    count = 0
    for row in range(len(ids)):
        if partner[row]:
            other = row_of(directory, ids, partner[row])
            if other < 0 or partner[other] != ids[row] or left[row] == 0:
                partner[row], left[row] = 0, 0.0
            continue
        other = row_of(directory, ids, seen[row]) if seen[row] and wish[row] > 0 else -1
        if other >= 0 and wish[other] > 0:
            dx, dy = position[other, 0] - position[row, 0], position[other, 1] - position[row, 1]
            touch = radius[row] + radius[other] + reach
            if dx * dx + dy * dy <= touch * touch:
                pairs[count, 0], pairs[count, 1], lots[count] = row, other, uniform(key, ids[row], -1)
                count += 1
    for index in np.argsort(lots[:count]):
        row, other = pairs[index, 0], pairs[index, 1]
        if ready[row] and ready[other]:
            partner[row], partner[other] = ids[other], ids[row]
            ready[row] = ready[other] = False


@in_place
def act(
    directory: Array,
    dt: float,
    agility: float,
    turn: Array,
    pace: Array,
    appetite: Array,
    position: Array,
    speed: Array,
    seen: Array,
    seen_at: Array,
    partner: Array,
    heading: Array,
    food: Array,
    food_at: Array,
    eating_left: Array,
    target: Array,
) -> None:
    for row in span(0, len(speed)):
        hungry = (appetite[row] > 0) & (partner[row] == 0)
        if not (eating_left[row] > 0 and hungry and is_alive(directory, food[row])):
            food[row], eating_left[row] = seen[row] * hungry, 0.0
            food_at[row, 0], food_at[row, 1] = seen_at[row, 0], seen_at[row, 1]
        # The tangent of half an angle gives its sine and cosine by arithmetic alone.
        half = 0.5 * agility * dt * turn[row]
        scale = 1 / (1 + half * half)
        cosine, sine = (1 - half * half) * scale, 2 * half * scale
        x, y = cosine * heading[row, 0] - sine * heading[row, 1], sine * heading[row, 0] + cosine * heading[row, 1]
        heading[row, 0], heading[row, 1] = x, y
        step = 0.5 * (1 + pace[row]) * speed[row] * dt * ((eating_left[row] == 0) & (partner[row] == 0))
        target[row, 0], target[row, 1] = position[row, 0] + step * x, position[row, 1] + step * y


class Thinking(ecosim.System):
    # The kernels rely on the network's shape, so it comes from the world's settings and never from a replay.
    transient = ("hidden", "inputs", "outputs", "effects", "input_names", "last_sensed")

    def __init__(self, hidden: int, outputs: Sequence[str], agility: float) -> None:
        self.hidden = hidden
        self.outputs = outputs
        self.agility = agility
        self.inputs: list[Input] = []
        self.input_names: list[str] = []
        # For the inspector: who thought in the last tick, and what they were told, by prefab.
        self.last_sensed: dict[str, tuple[Array, Array]] = {}
        self.effects: dict[str, Output] = {}
        self.mating_reach = 0.0

    def process(self, dt: float) -> None:
        for columns in self.columns(Body, Sense, Motion, Meal, Mating, Genome, Brain):
            if len(columns[0].ids):
                own = Thinkers(*columns)
                face_somewhere(self.world.key, own.body.ids, own.brain.heading)
                self.obey(own, self.decide(own), dt)

    def decide(self, own: Thinkers) -> dict[str, Array]:
        count, fills = len(own.body.ids), [(each.width, each.prepare(self.world, own)) for each in self.inputs]
        sensed, decided = np.empty((len(self.input_names), count)), np.empty((len(self.outputs), count))
        think, weights = network(len(sensed), self.hidden, len(decided)), own.genome.weights

        def sense_and_think(start: int, stop: int) -> None:
            first = 0
            for width, fill in fills:
                fill(start, stop, sensed[first : first + width])
                first += width
            think(start, stop, weights, sensed, decided)

        self.world.parallel(sense_and_think, count, least=2_000)
        self.last_sensed[own.body.prefab] = own.body.ids.copy(), sensed
        return dict(zip(self.outputs, decided, strict=True))

    def describe(self, world: ecosim.World, entity: int, card: ecosim.Card) -> None:
        """Think one organism's last thought again, to see its neurons."""
        genome = world.get(entity, Genome)
        card.section("network", "What its brain was told in the last tick, and what it made of that")
        ids, told = self.last_sensed.get(genome.prefab, (np.empty(0), np.empty(0)))
        if not len(found := np.flatnonzero(ids == entity)):
            card.value("activity", "from the next tick")
            return
        sensed, weights, decided = (
            told[:, found].copy(),
            np.array([genome["weights"]]),
            np.empty((len(self.outputs), 1)),
        )
        middle = network(len(sensed), self.hidden, len(decided))(0, 1, weights, sensed, decided)
        first, last = np.split(weights[0], [self.hidden * (len(sensed) + 1)])
        card.layer(self.input_names, sensed[:, 0])
        if self.hidden:
            card.layer([f"h{neuron + 1}" for neuron in range(self.hidden)], middle, first.reshape(self.hidden, -1))
        card.layer(self.outputs, decided[:, 0], last.reshape(len(decided), -1))

    def obey(self, own: Thinkers, decided: Mapping[str, Array], dt: float) -> None:
        world, (body, sense, motion, meal, mating, _, brain) = self.world, own
        turn, pace, appetite, wish = (
            decided[name] if name in decided else np.full(len(body.ids), usual) for name, usual in OUTPUTS.items()
        )
        suitors = body.ids, body.position, body.radius, sense.mate, mating.ready, mating.partner, mating.left
        pair_willing(world.directory, world.key, self.mating_reach, wish, *suitors)
        known = body.position, motion.speed, sense.food, sense.food_position, mating.partner
        intents = brain.heading, meal.food, meal.position, meal.left, motion.target
        act(world.directory, dt, self.agility, turn, pace, appetite, *known, *intents)
        for name, effect in self.effects.items():
            effect(world, body.prefab, decided[name])


def _give_output(app: ecosim.App, name: str, effect: Output, world: ecosim.World, prefab: str, values: Array) -> None:
    with app.running_offer("brain output", name):
        effect(world, prefab, values)


def plugin(
    app: ecosim.App,
    species: Annotated[
        tuple[str, ...] | None, setting("Who has a brain; unset, every organism that senses and moves")
    ] = None,
    inputs: Annotated[tuple[str, ...], setting("What it is told")] = ("food", "mate", "neighbour", "walls", "energy"),
    outputs: Annotated[tuple[str, ...], setting("What it decides")] = tuple(OUTPUTS),
    hidden: Annotated[int, setting("Neurons between the two; with 0 they are joined directly", min=0, max=64)] = 4,
    step: Annotated[float, setting("The most that one mutation changes a weight", min=0)] = 0.3,
    agility: Annotated[float, setting("Its fastest turn, in about radians a second", min=0)] = 10.0,
) -> None:
    app.without_dials("hidden")
    system = Thinking(hidden, outputs, agility)

    def wire() -> None:
        for key, names in {"inputs": inputs, "outputs": outputs}.items():
            if not names or len(set(names)) < len(names):
                raise ecosim.SettingError(f"brains.{key}", "should list at least one, and none twice")
        for name in inputs:
            chosen = app.offers.choose("brain input", name, "brains.inputs")
            system.inputs.append(chosen if isinstance(chosen, Input) else offered(app, name, chosen))
            system.input_names += system.inputs[-1].names(name)
        for name in outputs:
            if effect := app.offers.choose("brain output", name, "brains.outputs"):
                system.effects[name] = partial(_give_output, app, name, effect)
        system.mating_reach = app.settings.get("reproduction", {}).get("reach", 0.0)
        for name in species or ():
            app.check_prefab(name, "brains.species")
        for target in [(Genome, Body, Sense, Motion)] if species is None else species:
            app.add_component(Brain, to=target)
        for component in (Meal, Mating):
            app.add_component(component, to=Brain)
        app.add_gene(
            "weights", to=Brain, min=-WEIGHT_LIMIT, max=WEIGHT_LIMIT, start=(-1, 1), step=step, length=length()
        )

    def length() -> int:
        return weights_needed(sum(each.width for each in system.inputs), hidden, len(outputs))

    def check() -> None:
        world = app.world
        if not world.columns(Brain):
            problem = "no prefab can have a brain here: that takes a genome, a body, a sense and motion"
            raise ecosim.SettingError("brains", problem + ", which no organism has")
        world.max_entities = min(world.max_entities, MOST_WEIGHTS // length())
        needs: dict[str, tuple[type, ...]] = {"a brain": (Genome, Body, Sense, Motion, Meal, Mating)}
        needs |= {f"the input '{name}'": (each.needs,) for name, each in zip(inputs, system.inputs, strict=True)}
        for prefab in (brain.prefab for brain in world.columns(Brain)):
            for what, components in needs.items():
                for component in components:
                    if not any(each.prefab == prefab for each in world.columns(component)):
                        problem = f"{what} needs the component '{component.__name__.lower()}', which '{prefab}' lacks"
                        advice = ": add [diet] to the world" if component is ecosim.Danger else ""
                        raise ecosim.SettingError("brains", problem + advice)
            if (gene := world.genes(prefab).get("weights")) is None or gene.length != length():
                raise ecosim.SettingError(f"prefabs.{prefab}.genome.weights", f"its brain needs a length of {length()}")

    if app.mentions("evolve") and not any(app.mentions(plugin) for plugin in ("sensing", "movement")):
        raise ecosim.SettingError("brains", "no prefab can have a brain in a world that runs in generations")
    app.require("sensing", "movement")
    built_in: dict[str, Mapping[str, object]] = {"brain input": INPUTS, "brain output": dict.fromkeys(OUTPUTS)}
    for kind, own in built_in.items():
        for name, thing in own.items():
            app.offer(kind, name, thing)
    if "turn" not in outputs:
        app.warn_if_set("agility", because="no output is 'turn'")
    app.add_inspector(system.describe, Brain)
    app.after_loading(wire)
    app.after_prefabs(check)
    app.add_system(system, phase="decide", reseed=app.has_mods)
