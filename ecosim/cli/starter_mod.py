"""Being large costs a little extra energy.

ecosim forage --mod starter_mod.py --set starter_mod.cost=2
"""

import ecosim
from ecosim import Body, Context, Energy


# In each tick, this is called for every entity that has a Body and an Energy. A tick lasts ctx.dt seconds.
@ecosim.system
def pay_for_size(body: Body, energy: Energy, ctx: Context, cost: float) -> None:
    energy.level -= cost * body.radius * ctx.dt


# The keyword arguments are this mod's settings, and `bind` passes them on to a system. The phases of a tick are,
# in order: sense, decide, move, collide, interact, live, reproduce, record.
def plugin(app: ecosim.App, cost: float = 1.0) -> None:
    app.add_system(pay_for_size.bind(cost=cost), phase="live")
