"""Each recipe is short, and shows what its section "What you should see" says.

The test of docs/recipes/some-name.md is `test_some_name`. It runs the recipe's own command, with each of a few seeds.
"""

import argparse
import math
import os
import warnings

import numpy as np
import pandas
import pytest

import ecosim
from ecosim.files.toml_text import parse_assignment
from ecosim.run.scene_source import SimulationScene
from tests.support.manual import PAGES, blocks, text
from tools.checks.moths import dark_frequency

RECIPES = [page for page in PAGES if page.startswith("recipes/") and page != "recipes/index"]
MAX_LINES = 29
SEEDS = range(1, 1 + int(os.environ.get("ECOSIM_RECIPE_SEEDS", "1")))


def name_of_test(page):
    return "test_" + page.removeprefix("recipes/").replace("-", "_")


@pytest.fixture
def page(request):
    (page,) = (page for page in RECIPES if name_of_test(page) == request.function.__name__)
    return page


@pytest.fixture
def command(page, write):
    """The arguments of the recipe's command. Its files have been saved."""
    for block in blocks(page):
        if block.file:
            write(block.file, block.code)
    (words,) = (words for block in blocks(page) if block.language == "sh" for words in block.commands())
    return words[1:]


@pytest.fixture(params=SEEDS)
def seed(request):
    return request.param


@pytest.fixture
def load(command, seed):
    """Loads what the command would run, with any further settings. Any warning, as of plain Python, is an error."""
    parser = argparse.ArgumentParser()
    parser.add_argument("world")
    for option in ("--mod", "--set"):
        parser.add_argument(option, action="append", default=[])
    given, _ = parser.parse_known_args(command)

    def load(*settings):
        overrides = dict(map(parse_assignment, [*given.set, *settings]))
        return ecosim.load(given.world, seed=seed, mods=given.mod, overrides=overrides)

    with warnings.catch_warnings(action="error"):
        yield load


def last(simulation, metric):
    return simulation.metrics()[metric][-1]


def shapes(draw_commands, colour):
    return sum(len(each.shapes) for each in draw_commands if each.colour == colour)


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_is_short_listed_and_tested(recipe):
    question = text(recipe).partition("\n")[0].removeprefix("# ")
    assert question.endswith("?") and "\n## What you should see\n" in text(recipe)
    lengths = [block.code.count("\n") for block in blocks(recipe) if block.language in ("python", "toml")]
    assert 0 < max(lengths) <= MAX_LINES
    assert f"[{question}]({PAGES[recipe].name})" in text("recipes/index")
    assert name_of_test(recipe) in globals()


