"""Being large costs a little extra energy.

ecosim forage --mod starter_mod.py --set starter_mod.cost=2
"""

import ecosim


class SizeCost(ecosim.System):
    def __init__(self, cost: float) -> None:
        self.cost = cost

    def process(self, dt: float) -> None:
        # Each field is a NumPy array, with a row for each organism.
        for body, energy in self.columns(ecosim.Body, ecosim.Energy):
            energy.level -= self.cost * body.radius * dt


# The keyword arguments are this mod's settings. The phases of a tick are, in order:
# sense, decide, move, collide, interact, live, reproduce, record.
def plugin(app: ecosim.App, cost: float = 1.0) -> None:
    app.add_system(SizeCost(cost), phase="live")
