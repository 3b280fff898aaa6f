"""Turning an experiment into jobs. Each combination is loaded once, so a bad one is refused before any run, with a
short trial run if a claim names a metric that appears only later.
"""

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
from ecosim.common.errors import InputError, suggest
from ecosim.common.settings import Document, merged
from ecosim.experiments.file_names import START_REPLAY
from ecosim.experiments.planning import neutral_genes
from ecosim.experiments.planning.claims import check_claim
from ecosim.experiments.planning.death_causes import DeathCauses
from ecosim.experiments.planning.experiment_file import Experiment, errors_naming
from ecosim.experiments.planning.manifest import SweepManifest
from ecosim.experiments.planning.resolved_world import ResolvedWorld
from ecosim.experiments.planning.variation import describe_values
from ecosim.experiments.running.job import Job, has_run_folder
from ecosim.experiments.running.measuring import measure
from ecosim.experiments.running.mod_bundle import ModBundle
from ecosim.files import shipped
from ecosim.files.mods.discovery import installed_plugins, read_mods
from ecosim.files.mods.missing import suggesting_missing_mod
from ecosim.files.results.tables import METRICS, SUMMARY, WORLD
from ecosim.files.world_file import WorldFile, read_world, stored_world_file
from ecosim.files.world_settings import LIMIT_KEYS
from ecosim.replay import open_replay, record, resume
from ecosim.run.limits import Limit
from ecosim.run.loading import build_simulation, start_simulation
from ecosim.run.simulation import Simulation
from ecosim.version import __version__

ProgressCallback = Callable[[float, float], None]
VERSIONS = "versions of ecosim or its libraries"
# How long a trial run looks for an account of the ledger that a claim names.
_TRIAL_TICKS = 300
_LIBRARIES = ("numpy", "numba", "pymunk")


@dataclass(frozen=True)
class SweepPlan:
    """Everything that is needed to do the runs of an experiment."""

    manifest: SweepManifest
    # One for each combination.
    worlds: list[ResolvedWorld]
    bundle: ModBundle
    # The replay or the world files that it starts from.
    inputs: list[Path]
    # Whether any combination has a plugin that is not built in.
    has_mods: bool
    # The files that plugins will write into the folder of a run, as far as they have announced them.
    run_files: set[str]

    def job(self, run: int) -> Job:
        combination, seed_index = divmod(run, len(self.manifest.seeds))
        seed, keeps_files = self.manifest.seeds[seed_index], bool(self.manifest.kept)
        return Job(run, seed, self.worlds[combination], self.bundle, __version__, keeps_files)

    def fingerprint(self) -> dict[str, str]:
        """A hash of each thing that decides the results, under the name that an error message gives it.

        Titles and claims are left out, so a sweep can be continued after they have changed.
        """
        manifest = self.manifest
        parts = {
            "seeds": manifest.seeds,
            "varied keys": [manifest.keys, manifest.combinations],
            "world or limit": [
                [each.world | {"description": ""}, each.limits, each.added_genes] for each in self.worlds
            ],
            "mods": manifest.mod_fingerprints,
            "replay": manifest.start and manifest.start["state_hash"],
            VERSIONS: [manifest.versions[name] for name in ("ecosim", *_LIBRARIES)],
        } | ({"kept files": manifest.kept} if manifest.kept else {})
        return {
            name: xxhash.xxh3_128_hexdigest(json.dumps(part, sort_keys=True).encode()) for name, part in parts.items()
        }


