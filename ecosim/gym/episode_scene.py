"""What the picture of an episode shows: the world, without the task's own generation, and what the episode draws."""

from dataclasses import replace

from ecosim.app.drawing.canvas import Canvas
from ecosim.genetics import Episode
from ecosim.protocols.scene import Frame
from ecosim.run.scene_source import SimulationScene
from ecosim.run.simulation import Simulation


class EpisodeScene(SimulationScene):
    """This scene leaves out the entities and the drawings of a generation, which waits unused beside the episode."""

    def __init__(self, simulation: Simulation, episode: Episode) -> None:
        super().__init__(simulation)
        self.episode = episode

    def frame(self, *, painted: bool = True) -> Frame:
        world = self.simulation.world
        frame = super().frame(painted=not world.generation_size)
        entities = {
            prefab: {name: column[:0] for name, column in columns.items()} if world.is_managed(prefab) else columns
            for prefab, columns in frame.entities.items()
        }
        self.episode.paint(canvas := Canvas())
        return replace(frame, entities=entities, draw_commands=(*frame.draw_commands, *canvas.commands))
