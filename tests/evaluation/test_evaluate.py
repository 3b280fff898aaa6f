"""`ecosim.evaluate` scores genomes as the engine does, whatever was evaluated before."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.evaluation import functions, loaded_task
from ecosim.files import shipped
from ecosim.files.world_file import read_world

DNA = [[6, 229, 164, 32, 64, 112, 70, 171, 164], [3, 95, 18, 76, 140, 18]]
GENERATIONAL = [name for name in shipped.worlds() if read_world(name).document.get("evolve")]
VECTORS = "[vectors]\nlength = 3\n\n[evolve]\npopulation = 4\n"
ROWS = np.array([[0.0, 0.5, 1.0], [0.25, 0.25, 0.0]])


@pytest.fixture
def loads(monkeypatch):
    """A list that gains an item whenever a world is loaded."""
    built, build = [], loaded_task.build_simulation
    monkeypatch.setattr(functions, "_loaded", {})
    monkeypatch.setattr(loaded_task, "build_simulation", lambda *given: built.append(given) or build(*given))
    return built


def by_the_engine(world, founders, overrides=None, **options):
    """The sorted fitnesses of a run's first generation."""
    overrides = {**(overrides or {}), "evolve.founders": founders, "evolve.population": len(founders)}
    simulation = ecosim.load(world, overrides=overrides, **options).run(generations=1)
    return simulation.app.offers.of("scoring")["evolve"].scores.tolist()


def assert_same(first, second):
    assert list(first) == list(second)
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], name)


def shortened(world):
    document = read_world(world).document
    return {"creatures.seconds": 0.5} if "creatures" in document else {}


@pytest.mark.parametrize("world", GENERATIONAL)
def test_every_generational_world_scores_as_the_engine_does(world):
    overrides = shortened(world) | {"events": False}
    if world == "dots_classic":
        overrides |= {"dots.grows": False, "dots.length": 50}  # the genes that a genome grows are random
    space = ecosim.search_space(world, overrides=overrides)
    rows, others = space.sample(6, seed=1), space.sample(9, seed=2)
    assert rows.shape == (6, space.length) and (space.low <= rows).all() and (rows <= space.high).all()
    written = [space.written(row) for row in rows]

    scores = ecosim.evaluate(world, rows, overrides=overrides, seed=5)
    assert sorted(scores["fitness"]) == by_the_engine(world, written, overrides, seed=5)
    assert all(len(column) == 6 for column in scores.values())
    assert ("behaviour" in scores) == bool(space.behaviour)
    ecosim.evaluate(world, others, overrides=overrides, seed=5)
    for genomes in (written, list(rows), rows.tolist(), [rows[0], *written[1:]]):
        assert_same(ecosim.evaluate(world, genomes, overrides=overrides, seed=5), scores)


@pytest.mark.parametrize(("world", "key"), [("birds", "dna"), ("onemax", "genes")])
def test_the_champion_of_a_summary_gets_its_fitness_again(world, key):
    best = ecosim.load(world, seed=3).run(generations=5).summary()["best"]
    assert ecosim.evaluate(world, [best[key]])["fitness"].tolist() == [best["fitness"]]


def test_the_scores_are_in_the_order_of_the_genomes_and_follow_overrides():
    still = [[1, 40, 90, 90], [1, 40, 90, 90]]
    assert ecosim.evaluate("birds_classic", [still, DNA])["fitness"] == pytest.approx([200, 220.62], abs=0.01)
    higher = ecosim.evaluate("birds_classic", [still, DNA], overrides={"birds.height": 300})
    assert higher["fitness"] == pytest.approx([300, 320.62], abs=0.01)


def test_genomes_of_any_length_and_those_that_grow():
    up = [270] * 20
    scores = ecosim.evaluate("dots", [up, up[:3]])
    assert scores["position"].tolist() == [[300, 470], [300, 555]]
    grown = [ecosim.evaluate("dots_classic", [[]] * 3, seed=seed)["position"].tolist() for seed in (1, 1, 2)]
    assert grown[0] == grown[1] != grown[2]


def test_the_seed_chooses_a_noisy_tasks_conditions():
    assert ecosim.search_space("navigators").is_noisy and not ecosim.search_space("birds").is_noisy
    rows = ecosim.search_space("navigators").sample(2, seed=1)
    scores = [ecosim.evaluate("navigators", rows, seed=seed)["fitness"].tolist() for seed in (1, 2, 1, None, None, 0)]
    assert scores[0] == scores[2] != scores[1] and scores[3] == scores[4] == scores[5] != scores[0]
    assert ecosim.evaluate("navigators", rows[1:], seed=2)["fitness"].tolist() == scores[1][1:]


