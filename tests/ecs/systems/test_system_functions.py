"""What a system function can do with its own entity. Each gives the same run compiled and as plain Python."""

import weakref
from typing import NamedTuple

import numpy as np
import pytest

import ecosim
from ecosim import Body, Context, Energy, Food, Genome, Layer, Sense, Vector
from tests.ecs.systems.meadow import Mood, Notes, foxes, load, rabbits, run_both_ways, run_compiled


def test_fields_of_every_kind_with_methods_and_properties():
    @ecosim.system
    def scribble(notes: Notes) -> None:
        notes.add(1.5)
        notes.add(amount=0.25, times=2)
        notes.count += notes.id
        notes.flag = not notes.flag
        notes.percent -= 10
        notes.place[0] += 1
        notes.place[-1] -= 1
        notes.place.y *= 2
        match notes.mood:
            case Mood.CALM:
                notes.mood = Mood.ANGRY
            case Mood.ANGRY:
                notes.count += 100 * notes.mood.value

    notes = rabbits(run_both_ways(scribble, ticks=3))
    assert set(notes.number) == {6} and notes.flag.all() and set(notes.mood) == {Mood.ANGRY}
    assert np.array_equal(notes.count, 3 * notes.ids + 200)
    assert notes.share == pytest.approx(0.2) and (notes.place == (3, -14)).all()


def test_vector_arithmetic():
    @ecosim.system
    def steer(body: Body, notes: Notes) -> None:
        way = Vector(10, 10) - body.position
        body.velocity = 2 * way.direction
        body.position += body.velocity * 0.5 * (notes.count == 0)
        x, y = -(way + (1, 2)) / 2  # noqa: RUF005
        notes.place = y, x
        notes.number = way.length + way.dot((1, 0)) + body.position.distance_to((0, 0)) + body.speed

    before = rabbits(load(), Body).position
    body, notes = rabbits(run_both_ways(steer), Body, Notes)
    way = 10 - before
    distance = np.hypot(*way.T)
    assert body.position == pytest.approx(before + way / distance[:, None])
    assert notes.place == pytest.approx(-(way + np.array([1, 2]))[:, ::-1] / 2)
    assert notes.number == pytest.approx(distance + way[:, 0] + np.hypot(*body.position.T) + 2)


def test_genes_by_attribute_and_by_name():
    @ecosim.system
    def express(genome: Genome, notes: Notes) -> None:
        notes.number = genome.speed + genome["speed"]
        if "spots" in genome:
            notes.place = genome.spots[0] + genome["spots"][-1], sum(genome.spots**1)
            genome.spots[1] = 0.25
            genome.speed = 1.5
        else:
            genome["cunning"] /= 2

    before, after = load(), run_both_ways(express)
    old, (new, notes) = rabbits(before, Genome), rabbits(after, Genome, Notes)
    assert np.array_equal(notes.number, 2 * old.speed) and set(new.speed) == {1.5} and set(new.spots[:, 1]) == {0.25}
    assert notes.place == pytest.approx(np.column_stack([old.spots[:, 0] + old.spots[:, 2], old.spots.sum(axis=1)]))
    assert np.array_equal(foxes(after, Genome).cunning, foxes(before, Genome).cunning / 2)


class Rates(NamedTuple):
    gain: float
    turns: int


def test_parameters_come_in_any_order_and_components_may_be_optional():
    @ecosim.system
    def mix(
        rates: Rates,
        sense: Sense | None,
        ctx: "Context",
        notes: Notes,
        spare: float = 4,
        *,
        energy: Energy | None,
        shift: Vector,
        word: str,
        mood: Mood = Mood.ANGRY,
    ) -> None:
        notes.number = rates.gain * rates.turns + spare + ctx.tick + len(word)
        notes.place, notes.mood = shift * 2, mood
        if sense:
            notes.count = round(sense.range)
        if energy is not None:
            energy.level = 1

    simulation = run_both_ways(mix.bind(shift=[1, 2], word="four").bind(rates=Rates(0.5, 2)))
    assert set(rabbits(simulation).number) == {10} and (foxes(simulation).place == (2, 4)).all()
    assert set(rabbits(simulation).count) == {0} and set(foxes(simulation).count) == {3}
    assert set(rabbits(simulation, Energy).level) == {1} and set(foxes(simulation).mood) == {Mood.ANGRY}


def doubled(number):
    return 2 * number


def apply(function, notes):
    notes.number = function(notes.number)


def test_helpers_lambdas_and_closures():
    def times(factor):
        return lambda number: number * factor

    tripled, offset = times(3), 1

    @ecosim.system
    def calculate(notes: Notes) -> None:
        def add(amount):
            notes.number += amount

        add(offset)
        apply(doubled, notes)
        if (result := tripled(notes.number)) > 0:
            notes.number = result + (lambda: offset)() + max([each * 10 for each in range(3)])

    assert set(rabbits(run_both_ways(calculate)).number) == {27}


@ecosim.system
def count_up(notes: Notes, step: int) -> None:
    notes.count += step


def test_only_narrows_whom_it_runs_for_and_start_runs_once():
    simulation = run_both_ways(
        (count_up.bind(step=1).only("fox"), "start"),
        count_up.bind(step=10).only(without=Sense),
        count_up.bind(step=100).only(["fox", "rabbit"], without=Energy),
        ticks=2,
    )
    assert set(rabbits(simulation).count) == {20} and set(foxes(simulation).count) == {201}