def test_sex_ratio(load):
    for start in (0.2, 0.8):
        males = load(f"prefabs.organism.genome.sons.start={start}").run(20_000).metrics()["organism.sex_ratio"]
        assert abs(males[0] - start) < 0.1 and 0.4 < males[len(males) // 2 :].mean() < 0.6


def test_invasion(load):
    living = load().run(3000).population("organism")
    from_core_to_front = living["genome.dispersal"][np.argsort(living["body.position.x"])]
    assert living["body.position.x"].max() > 80
    assert from_core_to_front[-100:].mean() > max(3, from_core_to_front[:100].mean())


def test_saved_organism(page, load):
    exec(next(blocks(page)).code)
    living = load().run().population()
    energy, is_copy = living["energy.level"], living["id"] <= 5
    assert is_copy.sum() == 5 and energy[is_copy].mean() > 2 * energy[~is_copy].mean()


def test_own_mate_choice(load):
    def gaps(simulation):
        for _ in range(30):
            mating, genome = simulation.run(30).world.columns_of("organism", ecosim.Mating, ecosim.Genome)
            partners = mating.rows_of(mating.partner)
            for gene in (genome.song, genome.scent):
                yield from np.abs(gene - gene[partners])[partners >= 0]

    assert max(gaps(load())) < 0.3 < np.quantile(list(gaps(load("picky.tolerance=2"))), 0.8)


def test_at_birth(load):
    founders = load().run(0).population("organism")
    assert (founders["sex.kind"] == (founders["body.position.x"] <= 25)).all()
    assert 0.35 < last(load().run(2000), "organism.sex_ratio") < 0.65
    assert last(load("turtles.warming=0.2").run(2000), "organism.sex_ratio") < 1 / 3


def test_two_species(load):
    metrics = load().run(6000).metrics()
    hares, tortoises = metrics["hare.population"], metrics["tortoise.population"]
    assert hares.max() > 2 * hares[0] and tortoises.max() > 2 * tortoises[0]
    assert hares[-1] > 10 * tortoises[-1]


def test_some_organisms(load):
    trapped, left_alone = load().run(1500), load("culling.risk=0").run(1500)
    assert last(trapped, "prey.size.mean") > 2.4 and last(left_alone, "prey.size.mean") < 2
    assert [prefab for prefab, causes in trapped.summary()["deaths"].items() if causes.get("trapped")] == ["prey"]


def test_hardy_weinberg(load, seed):
    def shares(metrics, kind):
        return np.array([metrics[f"genotype.organism.colour.{each}.{kind}"] for each in ("A.A", "A.a", "a.a")]).T

    hybrids, strains = load().run().metrics(), ecosim.load("hardy_weinberg", seed=seed).run(10).metrics()
    observed = shares(hybrids, "observed")
    assert observed[9].tolist() == [0, 1, 0] and observed[10] == pytest.approx([0.25, 0.5, 0.25], abs=0.06)
    assert np.abs(observed - shares(hybrids, "expected"))[10:].max() < 0.07
    assert shares(strains, "observed")[9:] == pytest.approx(np.array([[0.7, 0, 0.3], [0.49, 0.42, 0.09]]), abs=0.06)


def test_bottleneck(load, seed):
    brief, long = load().run(), ecosim.load("bottleneck", seed=seed).run()
    after_brief, after_long = (each.metrics()["heterozygosity.organism.markers.expected"] for each in (brief, long))
    assert after_brief[30] > 0.47 and after_brief[31] / after_brief[30] == pytest.approx(0.9, abs=0.04)
    assert after_brief[-1] == pytest.approx(0.4, abs=0.03)
    assert after_long[40] == pytest.approx(0.17, abs=0.09) and after_long[40:].max() < after_long[40] + 0.01
    assert last(long, "organism.population") == 500
    assert np.count_nonzero([*long.summary()["allele"]["organism"]["colour"].values()]) <= 3


def test_recessive_lethal(load):
    lethal = load().run(30).metrics()["allele.organism.health.lethal"]
    assert lethal[[0, 2, 8, 30]] == pytest.approx([0.5, 0.25, 0.1, 0.03], abs=0.025)


def test_heterozygote_advantage(load):
    for more in ([], ["prefabs.organism.genome.blood.start.sickle=0.9"]):
        sickle = load(*more).run().metrics()["allele.organism.blood.sickle"]
        assert abs(sickle[0] - 0.25) > 0.2 and np.abs(sickle[50:] - 0.25).max() < 0.05


def test_linkage(load):
    unlinked = "prefabs.organism.inheritance.chromosomes.first.recombination=0.5"
    tight, free = (load(*more).run(15).metrics()["linkage.organism.colour.wings.D"] for more in ([], [unlinked]))
    assert tight[:2] == pytest.approx(0.25, abs=0.001) and tight[15] == pytest.approx(0.125, abs=0.025)
    assert abs(free[15]) < 0.015


def test_costly_trait(load):
    attacked, safe = (load(*more).run(5000).metrics()["organism.armour.mean"] for more in ([], ["armour.danger=0"]))
    assert attacked[0] == pytest.approx(0.5, abs=0.03) and attacked[-1] > 0.55 and safe[-1] < 0.45


def test_own_map(load, page):
    exec(next(block.code for block in blocks(page) if block.language == "python"), {})
    simulation, seen = load(), set()
    fertility = simulation.world.layers["fertility"]
    for _ in range(30):
        (food,) = simulation.run(20).columns(ecosim.Food)
        seen |= {(entity, int(x), int(y)) for entity, (x, y) in zip(food.ids, food.position, strict=True)}
    assert all(fertility[x, y] > 0 for _, x, y in seen)
    assert 0.7 < np.mean([x + y < 58 for _, x, y in seen]) < 0.97
    ecosim.change(simulation, {"landscape.fertility.paint": [{"value": 1, "radius": 6, "path": [[8, 42]]}]})
    assert any(
        ((simulation.run(20).columns(ecosim.Food)[0].position - (8, 42)) ** 2).sum(1).min() < 50 for _ in range(30)
    )


def test_patchy_food(load):
    simulation = load().run()
    population, (food,) = simulation.metrics()["organism.population"], simulation.columns(ecosim.Food)
    assert population.max() > 200 and 20 <= population[-1] <= 130 and simulation.metrics()["food.items"].min() < 10
    assert simulation.world.layers["soil"][tuple(food.position.astype(int).T)].all()
    from_seed = "food.regrowth=false", "food.spread=0.1"
    overgrazed = load(*from_seed).run()
    assert last(overgrazed, "food.items") == last(overgrazed, "organism.population") == 0
    assert last(load(*from_seed, "food.rate=1").run(), "organism.population") > 10


def test_moths(load):
    simulation = load()
    start, soot, clean_air, end = (dark_frequency(simulation.run(ticks).world) for ticks in (0, 400, 3600, 4000))
    assert soot < start == pytest.approx(0.15, abs=0.03) and 0.6 < clean_air < 1 and end < clean_air - 0.2
    with pytest.warns(ecosim.EcosimWarning, match="there is no 'bird'"):
        without_birds = load("spawn.bird=0")
    assert dark_frequency(without_birds.run(4000).world) < 0.3


def test_infection(load):
    fast, slow = (load(*more).run(600).metrics() for more in ([], ["infection.contagion=0.02"]))
    fast, slow = (metrics["sick"] / metrics["organism.population"] for metrics in (fast, slow))
    assert 0 < fast[0] < 0.25 and fast[-1] > 2 / 3 and slow[-1] < 0.1


def test_steering(load):
    def distance_after(ticks):
        (body,) = simulation.run(ticks).columns(ecosim.Body)
        return np.linalg.norm(body.position - (25, 25), axis=1).mean()

    simulation = load()
    dusk, dawn, noon = map(distance_after, (399, 200, 200))
    assert dawn < dusk / 2 and noon > 1.5 * dawn


def test_budding(load):
    simulation = load().run(4000)
    assert last(simulation, "organism.population") > 100 and not simulation.population()["mating.partner"].any()
    assert last(simulation, "organism.size.mean") < 2.2 and last(simulation, "organism.speed.mean") > 2


def test_brain_input(load):
    simulation = load().run(5)
    before = simulation.population()["body.radius"]
    after = simulation.run(1).population()["body.radius"]
    assert 0.1 <= after.min() < after.max() <= 0.3 and (before != after).mean() > 0.5
    inspection = SimulationScene(simulation).inspect(int(simulation.population()["id"][0]))
    (network,) = (section.network for section in inspection.sections if section.network)
    assert "age" in network.names[: network.inputs] and "swell" in network.names[-network.outputs :]


def test_common_ancestors(page, command, cli, seed):
    assert cli(*command, "--seed", seed).code == 0
    (script,) = (block.code for block in blocks(page) if block.language == "python")
    exec(script.replace("rate=1e-7", f"rate=1e-7, random_seed={seed}"), found := {})
    assert 150 < found["generations"] < 800
    assert found["mutated"].diversity() == pytest.approx(2e-7 * found["generations"], rel=0.2)


def test_new_entity(load):
    simulation = load().run(2000)
    sprung, waiting = simulation.summary()["deaths"]["organism"]["trapped"], len(simulation.population("trap")["id"])
    assert sprung + waiting == pytest.approx(2000 / 33, rel=0.4) and sprung >= 24 and waiting < sprung
    assert len(SimulationScene(simulation).frame().entities["trap"]["position"]) == waiting
    assert len(load("spawn.trap=20").population("trap")["id"]) == 20


def test_after_death(load):
    simulation = load().run(1000)
    starved, eaten = simulation.world.deaths("organism")["starved"], simulation.world.deaths("carcass")["eaten"]
    assert eaten + len(simulation.population("carcass")["id"]) == starved > 100 and eaten > 0.9 * starved


def test_scent_layer(load):
    fading, lasting = load().run(500), load("scent.fading=0").run(500)
    assert fading.world.layers["scent"].sum() / last(fading, "organism.population") == pytest.approx(5, rel=0.2)
    assert (lasting.world.layers["scent"] >= 1).mean() > 0.5 > (fading.world.layers["scent"] >= 1).mean()
    assert shapes(SimulationScene(fading).frame().draw_commands, "#ffc86180")


def test_scheduled_change(load):
    simulation = load()
    before, during, after = (last(simulation.run(ticks), "organism.population") for ticks in (2000, 1000, 1000))
    assert during <= before * 2 / 3 and after > 2 * during
    assert [each["tick"] for each in simulation.summary()["interventions"]] == [2000, 3000]


def test_drought(load, seed):
    metrics = load().run().metrics()
    beak, population = metrics["finch.beak.mean"], metrics["finch.population"]
    before, after = beak[150], beak[300]
    assert 8.8 < before < 9.6 and 1 < after - before < 2.2 and beak[-1] < after - 0.8
    assert population.min() < population[150] / 5 and population[400] > population[150] * 2 / 3
    assert last(load("events.drought=false").run(3000), "finch.beak.mean") == pytest.approx(before, abs=0.4)
    soft = ecosim.load("soft_seeds.toml", seed=seed).run(3000).metrics()["finch.beak.mean"]
    assert soft[300] < soft[150] - 0.3


def test_spreadsheet(page, command, cli):
    assert cli(*command).code == 0
    exec(next(block.code for block in blocks(page) if block.language == "python"), {})
    metrics, organisms = pandas.read_csv("results/metrics.csv"), pandas.read_csv("organisms.csv")
    assert list(metrics["tick"]) == list(range(0, 2001, 10))
    size = metrics["organism.size.mean"]
    assert size.iloc[0] == pytest.approx(3, abs=0.2) and size.iloc[-1] < 2.5
    assert len(organisms) == metrics["organism.population"].iloc[0] + metrics["organism.births"].iloc[-1]
    assert {"first_parent", "second_parent", "genome.size", "born", "died", "cause"} <= set(organisms)


def test_metric_and_chart(load):
    metrics = (simulation := load().run(600)).metrics()
    assert (metrics["hungry"] + metrics["fed"] == metrics["organism.population"]).all()
    assert metrics["hungry"][0] == 0 and metrics["hungry"][-1] > metrics["fed"][-1]
    (chart,) = (chart for chart in SimulationScene(simulation).scene_info.charts if chart.title.lower() == "hunger")
    assert [series.metric for series in chart.series] == ["hungry", "fed"]


def test_each_death(command, seed, cli):
    lifespan = cli(*command, "--seed", seed, "--out", "results").json["mean_lifespan"]
    pedigree = pandas.read_parquet("results/pedigree.parquet")
    assert 25 < lifespan < 60 and lifespan == pytest.approx(0.1 * (pedigree["died"] - pedigree["born"]).mean(), abs=0.2)


def test_drawing(load, seed):
    simulation = load()
    young, grown = (SimulationScene(simulation.run(ticks)).frame().draw_commands for ticks in (90, 20))
    assert shapes(young, "#ffd700") == shapes(young, "#ff5c7a") == 0
    living = simulation.population()
    assert shapes(grown, "#ffd700") == living["mating.ready"].sum() > 0
    assert shapes(grown, "#ff5c7a") == np.count_nonzero(living["mating.partner"]) > 0
    assert simulation.state_hash() == ecosim.load("forage", seed=seed).run(110).state_hash()


def test_tool(load, seed):
    """tests/editing/test_edited_world.py clicks with it."""
    with_spring, plain = load().run(1000), ecosim.load("forage", seed=seed).run(1000)
    assert shapes(SimulationScene(with_spring).frame().draw_commands, "#56b4e9") == 1
    assert last(with_spring, "organism.population") > last(plain, "organism.population")


def test_inspector(load):
    scene = SimulationScene(simulation := load())
    entity = int(simulation.population()["id"][0])
    ((away,),) = (section.readings for section in scene.inspect(entity).sections if section.title == "homing")
    assert away.value == pytest.approx([math.dist(simulation.get(entity, ecosim.Body).position, (25, 25))])
    assert shapes(scene.highlight(entity), "#fff254") == 1


def test_own_fitness(load):
    simulation = load().run()
    best = simulation.summary()["best"]
    assert simulation.metrics()["best"][0] < 10 and best["fitness"] == 28
    assert "".join(" ABCDEFGHIJKLMNOPQRSTUVWXYZ"[gene] for gene in best["genes"]) == "METHINKS IT IS LIKE A WEASEL"


def test_own_robots(load):
    simulation = load().run()
    best = simulation.summary()["best"]
    assert best["reached"] and best["steps"] < 150 and simulation.app.offers.of("task")["robot"].shape.inputs == 3


def run_script(page, seed):
    """The variables that the recipe's script leaves, with this seed in place of its own."""
    exec(next(blocks(page)).code.replace('"seed": 1', f'"seed": {seed}').replace("seed=1", f"seed={seed}"), names := {})
    return names


def test_cma(page, seed):
    scores = run_script(page, seed)["scores"]
    assert scores["reached"].mean() > 0.5 and 110 < scores["steps"].min() < 140


def test_pyribs(page, seed):
    archive = run_script(page, seed)["archive"]
    assert len(archive) > 80 and archive.data("measures")[:, 1].min() < 50


def test_gymnasium(page):
    names = run_script(page, 1)
    assert sum(names["steered"]) > sum(names["aimless"]) and names["steered"].count(1000) >= 3


def test_growing_brains(load):
    dear, free = (load(*more).run().metrics()["organism.brain.neurons"] for more in ([], ["brains.neuron_cost=0"]))
    assert dear[0] == 0 < dear[-1] < free[-1] / 3


def test_own_operator(load):
    metrics = load().run().metrics()
    assert 55 < metrics["best"][0] < 72 and metrics["best"][:50].max() == 100
    assert ((metrics["median"][50:] >= 95) & (metrics["median"][50:] < 100)).all()


def test_own_strategy(load):
    best = load().run(generations=40).metrics()["best"]
    assert (np.diff(best) >= 0).all() and best[0] < best[-1] == 100


def test_cline(load, seed):
    scattered, usual = load().run(), ecosim.load("cline", seed=seed).run()
    assert last(scattered, "slope.organism.z") < 2.5 and 3.8 < last(usual, "slope.organism.z") < 4.2
    assert last(scattered, "organism.population") < last(usual, "organism.population")
