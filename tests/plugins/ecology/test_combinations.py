"""Diets, regions and brains together, and their bad input."""

import pytest

import ecosim
from tests.support.manual import example

EAST = "regions.areas.east"


@pytest.mark.parametrize("with_brains", [["prey"], ["prey", "hunter"]])
def test_all_three_combine_balance_and_resume_exactly(write, with_brains):
    world = write("all.toml", example("divided.toml"))
    sim = ecosim.load(world, seed=1, overrides={"brains.species": with_brains})
    with ecosim.record(sim, "run.ecosim"):
        sim.run(200)
    resumed, summary = ecosim.resume("run.ecosim", 130).run(170), sim.run(100).summary()
    assert resumed.summary() | {"seconds": 0} == summary | {"seconds": 0}
    assert summary["deaths"]["prey"]["hunted"] and summary["births"]["prey"]
    assert all(abs(accounts["unposted"]) < 1e-6 for accounts in summary["ledger"].values())


@pytest.mark.parametrize("world", ["predators", "brains"])
def test_threads_do_not_change_the_result(world, monkeypatch):
    for least in ("ROWS_PER_THREAD", "SEARCHES_PER_THREAD"):
        monkeypatch.setattr(f"ecosim.ecs.systems.runner.{least}", 1)
    one, three = (ecosim.load(world, seed=1, threads=threads).run(40) for threads in (1, 3))
    assert one.state_hash() == three.state_hash() and three.world.thread_pool._pool._threads


@pytest.mark.parametrize(
    ("world", "change", "message"),
    [
        ("predators", 'diet.species.hunter.eats=["pray"]', "hunter.eats: unknown species or prefab 'pray'; did you"),
        ("predators", 'diet.species.wolf.eats=["prey"]', "diet.species.wolf: unknown species"),
        ("predators", 'diet.species.food.eats=["prey"]', "diet.species.food: the prefab needs a genome"),
        ("predators", 'diet.species.hunter.eats=["hunter"]', "size_advantage: found 0.2"),
        ("predators", "diet.species.hunter.efficiency=2", "efficiency: found 2"),
        ("predators", 'diet.species.hunter.eat=["prey"]', "did you mean 'eats'"),
        ("split", 'diet.species.organism.eats=["border"]', "'border' is neither food nor an organism"),
        ("split", f"{EAST}.rect=[50,0,51,50]", "east.rect: found [50, 0, 51, 50], which reaches outside the arena"),
        ("split", f"{EAST}.rect=[-1,0,5,5]", "east.rect[0]: found -1"),
        ("split", f"{EAST}.rect=[49,0,50,5]", "overlaps the region"),
        ("split", f"{EAST}.food.count=2501", "east.food.count: found 2,501"),
        ("split", f"{EAST}.food.count=2500", "the walls leave only"),
        ("split", f"{EAST}.food.rate=-1", "east.food.rate: found -1"),
        ("split", f"{EAST}.spawn.wolf=1", "east.spawn.wolf: unknown species"),
        ("split", f"{EAST}.spawn.organism=9000000", "max_entities"),
        ("split", "food.count=5", "food.count: found 5, but the walls and regions leave only 0"),
        ("split", "metabolism=false", "needs the plugin 'metabolism'"),
        ("brains", 'brains.inputs=["fod"]', "brains.inputs: unknown brain input 'fod'; did you mean 'food'"),
        ("brains", 'brains.outputs=["fly"]', "brains.outputs: unknown brain output 'fly'"),
        ("brains", 'brains.inputs=["food","food"]', "none twice"),
        ("brains", "brains.outputs=[]", "at least one"),
        ("brains", 'brains.inputs=["danger"]', "add [diet]"),
        ("brains", 'brains.species=["wolf"]', "brains.species: unknown species"),
        ("brains", 'brains.species=["food"]', "which 'food' lacks"),
        ("brains", "prefabs.organism.genome.weights.length=3", "needs a length of 60"),
        ("brains", "prefabs.organism.genome.weights=false", "needs a length of 60"),
        ("brains", "prefabs.organism.genome.size.length=2", "'size' is an array"),
        ("brains", "prefabs.organism.genome.more={min=0,max=1,length=10000}", "the limit is 10,000"),
    ],
)
def test_bad_input(cli, world, change, message):
    result = cli("check", world, "--set", change)
    assert result.code == 2 and message in result.err and "Traceback" not in result.err
