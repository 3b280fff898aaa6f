"""A built-in plugin's setting, or a mod's offer, that has no effect in a world says so."""

import warnings

import pytest

import ecosim
from ecosim.files import shipped
from ecosim.files.toml_text import to_toml

UNUSED = [
    (
        "dots",
        {"evolve.mutation_chance": 0.5},
        "evolve.mutation_chance has no effect, because the strategy is 'archive'",
    ),
    ("dots", {"evolve.crossover": "uniform", "evolve.elites": 3}, "evolve.crossover and evolve.elites have no effect"),
    ("dots", {"evolve.selection": "rulette"}, "evolve.selection has no effect"),
    ("onemax", {"evolve.pool": 9}, "evolve.pool has no effect, because the selection is 'tournament'"),
    ("onemax", {"evolve.polish": 0.9}, "evolve.polish has no effect"),
    ("onemax", {"evolve.mutation_step": 2}, "evolve.mutation_step has no effect, because the mutation is 'redraw'"),
    ("onemax", {"evolve.segment_chance": 1}, "evolve.segment_chance has no effect"),
    ("onemax", {"evolve.stop_on_arrival": True}, "the task has no goal"),
    ("onemax", {"evolve.elites": 300}, "nothing is bred"),
    ("onemax", {"evolve.mutation": "add", "evolve.mutation_step": 0.5}, "'add' does nothing"),
    ("onemax", {"vectors.high": 5}, "vectors.high has no effect"),
    ("dots_classic", {"evolve.population": 50}, "nothing is selected"),
    ("birds", {"evolve.mutation_chance": 0.5}, "evolve.mutation_chance has no effect"),
    ("birds", {"birds.drift.point_step": 1}, "birds.drift has no effect"),
    ("birds_classic", {"birds.curves.changes": 3}, "curves.changes has no effect"),
    ("birds", {"walls.obstacles": [{"circle": [9, 9, 1]}]}, "[walls] stops nothing"),
    ("wolf_sheep", {"walls.obstacles": [{"circle": [9, 9, 1]}]}, "[walls] stops nothing"),
    ("wolf_sheep", {"prefabs.sheep.energy.level": 3}, "prefabs.sheep.energy.level has no effect"),
    ("dots", {"dots.top_speed": 3}, "dots.top_speed has no effect"),
    ("dots_inertia", {"dots.step": 3}, "dots.step has no effect"),
    ("dots", {"dots.length": 9}, "dots.length has no effect"),
    ("dots_classic", {"dots.cell": 9}, "dots.cell has no effect"),
    ("dots", {"course.cell": 9}, "course.cell has no effect"),
    ("dots", {"course.file": {"name": "m", "text": "FOSOF"}}, "several goals"),
    ("maze", {"maze.length": 9}, "maze.length has no effect"),
    ("maze", {"size": [30, 30]}, "Did you mean maze.size?"),
    ("maze_classic", {"maze.loops": 0.5}, "maze.loops has no effect"),
    ("hawk_dove", {"alleles.advantage": 0.5}, "alleles.advantage has no effect"),
    ("hawk_dove", {"evolve.fitness": "sum"}, "[hawk_dove] has no effect"),
    ("breeder", {"evolve.fitness": "sum"}, "[breeder] has no effect"),
    ("forage", {"behaviour.detour": 5}, "behaviour.detour has no effect, because there are no walls"),
    ("forage", {"brains": {}, "behaviour.wander_range": 5}, "every species has a brain"),
    ("forage", {"behaviour": False}, "nothing steers 'organism'"),
    ("forage", {"walls.obstacles": [{"circle": [60, 9, 1]}]}, "walls.obstacles[0] has no effect"),
    (
        "forage",
        {"reproduction.mutation_chance": 0.5}
        | {f"prefabs.organism.genome.{gene}.step": 0 for gene in ("speed", "size", "sense")},
        "no gene has a step",
    ),
    ("brains", {"brains.outputs": ["speed"], "brains.agility": 1}, "brains.agility has no effect"),
    ("brains", {"brains.add_link": 0.5}, "brains.add_link has no effect, because brains.grows is false"),
    ("brains", {"brains.grows": True, "brains.hidden": 2}, "brains.hidden has no effect"),
    ("brains", {"brains.memory": True, "brains.hidden": 0}, "brains.memory has no effect"),
    ("brains", {"brains.rays": [0]}, "brains.rays has no effect"),
    ("robots", {"brains.neuron_cost": 1}, "brains.neuron_cost has no effect"),
    ("predators", {"spawn.hunter": 0}, "there is no 'hunter'"),
    ("predators", {"spawn.prey": 0, "ledger": False}, "has 'prey', but so far there is none"),
    ("predators", {"diet.species.hunter.eats": ["food"]}, "eats no organisms"),
    ("split", {"regions.wall": 0}, "regions.gap has no effect"),
    ("split", {"regions.gap": 50}, "regions.wall and regions.gap have no effect"),
    ("split", {"regions.areas.east.costs.sensing": 2, "metabolism.sense_cost": 0}, "costs.sensing has no effect"),
    ("split", {"regions.areas.east.food": {"count": 0, "rate": 0, "energy": 5}}, "food.energy has no effect"),
    ("split", {"food.rate": 5}, "food.rate has no effect"),
]


