"""The names that the package `ecosim` exports."""

from ecosim.compiling.structs import Struct, in_python, shared
from ecosim.compiling.vector import Vector
from ecosim.components import (
    Body,
    Brain,
    Costs,
    Danger,
    Energy,
    Fertility,
    Food,
    Goal,
    Mating,
    Meal,
    Motion,
    Patch,
    Sense,
    Start,
)
from ecosim.core.app import App
from ecosim.core.canvas import Canvas
from ecosim.core.card import Card
from ecosim.core.clock import NEVER, Alarm
from ecosim.core.component import Component, component, field
from ecosim.core.fixtures import Fixtures
from ecosim.core.genome import Genome
from ecosim.core.life import Life
from ecosim.core.obstacle_tools import add_obstacle_tools
from ecosim.core.obstacles import Obstacle, ObstacleShape
from ecosim.core.plugin import Replaces, TextFile
from ecosim.core.schedule import PHASES
from ecosim.core.settings import OR_FALSE, Settings, check_name, setting, shown
from ecosim.core.sketch import Sketch
from ecosim.core.strokes import grabs, tidy, tidy_point, tidy_shift
from ecosim.core.system import System
from ecosim.core.systems.context import Context
from ecosim.core.systems.function import SystemFunction, only, system
from ecosim.core.systems.layer import Layer
from ecosim.core.systems.query import Nearby, Query
from ecosim.core.world import World
from ecosim.errors import EcosimError, EcosimWarning, InputError, NoSuchEntityError, RunError, SettingError
from ecosim.loading import load
from ecosim.protocols.scene import PALETTE
from ecosim.protocols.workbench import Stroke
from ecosim.replay import change, open_replay, record, resume, verify
from ecosim.run.simulation import Simulation
from ecosim.saving import whole_file
from ecosim.version import __version__
from ecosim.wording import counted

__all__ = [
    "NEVER",
    "OR_FALSE",
    "PALETTE",
    "PHASES",
    "Alarm",
    "App",
    "Body",
    "Brain",
    "Canvas",
    "Card",
    "Component",
    "Context",
    "Costs",
    "Danger",
    "EcosimError",
    "EcosimWarning",
    "Energy",
    "Fertility",
    "Fixtures",
    "Food",
    "Genome",
    "Goal",
    "InputError",
    "Layer",
    "Life",
    "Mating",
    "Meal",
    "Motion",
    "Nearby",
    "NoSuchEntityError",
    "Obstacle",
    "ObstacleShape",
    "Patch",
    "Query",
    "Replaces",
    "RunError",
    "Sense",
    "SettingError",
    "Settings",
    "Simulation",
    "Sketch",
    "Start",
    "Stroke",
    "Struct",
    "System",
    "SystemFunction",
    "TextFile",
    "Vector",
    "World",
    "__version__",
    "add_obstacle_tools",
    "change",
    "check_name",
    "component",
    "counted",
    "field",
    "grabs",
    "in_python",
    "load",
    "only",
    "open_replay",
    "record",
    "resume",
    "setting",
    "shared",
    "shown",
    "system",
    "tidy",
    "tidy_point",
    "tidy_shift",
    "verify",
    "whole_file",
]
