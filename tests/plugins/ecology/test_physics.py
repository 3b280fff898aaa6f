import numpy as np

import ecosim


def test_a_crowd_too_large_for_one_space_still_spreads():
    side = 100
    lattice = np.stack(np.divmod(np.arange(side * side), side), axis=1) * 0.19 + 15.0
    still = {"spawn.organism": 0, "behaviour": False, "movement": False, "prefabs.organism.body.radius": 0.1}
    simulation = ecosim.load("forage", seed=1, overrides=still)
    with simulation.esper():
        simulation.world.spawn("organism", len(lattice), at=lattice)
    [body] = simulation.run(5).columns(ecosim.Body)
    assert (np.ptp(body.position, axis=0) > np.ptp(lattice, axis=0) + 0.1).all()
