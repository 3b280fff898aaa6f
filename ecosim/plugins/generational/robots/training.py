"""Scoring brains on random courses: which courses a generation meets, the fitness "arrivals", and the champion's test.

These trials have no entities. The course in the arena only shows how the robots cope, and counts for nothing.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ecosim import App, SettingError, World, counted
from ecosim.kernels import Array, NetworkShape, kernel, neuron_count, uniforms
from ecosim.plugins.generational.robots.driving import Rules, at_start, drive, has_arrived
from ecosim.plugins.generational.robots.random_courses import (
    COURSE_NUMBERS,
    CourseDesign,
    RandomCourseSettings,
    design_of,
    random_course,
)

# An arrival scores 1, and up to this much more for being quick.
HASTE = 0.5
# A robot that does not arrive scores up to this much for coming near, which guides a search in which none arrives yet.
NEARNESS = 0.05
MAX_TRIALS = 1_000_000  # in a generation
_FRESH, _TESTS = range(2)


class Training:
    """The training tries brains on random courses. It keeps nothing from one generation to the next."""

    def __init__(self, settings: RandomCourseSettings, rules: Rules, shape: NetworkShape, most_steps: int) -> None:
        self.settings, self.rules, self.shape, self.most_steps = settings, rules, shape, most_steps
        self.design = design_of(settings, rules.radius)

    def install(self, app: App, solved: Callable[[], float]) -> None:
        """Add the fitness, and the metric and the summary's line for the share that the champion has `solved`."""
        population, courses = app.settings["evolve"]["population"], len(self.settings.numbers) or self.settings.count
        if population * courses > MAX_TRIALS:
            problem = f"{population:,} genomes on {courses:,} courses are more than the limit of {MAX_TRIALS:,} trials"
            raise SettingError("robots.random_courses.count", problem, "lower it or evolve.population")
        app.offer("fitness", "arrivals", self.arrivals)
        app.offer("champion settings", "arrivals", self.champion_settings)
        app.add_metric("solved", lambda world: solved(), "unseen courses solved", unit="share")
        app.add_summary_lines(self._describe_test)

    def _describe_test(self, summary: Mapping[str, Any]) -> Iterator[str]:
        if (solved := summary.get("best", {}).get("solved")) is not None:
            yield f"The champion solved {solved:.1%} of {counted(self.settings.tests, 'unseen random course')}."

    def measures(self, world: World, genes: Array, key: int, hardest: Array) -> dict[str, Array]:
        """Try a generation, whose `key` draws its fresh courses. `hardest` is what `test` last gave."""
        settings = self.settings
        hard = hardest[: int(settings.hard * settings.count)]
        numbers = np.concatenate([hard, _course_numbers(key, _FRESH, settings.count - len(hard))])
        return self._try(world, genes, np.array(settings.numbers) if settings.numbers else numbers)

    def test(self, world: World, genes: Array, key: int) -> tuple[float, Array]:
        """Try one brain on fresh courses. Return the share that it solves, and their numbers from the hardest on."""
        measures = self._try(world, genes[None], numbers := _course_numbers(key, _TESTS, self.settings.tests))
        hardest = numbers[np.argsort(self._scores(measures)[0], kind="stable")]
        return float(measures["courses_reached"].mean()), hardest

    def arrivals(self, measures: Mapping[str, Array]) -> Array:
        """The fitness is the mean score over the courses."""
        return np.asarray(self._scores(measures).mean(axis=1))

    def champion_settings(self, measures: Mapping[str, Array], index: int) -> dict[str, Any]:
        """champion.toml names the courses on which the champion got its fitness."""
        numbers = measures["courses"][index].tolist()
        return {"robots": {"random_courses": self.settings.model_dump(mode="json") | {"numbers": numbers}}}

    def _scores(self, measures: Mapping[str, Array]) -> Array:
        haste = 1 - measures["courses_steps"] / self.most_steps
        nearness = 1 - measures["courses_nearest"] / sum(self.design.size)
        return np.where(measures["courses_reached"], 1 + HASTE * haste, NEARNESS * nearness)

    def _try(self, world: World, genes: Array, numbers: Array) -> dict[str, Array]:
        size = len(genes), len(numbers)
        reached, steps, nearest = np.empty(size, bool), np.empty(size, np.int64), np.empty(size)
        trial = self.design, numbers, self.rules, self.shape, genes, self.most_steps
        world.parallel(_try_courses, reached.size, *trial, reached, steps, nearest, least=16)
        found = {"courses_reached": reached, "courses_steps": steps, "courses_nearest": nearest}
        return found | {"courses": np.broadcast_to(numbers, size)}


def _course_numbers(key: int, purpose: int, count: int) -> Array:
    return (uniforms(key, np.arange(count), purpose) * COURSE_NUMBERS).astype(np.int64)


@kernel
def _try_courses(
    first: int,
    stop: int,
    design: CourseDesign,
    numbers: Array,
    rules: Rules,
    shape: NetworkShape,
    genes: Array,
    most_steps: int,
    reached: Array,
    steps: Array,
    nearest: Array,
) -> None:
    """The trials are counted genome by genome. So each thread has some of every course, hard or easy."""
    neurons, no_trail, courses = np.empty(neuron_count(shape)), np.empty((0, 2)), len(numbers)
    for place in range(first, min(stop, first + courses)):
        column = place % courses
        course = random_course(design, numbers[column])
        for trial in range(place, stop, courses):
            genome, neurons[:] = trial // courses, 0.0
            robot, taken, least = drive(
                rules, course, shape, genes[genome], neurons, at_start(course), most_steps, no_trail
            )
            reached[genome, column] = has_arrived(rules, course, robot)
            steps[genome, column], nearest[genome, column] = taken, least
