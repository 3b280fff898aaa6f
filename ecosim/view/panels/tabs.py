"""The tabs that a run or a replay has. Those are left out that would have nothing to show."""

from ecosim.protocols.scene import SceneSource
from ecosim.view.panels.charts import ChartsPanel
from ecosim.view.panels.groups import GroupsPanel
from ecosim.view.panels.inspector import InspectorPanel
from ecosim.view.panels.panel import Panel
from ecosim.view.panels.traits import TraitsPanel, traits_of

_MOST_GROUPINGS = 2


def panels_for(source: SceneSource) -> list[Panel]:
    """In their order. The legend stands over the first."""
    stage = source.stage
    panels: list[Panel] = [ChartsPanel()]
    if traits_of(stage):
        panels.append(TraitsPanel())
    panels += [GroupsPanel(name) for name in dict.fromkeys(each.colouring for each in stage.censuses)][:_MOST_GROUPINGS]
    if stage.looks:
        panels.append(InspectorPanel())
    return panels
