"""Which tabs a run or a replay gets, in which order, and how many groups tabs at most.

A tab that would have nothing to show is left out.
"""

from ecosim.protocols.scene import SceneSource
from ecosim.view.panels.charts import ChartsPanel
from ecosim.view.panels.groups import GroupsPanel
from ecosim.view.panels.inspector import InspectorPanel
from ecosim.view.panels.panel import Panel
from ecosim.view.panels.traits import TraitsPanel, traits_of

_MAX_GROUPINGS = 2


def panels_for(source: SceneSource) -> list[Panel]:
    """Return the panels in the order of their tabs. The legend is shown above the first."""
    scene_info = source.scene_info
    panels: list[Panel] = [ChartsPanel()]
    if traits_of(scene_info):
        panels.append(TraitsPanel())
    groupings = list(dict.fromkeys(each.colouring for each in scene_info.censuses))
    panels += [GroupsPanel(name) for name in groupings[:_MAX_GROUPINGS]]
    if scene_info.looks:
        panels.append(InspectorPanel())
    return panels
