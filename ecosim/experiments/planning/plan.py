"""From an experiment to its runs. Every combination is loaded once here, so that no run starts on a bad one."""

import json
import platform
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash

from ecosim.app.plugin import ModSource
from ecosim.common.errors import InputError
from ecosim.common.settings import Document, merged
from ecosim.experiments.planning import neutral_genes
from ecosim.experiments.planning.claims import check_claim, label
from ecosim.experiments.planning.death_causes import Causes
from ecosim.experiments.planning.experiment_file import Experiment, blaming
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.running.job import Job, ResolvedWorld, measure
from ecosim.experiments.running.mod_bundle import START, ModBundle
from ecosim.files import shipped
from ecosim.files.mods.discovery import read_mods
from ecosim.files.mods.missing import suggesting_missing_mod
from ecosim.files.world_file import WorldFile, read_world, stored_world_file
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.replay import open_replay, record, resume
from ecosim.run.limits import Limit
from ecosim.run.loading import build_simulation, start_simulation
from ecosim.run.simulation import Simulation
from ecosim.version import __version__

Progress = Callable[[float, float], None]
VERSIONS = "versions of ecosim or its libraries"
_TRIAL_TICKS = 300
_LIBRARIES = ("numpy", "numba", "pymunk")


@dataclass(frozen=True)
class SweepPlan:
    manifest: SweepManifest
    settings: list[ResolvedWorld]
    parcel: ModBundle
    # The replay or the world files that it starts from.
    inputs: list[Path]

    def job(self, run: int) -> Job:
        combination, place = divmod(run, len(self.manifest.seeds))
        return Job(run, self.manifest.seeds[place], self.settings[combination], self.parcel, __version__)

    def fingerprint(self) -> dict[str, str]:
        """All that decides the results, by the words that name it in a message. Titles and claims do not."""
        manifest = self.manifest
        parts = {
            "seeds": manifest.seeds,
            "varied keys": [manifest.keys, manifest.combinations],
            "world or limit": [[each.world | {"description": ""}, each.further, each.added] for each in self.settings],
            "mods": manifest.mod_fingerprints,
            "replay": manifest.start and manifest.start["state_hash"],
            VERSIONS: [manifest.versions[name] for name in ("ecosim", *_LIBRARIES)],
        }
        return {
            name: xxhash.xxh3_128_hexdigest(json.dumps(part, sort_keys=True).encode()) for name, part in parts.items()
        }


