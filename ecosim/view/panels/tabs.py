"""The tabs that a run or a replay has. Those are left out that would have nothing to show."""

from ecosim.protocols.scene import Source
from ecosim.view.panels.charts import Charts
from ecosim.view.panels.groups import Groups
from ecosim.view.panels.inspector import Inspector
from ecosim.view.panels.panel import Panel
from ecosim.view.panels.traits import Traits, traits_of

_MOST_GROUPINGS = 2


def panels_for(source: Source) -> list[Panel]:
    """In their order. The legend stands over the first."""
    stage = source.stage
    panels: list[Panel] = [Charts()]
    if traits_of(stage):
        panels.append(Traits())
    panels += [Groups(name) for name in dict.fromkeys(each.colouring for each in stage.censuses)][:_MOST_GROUPINGS]
    if stage.looks:
        panels.append(Inspector())
    return panels