def test_a_world_is_loaded_once_for_batches_of_any_size_and_again_for_a_larger_one(write, loads):
    world = write("mine.toml", VECTORS)
    ecosim.search_space(world)
    for count, expected in [(2, 1), (4, 1), (1, 1), (700, 2), (3, 2), (700, 2)]:
        assert ecosim.evaluate(world, np.full((count, 3), 0.5))["fitness"].tolist() == [1.5] * count
        assert len(loads) == expected
    with pytest.raises(ecosim.InputError):
        ecosim.evaluate(world, [[2, 2, 2]])
    ecosim.evaluate(world, ROWS)
    assert len(loads) == 2


def test_only_a_few_worlds_stay_loaded(loads):
    for length in range(1, 8):
        ecosim.search_space("onemax", overrides={"vectors.length": length})
    assert len(functions._loaded) == functions.MAX_LOADED_WORLDS


def test_a_batch_past_the_tasks_limit_is_refused():
    rows = ecosim.search_space("birds").sample(1, seed=1).repeat(200_001, axis=0)
    with pytest.raises(ecosim.InputError, match="found 200,001, but the limit is 200,000"):
        ecosim.evaluate("birds", rows)


def edit(path, old, new):
    """Change a file, and leave its size and its time as they were."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_an_edit_of_any_file_of_the_world_is_noticed(write, folder, loads):
    write("base.toml", VECTORS + 'fitness = "scaled"\n\n[scaling]\nfactor = 2\n')
    world = write("mine.toml", 'extends = "base.toml"\n\n[scaling]\nfile = "number.txt"\n')
    write("number.txt", "10")
    write("beside.py", "OFFSET = 100\n")
    source = """
        import beside
        import ecosim

        def plugin(app, factor: float, file: ecosim.TextFile):
            added = beside.OFFSET + int(file.text) + 1000
            app.offer("fitness", "scaled", lambda measures: factor * measures["genes"].sum(axis=1) + added)
        """
    mod = write("scaling.py", source)
    edits = ("base.toml", "= 2", "= 4"), ("number.txt", "1", "2"), ("beside.py", "1", "2"), (mod, "1000", "2000")
    for file_and_change, expected in zip([None, None, *edits], [1113, 1113, 1116, 1126, 1226, 2226], strict=True):
        if file_and_change:
            edit(folder / file_and_change[0], *file_and_change[1:])
        assert ecosim.evaluate(world, ROWS, mods=[mod])["fitness"][0] == expected
    assert len(loads) == 5
    (folder / "number.txt").unlink()
    with pytest.raises(ecosim.InputError, match="No such file"):
        ecosim.evaluate(world, ROWS, mods=[mod])


def test_a_name_that_has_come_to_mean_another_file_is_looked_up_again(write, folder, monkeypatch):
    ecosim.evaluate("birds", [DNA])
    write("birds.toml", VECTORS)
    with pytest.raises(ecosim.InputError, match="could be your file"):
        ecosim.evaluate("birds", [DNA])
    assert ecosim.search_space("birds.toml").length == 3
    (folder / "other").mkdir()
    write("other/birds.toml", VECTORS.replace("3", "5"))
    monkeypatch.chdir("other")
    assert ecosim.search_space("birds.toml").length == 5


def test_a_mod_that_is_a_function_sees_the_scripts_present_values():
    factor = 1

    def scaling(app):
        now = factor
        app.offer("fitness", "sum", lambda measures: now * measures["genes"].sum(axis=1))

    for factor in (2, 3):
        assert ecosim.evaluate("onemax", [[1] * 100], mods=[scaling])["fitness"].tolist() == [100 * factor]


WIND = """
    import random

    import esper

    import ecosim

    CALLS, SEEN = [], set()

    class Wind(ecosim.System):
        def __init__(self):
            self.strength = 0.0

        def start(self):
            CALLS.append(0)

        def process(self, dt):
            self.strength += 0.01 * len(CALLS)
            self.world.layers["worn"][0, 0] += 1
            for goal in self.columns(ecosim.Goal):
                goal.position[:, 0] += 1
            for body in self.columns(ecosim.Body):
                drift = self.strength + self.random.random() + random.random() + body.ids % 3
                body.position[:, 0] += drift + self.world.layers["worn"][0, 0] + self.world.births("dot")
            if self.world.tick == 2:
                self.despawn(self.columns(ecosim.Obstacle)[0].ids)
                self.next_run.tick = 5
            MORE

    def plugin(app):
        app.add_layer("worn")
        app.add_system(Wind(), phase="move")
    """


@pytest.mark.parametrize(
    ("more", "times_loaded"),
    [
        ("pass", 1),
        ("self.late = getattr(self, 'late', 0) + 1; self.strength += self.late", 3),
        ("SEEN.add(len(SEEN)); self.strength += len(SEEN)", 3),
        ("self.strength += len(esper.get_component(ecosim.Body))", 3),
    ],
    ids=["plain state", "a new attribute", "state that cannot be saved", "esper"],
)
def test_what_a_mod_does_in_one_call_does_not_reach_the_next(more, times_loaded, write, loads):
    mods, genomes = [write("wind.py", WIND.replace("MORE", more))], [[270] * 8, [200] * 6, [300] * 9]
    first = ecosim.evaluate("dots", genomes, mods=mods, seed=4)
    ecosim.evaluate("dots", [[0] * 3] * 5, mods=mods, seed=4)
    assert_same(ecosim.evaluate("dots", genomes, mods=mods, seed=4), first)
    assert len(loads) == times_loaded
    assert sorted(first["fitness"]) == by_the_engine("dots", genomes, mods=mods, seed=4)
    assert first["fitness"].tolist() != ecosim.evaluate("dots", genomes, seed=4)["fitness"].tolist()


def test_named_genes_and_plugins_that_follow_organisms_do_not_carry_over():
    stride = {"genome": {"legs": {"min": 0.5, "max": 2, "step": 0.1}}, "stride": {"scale": {"gene": "legs"}}}
    overrides = {"prefabs.dot": stride, "control": {}, "lines": {}, "pedigree": {}}
    genomes = [[270] * 8] * 4
    first, *later = (ecosim.evaluate("dots", genomes, overrides=overrides, seed=2) for _ in range(3))
    assert len(set(first["fitness"])) == 4 and sorted(first["fitness"]) == by_the_engine(
        "dots", genomes, overrides, seed=2
    )
    for scores in later:
        assert_same(scores, first)


def test_neither_the_genomes_nor_the_scores_are_shared_with_the_world():
    rows = ecosim.search_space("onemax").sample(3, seed=1)
    original, first = rows.copy(), ecosim.evaluate("onemax", rows)
    rows[:] = 0
    ecosim.evaluate("onemax", rows)["genes"][:] = 1
    assert (first["genes"] == original).all() and not rows.any()


def test_threads_may_call_it_at_once():
    batches = [ecosim.search_space("birds").sample(20, seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda rows: ecosim.evaluate("birds", rows), batches))
    for rows, scores in zip(batches, together, strict=True):
        assert_same(scores, ecosim.evaluate("birds", rows))


def test_it_uses_every_core_and_the_scores_do_not_depend_on_that(loads, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 12)
    rows = ecosim.search_space("robots").sample(40, seed=1)
    assert_same(ecosim.evaluate("robots", rows), ecosim.evaluate("robots", rows, threads=1))
    assert [threads for _, _, threads in loads] == [12, 1]


@pytest.mark.parametrize(
    ("world", "genomes", "message"),
    [
        ("mine.toml", np.zeros(3), r"found the shape \(3,\), but there should be a row for each genome"),
        ("mine.toml", np.zeros((2, 4)), r"genomes\[0\]: it has 4 genes, but it should have 3"),
        ("mine.toml", [0.5, 0.5, 0.5], r"genomes\[0\]: found 0.5, which is no genome"),
        ("mine.toml", [[0, 0, 0], [0, 0]], r"genomes\[1\]: it has 2 genes"),
        ("mine.toml", [ROWS[0], ROWS], r"genomes\[1\]: "),
        (
            "mine.toml",
            [[0, 0, 0], [0, np.nan, 0]],
            r"genomes\[1\]: gene 1 is nan, but it should be a number from 0 to 1",
        ),
        ("mine.toml", ROWS + np.array([[0], [np.inf]]), r"genomes\[1\]: gene 0 is inf"),
        ("mine.toml", [[0, 0, -0.1]], r"genomes\[0\]: gene 2 is -0.1"),
        ("mine.toml", [[0, 0, 10**400]], r"genomes\[0\]: .*too large"),
        ("mine.toml", [[0, "1", 0]], r"genomes\[0\]: it should be a list of numbers"),
        ("mine.toml", ROWS * 1j, r"genomes\[0\]: it should be a list of numbers"),
        ("mine.toml", [], "there are none"),
        ("mine.toml", "010", "it should be a list of genomes"),
        ("mine.toml", None, "it should be a list of genomes"),
        ("dots", [[0], [0, 0.5]], r"genomes\[1\]: gene 1 is 0.5, but it should be a whole number from 0 to 359"),
        ("dots", [[65_536 + 5]], r"genomes\[0\]: gene 0 is 65541"),
        ("dots", [[]], r"genomes\[0\]: it has 0 genes, but it should have from 1 to 10,000"),
        ("birds", [DNA, [DNA[0], [2, 40, 10, 181, 10]]], r"genomes\[1\]: elbow: a point is 181"),
        ("birds", [DNA, [DNA[0], [2, np.nan, 10, 18, 10]]], r"genomes\[1\]: elbow: the period is nan"),
        ("birds", [DNA, DNA[:1]], r"genomes\[1\]: it has 1 list, but it should have 2"),
        ("birds", DNA, r"genomes\[0\]: it has 9 genes"),
        ("forage", [[1]], r"it has no \[evolve\]"),
    ],
)
def test_a_bad_genome_is_named(world, genomes, message, write):
    write("mine.toml", VECTORS)
    with pytest.raises(ecosim.InputError, match=message):
        ecosim.evaluate(world, genomes)


def test_a_network_that_grows_must_be_a_valid_one():
    grows = {"brains.grows": True}
    rows = ecosim.search_space("robots", overrides=grows).sample(3, seed=1)
    written = rows.tolist()
    assert sorted(ecosim.evaluate("robots", rows, overrides=grows)["fitness"]) == by_the_engine(
        "robots", written, grows
    )
    rows[2, 0] = 1
    with pytest.raises(ecosim.InputError, match=r"genomes\[2\]: each link should lead to a neuron"):
        ecosim.evaluate("robots", rows, overrides=grows)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from([1, 2, 3, 2.5, 40, 40, 181]), max_size=6), max_size=3), st.integers(0, 2))
def test_many_dnas_at_once_are_read_as_each_is_alone(lists, kept):
    dna = [*DNA[:kept], *lists]
    try:
        expected = by_the_engine("birds", [dna])
    except ecosim.InputError:
        with pytest.raises(ecosim.InputError, match=r"genomes\[1\]"):
            ecosim.evaluate("birds", [DNA, dna])
    else:
        assert ecosim.evaluate("birds", [DNA, dna])["fitness"][1:].tolist() == expected


def test_a_mods_task_reads_each_genome_itself(write):
    source = """
        import numpy as np
        from ecosim.genetics import GenomeBatch, GenomeSpec, Task

        class Orders(Task):
            kind, fitness = GenomeSpec(3, 3, symbols=3), "first"

            def begin(self, genomes, elites):
                self.genes, self.lengths, self.over = genomes.genes, genomes.lengths, False

            def process(self, dt):
                self.over = True

            def outcome(self):
                return GenomeBatch(self.genes, self.lengths), {"genes": self.genes}, None

            def written(self, genes):
                return ["abc"[gene] for gene in genes]

            def read(self, written):
                if sorted(written) != [*"abc"]:
                    raise ValueError("it should have each letter once")
                return np.array(["abc".index(letter) for letter in written])

        def plugin(app):
            app.add_system(task := Orders(), phase="move")
            app.offer("task", "orders", task)
            app.offer("fitness", "first", lambda measures: measures["genes"][:, 0])
        """
    world, mods = write("mine.toml", "[evolve]\n"), [write("orders.py", source)]
    assert ecosim.evaluate(world, [[*"cab"], np.array([1, 0, 2])], mods=mods)["fitness"].tolist() == [2, 1]
    with pytest.raises(ecosim.InputError, match=r"genomes\[1\]: it should have each letter once"):
        ecosim.evaluate(world, np.array([[0, 1, 2], [0, 0, 2]]), mods=mods)


def test_a_failure_names_its_mod_and_spoils_no_later_call(write):
    source = """
        def plugin(app):
            app.offer("fitness", "sum", lambda measures: [1 / float(row[0]) for row in measures["genes"]])
        """
    world, mods = write("mine.toml", VECTORS), [write("inverse.py", source)]
    for _ in range(2):
        with pytest.raises(ecosim.RunError, match=r"inverse\.py.*ZeroDivisionError"):
            ecosim.evaluate(world, ROWS, mods=mods)
        assert ecosim.evaluate(world, ROWS[1:], mods=mods)["fitness"].tolist() == [4]


def test_a_world_that_ends_before_the_scores_is_an_error():
    class Stop(ecosim.System):
        def process(self, dt):
            self.world.stop("the lights went out")

    def stopping(app):
        app.add_system(Stop())

    with pytest.raises(ecosim.RunError, match="ended at tick 1, before the genomes were scored: the lights went out"):
        ecosim.evaluate("birds", [DNA], mods=[stopping])


def test_events_do_not_happen_and_that_is_said(loads):
    events = {"events": [{"tick": 1, "set": {"birds.sink": 50}}]}
    with pytest.warns(ecosim.EcosimWarning, match="its events do not happen"):
        scores = ecosim.evaluate("birds", [DNA], overrides=events)
    assert_same(scores, ecosim.evaluate("birds", [DNA]))
