"""What the engine asks of the genetic algorithm when an organism or the champion is saved, or a saved one is added."""

import ecosim
from ecosim import SavedOrganism
from ecosim.genetics import GeneSequence
from ecosim.plugins.generational.evolve.loop import Scoring


class AlgorithmForSaving:
    """This is offered as the world's "genetic algorithm". `ecosim/run/saved_organisms.py` describes its methods."""

    def __init__(self, scoring: Scoring) -> None:
        self._scoring, self._converter = scoring, scoring.breeding.converter
        self.prefab, self.check = self._converter.prefab, self._converter.genome

    def saved(self, entity: int) -> SavedOrganism:
        converter, world = self._converter, self._converter.world
        if not 0 <= (index := world.get(entity, GeneSequence).index) < len(converter.task.latest().lengths):
            raise ecosim.InputError(f"#{entity} is not one of the generation, so it has no sequence")
        return converter.saved(converter.sequence_at(index), world.saved(entity).genes)

    def champion(self) -> SavedOrganism:
        scoring, generations = self._scoring, ecosim.counted(self._converter.world.generations, "generation")
        if not scoring.best:
            raise ecosim.InputError("there is no champion until a generation has ended")
        champion = self._converter.saved(scoring.champion, scoring.champion_genes if "genome" in scoring.best else {})
        description = f"after {generations}. Its fitness was {scoring.best['fitness']:.7g}"
        return champion.model_copy(update={"description": description})

    def admit(self, organism: SavedOrganism) -> None:
        self._scoring.breeding.newcomers.append(organism.model_dump(mode="json", exclude_none=True))