def test_a_random_order_gives_each_one_turn_and_another_order_in_each_tick():
    @ecosim.system(random_order=True)
    def queue(notes: Notes, ctx: Context, order: np.ndarray) -> None:
        order[ctx.tick, 0] += 1
        order[ctx.tick, order[ctx.tick, 0]] = notes.id

    orders = np.zeros((2, 3, 17), int)
    run_compiled(load(queue.bind(order=orders[0])), 2)
    load(queue.bind(order=orders[1]), compile=False).run(2)
    first, second = orders[0, 1:, 1:].tolist()
    assert np.array_equal(*orders) and first != second and sorted(first) == sorted(second) == sorted({*first})


def test_random_numbers_have_their_distributions():
    @ecosim.system
    def draw(notes: Notes, ctx: Context) -> None:
        notes.share, notes.count, notes.number = ctx.random(), ctx.integer(3), ctx.normal(5, 2)
        notes.place = ctx.uniform(-1, 0), ctx.uniform(-1, 0)

    notes = rabbits(run_both_ways(draw, **{"spawn.rabbit": 2_000}))
    assert notes.share.mean() == pytest.approx(0.5, abs=0.03) and set(notes.count) == {0, 1, 2}
    assert (notes.number.mean(), notes.number.std()) == pytest.approx((5, 2), abs=0.2)
    assert abs(np.corrcoef(notes.place.T)[0, 1]) < 0.1 and notes.place.mean() == pytest.approx(-0.5, abs=0.03)


def test_layers_and_the_ledger():
    @ecosim.system
    def graze(body: Body, energy: Energy, ctx: Context, grass: Layer, visits: Layer, fire: Layer) -> None:
        energy.level = 99.5
        energy.gain(grass[body.position], ctx)
        ctx.post("fleas", -2)
        visits[body.position] += 1
        fire[3, 4] = True

    @ecosim.system
    def wilt(grass: Layer) -> None:
        grass.cells *= 0.5
        grass.cells = grass.cells + 1

    simulation = run_both_ways(graze.bind(fire="burnt"), wilt, ticks=2)
    layers, (x, y) = simulation.world.layers, rabbits(simulation, Body).position.astype(int).T
    assert layers["visits"].sum() == 24 and (layers["visits"][x, y] >= 2).all()
    assert np.argwhere(layers["burnt"]).tolist() == [[3, 4]] and (layers["grass"] == 1.75).all()
    assert dict(simulation.world.ledger["rabbit"]) == {"eaten": 30, "lost_at_cap": -18, "fleas": -48}


def test_threads_do_not_change_the_run():
    @ecosim.system(parallel=True)
    def wander(body: Body, genome: Genome, ctx: Context) -> None:
        body.position += Vector(ctx.uniform(-1, 1), ctx.random()) * genome.speed

    worlds = [run_compiled(load(wander, threads=threads, **{"spawn.rabbit": 40_000}), 2) for threads in (1, 3)]
    assert worlds[0].state_hash() == worlds[1].state_hash() != load(**{"spawn.rabbit": 40_000}).run(2).state_hash()


def test_a_class_can_run_a_function_once_and_sleep_until_it_is_needed():
    class Seldom(ecosim.System):
        def start(self):
            self.ticks = []
            self.world.run_system(count_up.bind(step=7))

        def process(self, dt):
            self.ticks.append(self.world.tick)
            self.next_run.tick = self.world.tick + 4

    simulation = run_compiled(load(seldom := Seldom()), 10)
    assert seldom.ticks == [1, 5, 9] and set(rabbits(simulation).count) == {7}


class Tallies(ecosim.Struct):
    total: float = ecosim.shared(0.0)
    values: np.ndarray = ecosim.shared(np.zeros(0))
    count: int = ecosim.shared(0)

    def add(self, value):
        if self.count == len(self.values):
            self.grow()
        self.values[self.count] = value
        self.count, self.total = self.count + 1, self.total + value

    @ecosim.in_python
    def grow(self):
        self.values = np.append(self.values, np.zeros(2))


@pytest.mark.parametrize("compile", [True, False])
def test_a_struct_is_shared_with_python(compile):
    @ecosim.system
    def note(food: Food, tallies: Tallies) -> None:
        tallies.add(food.energy)

    run_compiled(load(note.bind(tallies=(tallies := Tallies())), compile=compile))
    assert (tallies.total, tallies.values.tolist()) == (600, [120] * 5 + [0])


def test_an_array_that_a_struct_replaces_lasts_while_the_system_has_it():
    class Room(ecosim.Struct):
        values: np.ndarray = ecosim.shared(np.zeros(0))

        def __init__(self):
            self.values = np.full(4, 7.0)
            self.first = weakref.ref(self.values)

        @ecosim.in_python
        def grow(self):
            self.values = np.zeros(8)

        @ecosim.in_python
        def has_first(self):
            return int(self.first() is not None)

    @ecosim.system
    def hold(room: Room, seen: np.ndarray) -> None:
        held = room.values
        room.grow()
        seen[0] = held[0] if room.has_first() else -1

    run_compiled(load(hold.bind(room=(room := Room()), seen=(seen := np.zeros(1)))))
    assert seen[0] == 7 and not room.has_first()


def test_a_variable_that_is_assigned_only_on_some_paths():
    @ecosim.system
    def choose(body: Body, notes: Notes) -> None:
        if body.id % 2:
            bonus = body.position
        for step in range(body.id % 2 * 3):
            last = step
        if body.id % 2:
            notes.number = bonus.x + last
        notes.count = len([step for step in range(4)])  # noqa: C416

    assert np.count_nonzero(rabbits(run_both_ways(choose)).number) == 6
