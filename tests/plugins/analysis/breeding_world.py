"""A small world in which random pairs have children, for the tests of ancestry and of the VCF."""

import ecosim
from ecosim import Body, Context, Life, Query

WORLD = """
size = [10, 10]
dt = 1
[spawn]
moth = 40
[prefabs.moth]
body = {}
life = {}
[prefabs.moth.genome]
colour = { alleles = ["light", "dark", "NA", "grey", "Rot"] }
z = { loci = 70, min = 0, max = 1, rate = 0 }
y = { loci = 5, min = 0, max = 1, rate = 0 }
free = { alleles = ["a", "b"] }
[prefabs.moth.inheritance]
ploidy = 2
chromosomes.first = { genes = ["colour", "z"], recombination = 0.02 }
chromosomes.second = { genes = ["y"], sites = 1_000_000, recombination = 1e-6 }
"""
SECOND_SPECIES = {
    "spawn.mite": 30,
    "prefabs.mite": {"body": {}, "life": {}, "genome": {"size": {"min": 0, "max": 1}}},
}


@ecosim.system
def breed(life: Life, body: Body, peers: Query[Life], ctx: Context, clones: float, selfed: float) -> None:
    if ctx.random() < 0.5 * (2 - len(peers) / 40):
        chosen, partner = ctx.integer(len(peers)), 0
        for peer in peers:
            partner, chosen = peer.id if chosen == 0 else partner, chosen - 1
        if (draw := ctx.random()) < clones + selfed:
            partner = 0 if draw < clones else life.id
        ctx.spawn_child(life.id, partner, (ctx.uniform(0, 10), body.position.y))


@ecosim.system
def die(life: Life, ctx: Context) -> None:
    if ctx.random() < 0.3:
        ctx.despawn(life.id, "chance")


def plugin(app: ecosim.App, clones: float = 0.0, selfed: float = 0.0, rounds: int = 1) -> None:
    for _ in range(rounds):
        app.add_system(breed.bind(peers=ecosim.only(own_prefab=True), clones=clones, selfed=selfed))
    app.add_system(die)
