import gc
import weakref

import ecosim
from ecosim.view.desktop.main_loop import _short_garbage_collections


def test_a_world_that_is_dropped_while_the_window_is_open_is_freed():
    ecosim.load("forage", seed=1).run(1)
    with _short_garbage_collections() as end_of_frame:
        end_of_frame()
        simulation = ecosim.load("forage", seed=1).run(1)
        world = weakref.ref(simulation.world)
        end_of_frame()
        del simulation
        gc.collect()
        assert world() is None