def plan_sweep(
    experiment: Experiment, mods: Sequence[str], progress: Progress, warn: Callable[[str], None]
) -> SweepPlan:
    given, combinations = experiment.settings, experiment.variation.combinations()
    sources = [mod for _, mod in sorted(read_mods(mods).items()) if isinstance(mod, ModSource)]
    with tempfile.TemporaryDirectory() as scratch:
        planner = _Planner(experiment, sources, Path(scratch, START), warn)
        settings = []
        for values in combinations:
            settings.append(planner.setting(values))
            progress(len(settings), len(combinations))
        parcel = ModBundle(sources, planner.replay.read_bytes() if planner.replay else None)
    possible, unsure = planner.causes_of_death()
    with blaming(experiment.path):
        metrics = planner.metrics | possible | unsure
        for number, claim in enumerate(given.claims):
            check_claim(claim, f"claims[{number}]", combinations, len(experiment.seeds), metrics)
    manifest = SweepManifest(
        title=given.title or experiment.path.stem,
        description=given.description,
        world=settings[0].name,
        start=planner.parent,
        limit=" or ".join(planner.limits),
        seeds=experiment.seeds,
        combinations=combinations,
        sampled=experiment.variation.sampled,
        fixed=given.set,
        mods=[Path(mod.label).name for mod in sources],
        mod_fingerprints={mod.name: mod.fingerprint for mod in sources},
        genes={prefab: list(genes) for prefab, genes in planner.genes.items()},
        causes=sorted(possible),
        claims=given.claims,
        versions={"ecosim": __version__, "Python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        source=experiment.text,
    )
    return SweepPlan(manifest, settings, parcel, planner.inputs)


class _Planner:
    """Resolves each combination, and notes what its runs will measure. Dicts stand in for ordered sets."""

    def __init__(self, experiment: Experiment, mods: list[ModSource], start: Path, warn: Callable[[str], None]) -> None:
        self.experiment, self.mods = experiment, mods
        self.metrics: set[str] = set()
        self.genes: dict[str, dict[str, None]] = {}
        self.causes: dict[str, Causes] = {}
        self.limits: dict[str, None] = {}
        self.replay: Path | None = None
        self.parent: dict[str, Any] | None = None
        self._has_controls = _may_add_controls(experiment, mods, warn)
        self._controlled: dict[str, ResolvedWorld] = {}
        given, folder = experiment.settings, experiment.path.parent
        if given.replay is not None:
            # A replay of that one tick is all that has to travel.
            origin = resume(folder / given.replay, given.from_tick, mods=self._recorded_mods(), threads=1, warn=warn)
            with record(origin, start):
                self.replay, self.parent = start, origin.parent
            self._base = stored_world_file(origin.name, given.replay, origin.resolved())
            self.inputs = [folder / given.replay]
        else:
            path = shipped.require("world", str(given.world), folder, f"{experiment.path}: world: ", [experiment.path])
            self._base = read_world(path, private=True)
            self.inputs = [Path(layer.origin) for layer in self._base.layers]

    def _recorded_mods(self) -> list[ModSource]:
        """Any other mod joins each run as it forks."""
        with open_replay(
            self.experiment.path.parent / str(self.experiment.settings.replay), warn=lambda _: None
        ) as replay:
            return [mod for mod in self.mods if mod.name in replay.header.mods]

    def setting(self, values: Document) -> ResolvedWorld:
        path, given, seed = self.experiment.path, self.experiment.settings, self.experiment.seeds[0]
        limits = {key: count for key in LIMIT_KEYS if (count := getattr(given, key)) is not None}
        further = {key: count for key, count in (given.set | limits | values).items() if key in LIMIT_KEYS}
        file = replace(self._base, layers=list(self._base.layers))
        origin = f"{path}, with {label(values)}" if values else str(path)
        for name, keys in ((str(path), given.set | further | {"seed": seed}), (origin, values | further)):
            file.override(keys)
            file.layers[-1] = file.layers[-1]._replace(origin=name, folder=path.parent)
        try:
            with suggesting_missing_mod(file, mods := read_mods(self.mods)):
                simulation = (build_simulation if self.replay else start_simulation)(file, mods, 1)
            setting = ResolvedWorld(simulation.name, _resolved(simulation, file), further)
            if self.replay:
                setting.start(seed, self.mods, self.replay)
            self.limits[str(Limit(**further) if further else simulation.limit)] = None
            return self._with_controls(setting, simulation)
        except InputError as error:
            if str(error).startswith(str(path)):
                raise
            raise InputError(f"{origin}: {error}") from None

    def _with_controls(self, setting: ResolvedWorld, plain: Simulation) -> ResolvedWorld:
        """Worlds with the same genes and metrics share the work of finding theirs."""
        genomes = {prefab: plain.world.genes(prefab) for prefab in neutral_genes.genes_of(plain)}
        kind = repr(
            (genomes, list(plain.app.metrics), list(plain.app.plugins), setting.world.get(neutral_genes.CONTROL))
        )
        if kind not in self._controlled:
            known = self._controlled[kind] = self._add_controls(setting, plain)
            simulation = known.start(self.experiment.seeds[0], self.mods, self.replay)
            self._note_metrics(simulation, known)
            for prefab, genes in neutral_genes.genes_of(simulation).items():
                self.metrics.add(f"{prefab}.extinct")
                self.causes.setdefault(prefab, Causes()).read_plugins(simulation, prefab)
                twins = known.twins.get(prefab, {}).values()
                self.genes.setdefault(prefab, {}).update({gene: None for gene in genes if gene not in twins})
        return replace(self._controlled[kind], world=setting.world, further=setting.further)

    def _note_metrics(self, simulation: Simulation, setting: ResolvedWorld) -> None:
        """A champion has no columns until a generation ends, nor an account of the ledger until it is first used.

        So a claim on one of them costs a short run.
        """
        row = measure(simulation, setting, None)[0]
        unknown = [each.metric for each in self.experiment.settings.claims if each.metric not in row]
        if unknown and simulation.world.generation_size:
            row |= measure(simulation, setting, simulation.limit_after(None, 1, None))[0]
        elif any(name.startswith("ledger.") for name in unknown):
            row |= measure(simulation, setting, simulation.limit_after(_TRIAL_TICKS, None, None))[0]
        self.metrics |= row.keys() - {
            "state_hash",
            "ending",
            *(["extinct"] if simulation.world.generation_size else []),
        }

    def causes_of_death(self) -> tuple[set[str], set[str]]:
        """As metrics: those that the world can have, and those of the claims which only the runs can confirm."""
        possible, unsure = set(), set()
        for prefab, causes in self.causes.items():
            prefix = f"{prefab}.deaths."
            claimed = {each.metric for each in self.experiment.settings.claims if each.metric.startswith(prefix)}
            possible |= {prefix + cause for cause in causes.named}
            possible |= claimed & {prefix + cause for cause in causes.possible}
            unsure |= claimed if causes.is_open else set()
        return possible, unsure

    def _add_controls(self, setting: ResolvedWorld, plain: Simulation) -> ResolvedWorld:
        genes = neutral_genes.genes_of(plain)
        if not (self._has_controls and any(genes.values())):
            return setting
        seed = self.experiment.seeds[0]
        if neutral_genes.CONTROL not in setting.world and not any(
            neutral_genes.CONTROL in names for names in genes.values()
        ):
            setting = replace(setting, controls={neutral_genes.CONTROL: {}})
        controlled = setting.start(seed, self.mods, self.replay)
        twins, keys = neutral_genes.twins_for(controlled)
        added = {
            prefab: [name for name in names if name not in genes[prefab]] + list(twins.get(prefab, {}).values())
            for prefab, names in neutral_genes.genes_of(controlled).items()
        }
        return replace(setting, controls=merged(setting.controls, keys), added=added, twins=twins)


def _may_add_controls(experiment: Experiment, mods: Sequence[ModSource], warn: Callable[[str], None]) -> bool:
    """A mod that asks for a prefab's genes would be given the neutral ones too, and the run might then be another."""
    if "control" in experiment.settings.model_fields_set:
        return experiment.settings.control
    for mod in mods:
        if any(re.search(r"\.(genes|traits)\(", file.text) for file in mod.files.values()):
            warn(
                f"{mod.label} lists the genes of a prefab, so neutral genes might change its runs. They are left out, "
                "and there will be no verdicts on selection. If they cannot affect it, write control = true."
            )
            return False
    return True


def _resolved(simulation: Simulation, file: WorldFile) -> Document:
    """With no seed. A prefab that is switched off is written down too, or a replay would bring it back."""
    world = simulation.resolved()
    world["prefabs"] |= {name: False for name, table in file.document.get("prefabs", {}).items() if table is False}
    del world["seed"]
    return world
