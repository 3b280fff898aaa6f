"""One robot that is steered from Python, and its reward."""

import math

import numpy as np

from ecosim import Canvas, Struct, shared
from ecosim.genetics import Episode
from ecosim.kernels import Array, no_allocation, subroutine
from ecosim.plugins.generational.robots.drawing import paint_robot
from ecosim.plugins.generational.robots.driving import (
    GOAL_INPUTS,
    NO_COURSE,
    OUTPUTS,
    Course,
    RobotState,
    Rules,
    at_start,
    has_arrived,
    move,
    nearness,
    sense,
    squared_distance_to_goal,
)


class RobotEpisode(Episode, Struct):
    """A step's reward is how much nearer to the goal it has brought the robot, in a straight line."""

    outputs = OUTPUTS

    rules: Rules = shared(Rules())
    course: Course = shared(NO_COURSE)
    steps_left: int = shared(0)
    # The fields of its `RobotState`, and what it senses there.
    state: Array = shared(np.empty(0))
    sensed: Array = shared(np.empty(0))

    def __init__(self, rules: Rules, course: Course, most_steps: int, inputs: tuple[str, ...]) -> None:
        self.rules, self.course, self.steps_left, self.inputs = rules, course, most_steps, inputs
        self.low = np.array([0.0] * len(rules.rays) + [*GOAL_INPUTS[rules.goal_sense].values()])
        self.high = np.ones(len(inputs))
        if rules.reads_nearness:
            self.high[: len(rules.rays)] = nearness(rules, 0.0)
        self.state, self.sensed = np.empty(len(RobotState._fields)), np.empty(len(inputs))
        self._start()

    def observe(self) -> Array:
        return self.sensed

    @no_allocation
    def _start(self) -> None:
        _settle(self.rules, self.course, at_start(self.course), self.state, self.sensed)

    @no_allocation
    def step(self, actions: Array) -> tuple[float, bool, bool]:
        rules, course, state = self.rules, self.course, self.state
        before = RobotState(state[0], state[1], state[2], state[3], state[4], state[5], state[6])
        after = move(rules, course, before, actions[0], actions[1])
        _settle(rules, course, after, state, self.sensed)
        self.steps_left -= 1
        gain = math.sqrt(squared_distance_to_goal(course, before)) - math.sqrt(squared_distance_to_goal(course, after))
        is_there = has_arrived(rules, course, after)
        return gain, is_there, self.steps_left <= 0 and not is_there

    def paint(self, canvas: Canvas) -> None:
        paint_robot(canvas, self.rules, self.course, *self.state[:3])


@subroutine
def _settle(rules: Rules, course: Course, robot: RobotState, state: Array, sensed: Array) -> None:
    for index in range(len(robot)):
        state[index] = robot[index]
    sense(rules, course, robot, sensed)
