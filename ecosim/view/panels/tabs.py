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
    scene_info = source.scene_info
    panels: list[Panel] = [ChartsPanel()]
    if traits_of(scene_info):
        panels.append(TraitsPanel())
    panels += [GroupsPanel(name) for name in dict.fromkeys(each.colouring for each in scene_info.censuses)][
        :_MOST_GROUPINGS
    ]
    if scene_info.looks:
        panels.append(InspectorPanel())
    return panels