def plan_sweep(
    experiment: Experiment, mods: Sequence[str], progress: ProgressCallback, warn: Callable[[str], None]
) -> SweepPlan:
    """Load every combination and check the claims. `progress` gets the number of combinations done, and the total."""
    given, combinations = experiment.settings, experiment.variation.combinations()
    sources = [mod for _, mod in sorted(read_mods(mods).items()) if isinstance(mod, ModSource)]
    with tempfile.TemporaryDirectory() as scratch:
        planner = _Planner(experiment, sources, Path(scratch, START_REPLAY), warn)
        worlds = []
        for values in combinations:
            worlds.append(planner.resolve(values))
            progress(len(worlds), len(combinations))
        bundle = ModBundle(sources, planner.replay.read_bytes() if planner.replay else None)
    possible, unconfirmed = planner.causes_of_death()
    with errors_naming(experiment.path):
        metrics = planner.metrics | possible | unconfirmed
        for number, claim in enumerate(given.claims):
            check_claim(claim, f"claims[{number}]", combinations, len(experiment.seeds), metrics)
    manifest = SweepManifest(
        title=given.title or experiment.path.stem,
        description=given.description,
        world=worlds[0].name,
        start=planner.parent,
        limit=" or ".join(planner.limit_texts),
        seeds=experiment.seeds,
        combinations=combinations,
        sampled=experiment.variation.sampled,
        fixed=given.set,
        kept=sorted({*given.keep}),
        mods=[Path(mod.label).name for mod in sources],
        mod_fingerprints={mod.name: mod.fingerprint for mod in sources},
        genes={prefab: list(genes) for prefab, genes in planner.genes.items()},
        causes=sorted(possible),
        claims=given.claims,
        versions={"ecosim": __version__, "Python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        source=experiment.text,
    )
    return SweepPlan(manifest, worlds, bundle, planner.inputs, planner.has_mods, planner.run_files)


class _Planner:
    """Resolves each combination, and collects the metrics, genes and causes of death that its runs will have.

    The dicts whose values are None are ordered sets.
    """

    def __init__(self, experiment: Experiment, mods: list[ModSource], start: Path, warn: Callable[[str], None]) -> None:
        self.experiment, self.mods, self._warn = experiment, mods, warn
        self.metrics: set[str] = set()
        self.genes: dict[str, dict[str, None]] = {}
        self.causes: dict[str, DeathCauses] = {}
        self.limit_texts: dict[str, None] = {}
        self.has_mods = False
        self.run_files: set[str] = set()
        self.replay: Path | None = None
        self.parent: dict[str, Any] | None = None
        self._adds_neutral_genes = _may_add_neutral_genes(experiment, mods, warn)
        self._by_genes_and_metrics: dict[str, ResolvedWorld] = {}
        given, folder = experiment.settings, experiment.path.parent
        if given.replay is not None:
            # The workers need only the starting tick, so they get a new replay that holds nothing else.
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
        """The mods that the replay was recorded with. Any other mod is added to each run as it forks."""
        with open_replay(
            self.experiment.path.parent / str(self.experiment.settings.replay), warn=lambda _: None
        ) as replay:
            return [mod for mod in self.mods if mod.name in replay.header.mods]

    def resolve(self, values: Document) -> ResolvedWorld:
        path, given, seed = self.experiment.path, self.experiment.settings, self.experiment.seeds[0]
        top_level = {key: count for key in LIMIT_KEYS if (count := getattr(given, key)) is not None}
        limits = {key: count for key, count in (given.set | top_level | values).items() if key in LIMIT_KEYS}
        file = replace(self._base, layers=list(self._base.layers))
        origin = f"{path}, with {describe_values(values)}" if values else str(path)
        # Each goes into a layer of its own, so that an error in a varied value names the combination.
        for name, keys in ((str(path), given.set | limits | {"seed": seed}), (origin, values | limits)):
            file.override(keys)
            file.layers[-1] = file.layers[-1]._replace(origin=name, folder=path.parent, is_typed=False)
        self._switch_on_kept(file, values)
        try:
            with suggesting_missing_mod(file, mods := read_mods(self.mods)):
                simulation = (build_simulation if self.replay else start_simulation)(file, mods, 1)
            self.has_mods |= simulation.app.has_mods
            self._note_outputs(simulation, values)
            resolved = ResolvedWorld(simulation.name, _world_without_seed(simulation, file), limits)
            if self.replay:
                resolved.start(seed, self.mods, self.replay)
            self.limit_texts[str(Limit.of(limits) if limits else simulation.limit)] = None
            return self._with_neutral_genes(resolved, simulation)
        except InputError as error:
            if str(error).startswith(str(path)):
                raise
            raise InputError(f"{origin}: {error}") from None

    def _switch_on_kept(self, file: WorldFile, varied: Document) -> None:
        """Give the world the plugins that `keep` names, unless it has them or a combination switches them off."""
        known = [*installed_plugins(), *(mod.name for mod in self.mods)]
        for name in self.experiment.settings.keep:
            if name not in known:
                raise InputError(f"{self.experiment.path}: keep: unknown plugin '{name}'; {suggest(name, known)}")
            if file.document.get(name, False) is False and name not in varied:
                file.override({name: True})
                file.layers[-1] = file.layers[-1]._replace(origin=f"{self.experiment.path}: keep")

    def _note_outputs(self, simulation: Simulation, varied: Document) -> None:
        given, outputs = self.experiment.settings, simulation.app.outputs
        writers = {output.plugin for output in outputs}
        for name in sorted({*given.keep} - writers - varied.keys()):
            raise InputError(f"{self.experiment.path}: keep: the plugin '{name}' writes no files")
        if has_run_folder(simulation, bool(given.keep)):
            self.run_files |= {WORLD, METRICS, SUMMARY, *(name for output in outputs for name in output.files)}
        elif not self.limit_texts:  # so only for the first combination
            for name in sorted(name for name in writers if given.set.get(name) is True):
                self._warn(f'The files of {name} are not kept. To keep them for each run, write keep = ["{name}"].')

    def _with_neutral_genes(self, resolved: ResolvedWorld, original: Simulation) -> ResolvedWorld:
        """Combinations with the same genes and metrics have the same neutral genes, so those are worked out once."""
        genomes = {prefab: original.world.genes(prefab) for prefab in neutral_genes.scalar_genes(original)}
        signature = repr(
            (genomes, list(original.app.metrics), list(original.app.plugins), resolved.world.get(neutral_genes.CONTROL))
        )
        if signature not in self._by_genes_and_metrics:
            known = self._by_genes_and_metrics[signature] = self._add_neutral_genes(resolved, original)
            simulation = known.start(self.experiment.seeds[0], self.mods, self.replay)
            self._collect_metrics(simulation, known)
            for prefab, genes in neutral_genes.scalar_genes(simulation).items():
                self.metrics.add(f"{prefab}.extinct")
                self.causes.setdefault(prefab, DeathCauses()).scan_plugins(simulation, prefab)
                neutral_names = known.neutral_names.get(prefab, {}).values()
                self.genes.setdefault(prefab, {}).update({gene: None for gene in genes if gene not in neutral_names})
        return replace(self._by_genes_and_metrics[signature], world=resolved.world, limits=resolved.limits)

    def _collect_metrics(self, simulation: Simulation, resolved: ResolvedWorld) -> None:
        """Add the world's metrics to `metrics`, with a short trial run if a claim names one that appears only later.

        A champion has no columns until a generation ends, and an account of the ledger has none until it is first used.
        """
        row = measure(simulation, resolved, None)[0]
        unknown = [each.metric for each in self.experiment.settings.claims if each.metric not in row]
        if unknown and "generations" in simulation.world.counters:
            row |= measure(simulation, resolved, simulation.limit_after(None, 1, None))[0]
        elif any(name.startswith("ledger.") for name in unknown):
            row |= measure(simulation, resolved, simulation.limit_after(_TRIAL_TICKS, None, None))[0]
        self.metrics |= row.keys() - {
            "state_hash",
            "ending",
            *(["extinct"] if simulation.world.managed else []),
        }

    def causes_of_death(self) -> tuple[set[str], set[str]]:
        """Two sets of metrics: the causes that the world can have, and claimed ones that only the runs can confirm."""
        possible, unconfirmed = set(), set()
        for prefab, causes in self.causes.items():
            prefix = f"{prefab}.deaths."
            claimed = {each.metric for each in self.experiment.settings.claims if each.metric.startswith(prefix)}
            possible |= {prefix + cause for cause in causes.literal}
            possible |= claimed & {prefix + cause for cause in causes.possible}
            unconfirmed |= claimed if causes.is_open else set()
        return possible, unconfirmed

    def _add_neutral_genes(self, resolved: ResolvedWorld, original: Simulation) -> ResolvedWorld:
        genes = neutral_genes.scalar_genes(original)
        if not (self._adds_neutral_genes and any(genes.values())):
            return resolved
        seed = self.experiment.seeds[0]
        if neutral_genes.CONTROL not in resolved.world and not any(
            neutral_genes.CONTROL in names for names in genes.values()
        ):
            resolved = replace(resolved, neutral_overrides={neutral_genes.CONTROL: {}})
        with_control_gene = resolved.start(seed, self.mods, self.replay)
        neutral_names, keys = neutral_genes.plan_neutral_genes(with_control_gene)
        added_genes = {
            prefab: [name for name in names if name not in genes[prefab]] + list(neutral_names.get(prefab, {}).values())
            for prefab, names in neutral_genes.scalar_genes(with_control_gene).items()
        }
        return replace(
            resolved,
            neutral_overrides=merged(resolved.neutral_overrides, keys),
            added_genes=added_genes,
            neutral_names=neutral_names,
        )


def _may_add_neutral_genes(experiment: Experiment, mods: Sequence[ModSource], warn: Callable[[str], None]) -> bool:
    """A mod that lists a prefab's genes would see the neutral ones too, which might change the run."""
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


def _world_without_seed(simulation: Simulation, file: WorldFile) -> Document:
    """A prefab that is switched off is written down as false, or a run from a replay would bring it back."""
    world = simulation.resolved()
    world["prefabs"] |= {name: False for name, table in file.document.get("prefabs", {}).items() if table is False}
    del world["seed"]
    return world