def warnings_of(world, overrides=None, mods=()):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ecosim.load(world, seed=1, overrides=overrides, mods=mods).warnings()


@pytest.mark.parametrize(("world", "overrides", "expected"), UNUSED)
def test_a_setting_with_no_effect_is_warned_of(world, overrides, expected):
    (warning,) = warnings_of(world, overrides)
    assert expected in warning


@pytest.mark.parametrize("world", [name for name in shipped.worlds() if not name.startswith("forage_")])
def test_a_shipped_world_has_no_warnings_and_nor_has_its_resolved_copy(world, write):
    assert warnings_of(world) == []
    assert warnings_of(write("copy.toml", to_toml(ecosim.load(world).resolved()))) == []


def test_a_maze_file_drops_the_inherited_settings_of_a_generated_maze(write):
    assert warnings_of("maze", {"maze.file": write("m.txt", "SOF")}) == []


@pytest.mark.parametrize(
    ("world", "kind"),
    [("onemax", "fitness"), ("onemax", "mutations"), ("forage", "mutation"), ("brains", "brain input")],
)
def test_an_offer_that_nothing_chooses_is_warned_of(world, kind):
    def hopeful(app):
        app.offer(kind, "mine", print)

    (warning,) = warnings_of(world, mods=[hopeful])
    assert f"'hopeful' offers the {kind} 'mine', but no setting chooses it" in warning


def test_an_operator_that_the_strategy_never_calls_is_warned_of():
    def mine(app):
        app.offer("mutation", "mine", lambda genomes, spec, random: genomes)

    assert warnings_of("onemax", {"evolve.mutation": ["redraw", "mine"]}, [mine]) == []
    assert any(
        "evolve.mutation has no effect" in each for each in warnings_of("dots", {"evolve.mutation": "mine"}, [mine])
    )


def test_two_mods_that_offer_one_name_are_warned_of():
    def first(app):
        app.offer("fitness", "sum", print)

    def second(app):
        app.offer("fitness", "sum", print)

    (warning,) = warnings_of("onemax", mods=[first, second])
    assert "'first' offers the fitness 'sum', but the mod 'second' offers another" in warning


def test_founders_cannot_be_placed_inside_a_wall():
    changes = {"prefabs.organism.body.position": [25, 25], "walls.obstacles": [{"rect": [20, 20, 9, 9]}]}
    with pytest.raises(ecosim.InputError, match=r"prefabs\.organism\.body\.position: it is inside an obstacle"):
        ecosim.load("forage", overrides=changes)
