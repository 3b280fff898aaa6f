"""The names that the package `ecosim` exports."""

from ecosim.app.app import App
from ecosim.app.card import Card
from ecosim.app.drawing.canvas import Canvas
from ecosim.app.drawing.sketch import Sketch
from ecosim.app.obstacle_tools import add_obstacle_tools
from ecosim.app.plugin_settings import Replaces, TextFile
from ecosim.app.scheduled_system import PHASES
from ecosim.app.snapping import grabs, tidy, tidy_point, tidy_shift
from ecosim.common.colours import PALETTE
from ecosim.common.errors import (
    EcosimError,
    EcosimWarning,
    InputError,
    NoSuchEntityError,
    RunError,
    SettingError,
    suggest,
)
from ecosim.common.saving import whole_file
from ecosim.common.settings import OR_FALSE, Settings, check_name, setting, shown
from ecosim.common.shell_quoting import how_to_install
from ecosim.common.wording import counted
from ecosim.compiler.structs import Struct, in_python, shared
from ecosim.compiler.vector import Vector
from ecosim.ecs.builtin_components import (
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
from ecosim.ecs.clock import NEVER, Alarm
from ecosim.ecs.component import Component, component, field
from ecosim.ecs.counters import Counter
from ecosim.ecs.fixtures import Fixtures
from ecosim.ecs.gene_bank import Parents
from ecosim.ecs.genes.chromosomes import Chromosome
from ecosim.ecs.genes.named_alleles import AlleleGene
from ecosim.ecs.genes.network import NetworkGene
from ecosim.ecs.genes.numbers import NumberGene
from ecosim.ecs.genes.polygenic import PolygenicGene
from ecosim.ecs.genome import Genome
from ecosim.ecs.life import Life
from ecosim.ecs.life_history import Lifespan, MateChoice, Offspring, Sex, SexKind, Viability, Wander
from ecosim.ecs.obstacles import Obstacle, ObstacleShape
from ecosim.ecs.prefab import Colour
from ecosim.ecs.systems.context import Context
from ecosim.ecs.systems.layer import Layer
from ecosim.ecs.systems.query import Nearby, Query
from ecosim.ecs.systems.system_class import System
from ecosim.ecs.systems.system_function import SystemFunction, only, system
from ecosim.ecs.world import World
from ecosim.evaluation.functions import SearchSpace, evaluate, search_space
from ecosim.files.founders import Founders
from ecosim.files.organism_file import read_organism
from ecosim.maps.map_file import MapFile
from ecosim.protocols.controls import Stroke
from ecosim.protocols.saved_organism import SavedBrain, SavedOrganism, SavedSequence
from ecosim.replay import change, introduce, open_replay, record, resume, verify
from ecosim.run.loading import load
from ecosim.run.simulation import Simulation
from ecosim.version import __version__

__all__ = [
    "NEVER",
    "OR_FALSE",
    "PALETTE",
    "PHASES",
    "Alarm",
    "AlleleGene",
    "App",
    "Body",
    "Brain",
    "Canvas",
    "Card",
    "Chromosome",
    "Colour",
    "Component",
    "Context",
    "Costs",
    "Counter",
    "Danger",
    "EcosimError",
    "EcosimWarning",
    "Energy",
    "Fertility",
    "Fixtures",
    "Food",
    "Founders",
    "Genome",
    "Goal",
    "InputError",
    "Layer",
    "Life",
    "Lifespan",
    "MapFile",
    "MateChoice",
    "Mating",
    "Meal",
    "Motion",
    "Nearby",
    "NetworkGene",
    "NoSuchEntityError",
    "NumberGene",
    "Obstacle",
    "ObstacleShape",
    "Offspring",
    "Parents",
    "Patch",
    "PolygenicGene",
    "Query",
    "Replaces",
    "RunError",
    "SavedBrain",
    "SavedOrganism",
    "SavedSequence",
    "SearchSpace",
    "Sense",
    "SettingError",
    "Settings",
    "Sex",
    "SexKind",
    "Simulation",
    "Sketch",
    "Start",
    "Stroke",
    "Struct",
    "System",
    "SystemFunction",
    "TextFile",
    "Vector",
    "Viability",
    "Wander",
    "World",
    "__version__",
    "add_obstacle_tools",
    "change",
    "check_name",
    "component",
    "counted",
    "evaluate",
    "field",
    "grabs",
    "how_to_install",
    "in_python",
    "introduce",
    "load",
    "only",
    "open_replay",
    "read_organism",
    "record",
    "resume",
    "search_space",
    "setting",
    "shared",
    "shown",
    "suggest",
    "system",
    "tidy",
    "tidy_point",
    "tidy_shift",
    "verify",
    "whole_file",
]
