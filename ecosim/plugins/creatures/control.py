"""The three things that can aim a creature's motors: curves, a brain, and actions from outside.

`follow_curves` and `follow_brain` run the ticks from `first` to `stop`, or until the creature breaks.
"""

from ecosim.genetics import curve_at
from ecosim.kernels import Array, NetworkShape, no_allocation, not_inlined, think
from ecosim.plugins.creatures.senses import Senses, sense
from ecosim.plugins.creatures.stepping import (
    BROKEN,
    HIGH,
    LOW,
    SIGN,
    TARGET,
    Rig,
    StepSettings,
    check_pushes,
    end_tick,
    step_physics,
)


@no_allocation
def follow_curves(
    rig: Rig, pushes: Array, settings: StepSettings, first: int, stop: int, genes: Array, stride: int
) -> None:
    check_pushes(rig, pushes)
    for step in range(first * settings.substeps, stop * settings.substeps):
        if rig.progress[BROKEN]:
            return
        for curve in range(len(rig.targets)):
            rig.targets[curve] = curve_at(genes, curve * stride, (step + 1) * settings.step)
        step_physics(rig, pushes, settings)
        if (step + 1) % settings.substeps == 0:
            end_tick(rig)


@not_inlined
def _act(rig: Rig, pushes: Array, settings: StepSettings, actions: Array) -> None:
    """Run one tick. An action of -1 aims a motor at its joint's lower limit, and 1 at the upper one."""
    for joint in rig.joints:
        if joint[SIGN] > 0:
            target = int(joint[TARGET])
            rig.targets[target] = joint[LOW] + (actions[target] + 1) / 2 * (joint[HIGH] - joint[LOW])
    for _ in range(settings.substeps):
        if rig.progress[BROKEN]:
            return
        step_physics(rig, pushes, settings)
    end_tick(rig)


@no_allocation
def follow_brain(
    rig: Rig,
    pushes: Array,
    settings: StepSettings,
    first: int,
    stop: int,
    genes: Array,
    shape: NetworkShape,
    neurons: Array,
    senses: Senses,
    rods: Array,
) -> None:
    check_pushes(rig, pushes)
    for tick in range(first, stop):
        if rig.progress[BROKEN]:
            return
        sense(rig, senses, rods, tick, neurons)
        think(shape, genes, neurons)
        _act(rig, pushes, settings, neurons[shape.inputs + shape.hidden :])


@no_allocation
def follow_actions(
    rig: Rig,
    pushes: Array,
    settings: StepSettings,
    senses: Senses,
    rods: Array,
    inputs: Array,
    weights: Array,
    tick: int,
    actions: Array,
) -> float:
    """Run the tick that follows `tick` others, and sense again. Return the gain in `progress`, summed with `weights`.

    A creature that breaks gains and senses nothing, since its figures may not be finite.
    """
    gain = 0.0
    for index in range(len(weights)):
        gain -= weights[index] * rig.progress[index]
    _act(rig, pushes, settings, actions)
    if rig.progress[BROKEN]:
        return 0.0
    sense(rig, senses, rods, tick + 1, inputs)
    for index in range(len(weights)):
        gain += weights[index] * rig.progress[index]
    return gain
