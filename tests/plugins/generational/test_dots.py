import csv
import itertools
import math

import numpy as np
import pytest

import ecosim
from ecosim.genetics import Walk, WalkState
from tools.checks import oracles

WALL = [{"rect": [100, 290, 400, 20]}]
UP, RIGHT = 270, 0


def walked(genes, world="dots", **overrides):
    """The summary's `best` for one genome."""
    alone = {"evolve.population": 1, "evolve.founders": [genes]}
    changes = {key.replace("__", "."): value for key, value in overrides.items()}
    return ecosim.load(world, seed=1, overrides=alone | changes).run(generations=1).summary()["best"]


def test_a_dot_stops_within_reach_of_the_goal():
    best = walked([UP] * 200, "dots_classic", course__obstacles=[])
    assert (best["reached"], best["steps"], best["fitness"]) == (True, 103, 100 + 1 / 103)
    assert best["path"] == [[300, 570 - 5 * step] for step in range(104)]


@pytest.mark.parametrize(
    ("obstacle", "steps"),
    [
        ({"rect": [100, 290, 400, 22]}, 51),
        ({"rect": [300, 301, 400, 22], "anchor": "centre"}, 51),
        ({"rect": [500, 290, 400, 22], "anchor": "right"}, 51),
        ({"rect": [0, 311, 600, 0.001]}, 51),
        ({"segment": [0, 312, 600, 312]}, 51),
        ({"circle": [300, 312, 0.01]}, 51),
        ({"rect": [-50, -50, 700, 362]}, 51),
    ],
)
def test_a_dot_dies_at_the_thinnest_obstacle(obstacle, steps):
    best = walked([UP] * 200, "dots_classic", course__obstacles=[obstacle])
    assert (best["reached"], best["steps"]) == (False, steps)
    assert best["fitness"] == -(520 - 5 * steps) + 1 / steps


def test_a_dot_cannot_clip_a_corner_between_two_steps():
    assert walked([315] * 9, course__obstacles=[{"rect": [290, 560, 11.9, 8.4]}])["steps"] == 0


def test_a_dot_dies_at_the_edge_or_when_its_genes_run_out():
    assert walked([RIGHT] * 100)["path"][-1] == [600, 570]
    assert walked([RIGHT] * 10)["steps"] == 10


def test_a_dot_exactly_on_the_goal_has_a_finite_fitness():
    best = walked([5 * 11] * 200, "dots_inertia", course__goal=[400, 760], dots__reach=0.1)
    assert (best["reached"], best["steps"], best["fitness"]) == (True, 2, 1 / 16 + 10_000 / 4)


def test_pushes_add_up_to_the_top_speed():
    push_up_and_right = (5 + 1) * 11 + (5 - 4)
    path = np.array(walked([push_up_and_right] * 12, "dots_inertia")["path"])
    assert np.diff(path, axis=0).tolist() == [[min(step, 10), -min(4 * step, 10)] for step in range(1, 13)]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_archive_finds_the_shortest_way_round_the_wall(seed):
    summary = ecosim.load("dots", seed=seed).run(evaluations=25_000).summary()
    oracles.check_dot_path((600, 600), 5, WALL, summary["best"]["path"])
    assert summary["first_arrival"] <= 2_000
    assert len(summary["best"]["path"]) - 1 == summary["best"]["steps"] <= 132
    assert math.dist(summary["best"]["path"][-1], (300, 50)) <= 8


@pytest.mark.parametrize(
    ("course", "bound"), [("two_walls", 146), ("zigzag", 166), ("slalom", 198), ("trap", 152), ("sieve", 289)]
)
def test_the_archive_comes_within_three_per_cent_on_every_course(course, bound):
    simulation = ecosim.load(f"dots_{course}", seed=4).run()
    best, obstacles = simulation.summary()["best"], simulation.resolved()["course"]["obstacles"]
    oracles.check_dot_path((600, 600), 5, [{"rect": each["rect"]} for each in obstacles], best["path"])
    assert best["reached"]
    assert bound <= best["steps"] <= 1.03 * bound


def test_the_archive_is_blind_to_what_no_dot_has_met():
    """Inside a sealed box there may be anything."""
    box = {"rect": [20, 20, 60, 60]}
    paths = [
        ecosim.load("dots", seed=1, overrides={"course.obstacles": [*WALL, box, *hidden]})
        .run(generations=20)
        .summary()["best"]["path"]
        for hidden in ([], [{"circle": [50, 50, 10]}])
    ]
    assert paths[0] == paths[1]


def test_the_classic_algorithm_keeps_its_elites_and_its_numbers():
    simulation = ecosim.load("dots_classic", seed=2, overrides={"evolve.population": 101, "evolve.elites": 14})
    simulation.run(generations=12).run(ticks=1)
    [walk] = simulation.columns(Walk)
    assert sorted(walk.genome) == list(range(101))
    assert (walk.state == WalkState.ELITE).sum() == 14
    best = simulation.metrics()["best"]
    assert (np.diff(best) >= 0).all()
    assert best[-1] > best[0]
    oracles.check_dot_path((600, 600), 5, WALL, simulation.summary()["best"]["path"])


@pytest.mark.parametrize("world", ["dots", "dots_classic", "dots_inertia", "maze", "maze_classic", "onemax"])
def test_leaping_changes_nothing(world):
    def idle(app):
        app.add_system(ecosim.System())

    small = {"evolve.population": 20} | ({"dots.most_steps": 150} if world.startswith("dots") else {})
    leaping, stepping, uneven = (ecosim.load(world, seed=3, overrides=small, mods=mods) for mods in ([], [idle], []))
    for ticks in (1, 7, 192, 333):
        uneven.run(ticks)
    summaries = [each.summary() | {"seconds": 0} for each in (leaping.run(533), stepping.run(533), uneven)]
    assert summaries[0]["generations"] >= 2
    assert summaries[0] == summaries[1] == summaries[2]


def test_a_recorded_run_equals_a_headless_one_and_verifies(cli):
    run = "dots", "--headless", "--json", "--seed", 5, "--generations", 3
    assert cli(*run).json["state_hash"] == cli(*run, "--record", "dots.replay").json["state_hash"]
    assert cli("replay", "dots.replay", "--verify").code == 0


def test_a_watched_run_equals_a_headless_one(new_process, cli):
    run = "dots", "--json", "--seed", 5, "--generations", 2, "--set", "dots.most_steps=20"
    watched = new_process(*run, SDL_VIDEODRIVER="dummy")
    assert "no display" not in watched.err
    assert watched.json["state_hash"] == cli(*run, "--headless").json["state_hash"]


@pytest.mark.parametrize(("budget", "used"), [(0, 0), (299, 0), (300, 300), (1_000, 900)])
def test_evaluations_are_never_exceeded(cli, budget, used):
    assert cli("dots", "--headless", "--json", "--evaluations", budget).json["evaluations"] == used


@pytest.mark.parametrize("world", ["dots", "dots_classic", "dots_inertia", "maze", "onemax"])
def test_the_exported_champion_scores_its_fitness_again(cli, folder, world):
    run = cli(world, "--headless", "--json", "--seed", 1, "--generations", 6, "--out", "out").json
    with (folder / "out/metrics.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert [row["generation"] for row in rows] == ["1", "2", "3", "4", "5", "6"]
    assert max(float(row["best"]) for row in rows) == run["best"]["fitness"]
    assert cli("out/champion.toml", "--headless", "--json", "--seed", 9).json["best"] == run["best"]
    assert cli("out/world.toml", "--headless", "--json").json["state_hash"] == run["state_hash"]


def test_a_walled_off_goal_ends_at_its_budget(cli):
    wall = "course.obstacles=[{rect=[0, 290, 600, 20]}]"
    summary = cli("dots", "--headless", "--json", "--evaluations", 3000, "--set", wall).json
    assert (summary["evaluations"], summary["first_arrival"], summary["best"]["reached"]) == (3000, None, False)


def test_the_archive_takes_coarser_cells_than_would_fill_memory():
    assert ecosim.load("dots", seed=1, overrides={"dots.cell": 0.001}).run(generations=2).world.generations == 2


def test_thousands_of_obstacles_are_all_felt():
    centres = np.random.default_rng(1).uniform((0, 70), (600, 550), (3000, 2))
    posts = [{"circle": [x, y, 1.5]} for x, y in centres.tolist()]
    best = ecosim.load("dots", seed=1, overrides={"course.obstacles": posts}).run(generations=60).summary()["best"]
    oracles.check_dot_path((600, 600), 5, posts, best["path"])
    assert best["reached"]


def test_every_pair_of_classic_operators_runs():
    mutations = ["redraw", "add", "regrow", ["straighten", "bend"]]
    operators = ["truncation", "roulette", "tournament"], ["none", "midpoint", "one_point", "uniform"], mutations
    for number, chosen in enumerate(itertools.product(*operators)):
        overrides = dict(zip(("evolve.selection", "evolve.crossover", "evolve.mutation"), chosen, strict=True))
        overrides |= {"evolve.population": 1 + number % 7, "evolve.elites": number % 3, "dots.most_steps": 90}
        summary = ecosim.load("dots_classic", seed=number, overrides=overrides).run(generations=4).summary()
        oracles.check_dot_path((600, 600), 5, WALL, summary["best"]["path"])
        assert summary["evaluations"] == 4 * overrides["evolve.population"]


def test_a_mod_can_move_and_remove_dots():
    class Gale(ecosim.System):
        def process(self, dt):
            for body, walk in self.columns(ecosim.Body, Walk):
                self.despawn(body.ids[walk.genome % 2 == 0])
                self.world.move(body, (1, 0), walk.state == WalkState.LIVING)

    def gale(app):
        app.add_system(Gale(), phase="interact")

    overrides = {"evolve.population": 2, "evolve.founders": [[UP] * 20, [UP] * 10], "evolve.strategy": "classic"}
    best = ecosim.load("dots", seed=1, overrides=overrides, mods=[gale]).run(generations=1).summary()["best"]
    assert best["path"][-1] == [309, 520]


def test_a_mod_can_offer_operators_and_a_fitness(cli, write):
    mod = write(
        "east.py",
        """
        def all_east(genomes, spec, random):
            genomes.genes[:] = 0
            return genomes

        def plugin(app):
            app.offer("mutation", "east", all_east)
            app.offer("fitness", "eastmost", lambda measures: measures["position"][:, 0])
        """,
    )
    chosen = "--set", "evolve.mutation=east", "--set", "evolve.fitness=eastmost", "--set", "evolve.strategy=classic"
    assert cli("dots", "--headless", "--json", "--generations", 2, "--mod", mod, *chosen).json["best"]["fitness"] == 600


@pytest.mark.parametrize(
    ("offer", "message"),
    [
        ('"fitness", "bad", lambda measures: measures["distance"] * float("nan")', "NaN"),
        ('"fitness", "bad", lambda measures: 1.0', "shape"),
        (
            '"mutation", "bad", lambda genomes, spec, random: genomes._replace(genes=genomes.genes - 400)',
            "outside 0 to 359",
        ),
        (
            '"mutation", "bad", lambda genomes, spec, random: genomes._replace(lengths=genomes.lengths + 10**6)',
            "longer",
        ),
    ],
)
def test_a_faulty_operator_stops_the_run(cli, write, offer, message):
    mod, kind = write("faulty.py", f"def plugin(app): app.offer({offer})"), offer.split('"')[1]
    outcome = cli("dots_classic", "--headless", "--generations", 3, "--mod", mod, "--set", f"evolve.{kind}=bad")
    assert outcome.code == 1
    assert message in outcome.err


def test_a_fork_with_another_course_is_scored_afresh(cli):
    cli(
        "dots", "--headless", "--seed", 1, "--generations", 5, "--record", "open.replay", "--set", "course.obstacles=[]"
    )
    wall = "course.obstacles=[{rect=[100, 290, 400, 20]}]"
    best = cli("resume", "open.replay", "--headless", "--json", "--generations", 2, "--set", wall).json["best"]
    oracles.check_dot_path((600, 600), 5, WALL, best["path"])


@pytest.mark.parametrize(
    ("world", "setting", "message"),
    [
        ("dots", "course.start=[300, 300]", "course.start: [300.0, 300.0] is inside an obstacle; set one with --set"),
        ("dots", "course.goal=[900, 0]", "course.goal: [900.0, 0.0] is outside the arena"),
        ("dots", "course.file=nowhere.txt", "course.file: nowhere.txt: No such file"),
        ("dots", "evolve.strategy=archiv", "did you mean 'archive'?"),
        ("dots", "evolve.population=0", "evolve.population"),
        ("dots", "evolve.founders=[[1, 400]]", "evolve.founders[0]: each gene should be a whole number from 0 to 359"),
        ("dots", "dots=false", "needs one task"),
        ("dots_classic", "evolve.selection=roulete", "did you mean 'roulette'?"),
        ("dots_classic", "evolve.strategy=archive", "dots.grows=false"),
        ("dots_classic", "evolve.population=2000000", "too many"),
        ("dots_inertia", "evolve.mutation=bend", "needs genes that are headings"),
        ("onemax", "evolve.strategy=archive", "genomes that walk"),
        ("forage", "generations=3", "does not count generations"),
    ],
)
def test_bad_settings_are_refused(cli, world, setting, message):
    outcome = cli(world, "--headless", "--set", setting)
    assert outcome.code == 2
    assert message in outcome.err


def test_a_fork_that_its_genomes_do_not_fit_is_refused(cli):
    cli("dots_classic", "--headless", "--generations", 2, "--record", "run.replay", "--set", "dots.most_steps=50")
    outcome = cli("resume", "run.replay", "--headless", "--ticks", 9, "--set", "dots.genome=accelerations")
    assert outcome.code == 2
    assert "does not fit the changed settings" in outcome.err


@pytest.mark.parametrize("array", ["lookup", "entries", "stored", "counts"])
def test_a_keyframe_whose_archive_points_anywhere_is_an_error(cli, array):
    simulation = ecosim.load("dots", seed=1).run(generations=2)
    [archive] = [step.system for step in simulation.app.schedule.steps if step.name == "evolve.Archive"]
    getattr(archive, array)[...] = 30_000 if array == "stored" else 10**9
    with ecosim.record(simulation, "forged.replay"):
        pass
    assert cli("resume", "forged.replay", "--headless", "--generations", 2).code in (1, 2)


def test_until_a_dot_arrives_the_archive_searches_alike_under_the_opposite_fitness():
    def contrary(app):
        app.offer("fitness", "farthest", lambda measures: measures["distance"])

    stop = {"evolve.stop_on_arrival": True}
    usual = ecosim.load("dots", seed=1, overrides=stop).run().summary()
    opposite = ecosim.load("dots", seed=1, overrides=stop | {"evolve.fitness": "farthest"}, mods=[contrary]).run()
    assert opposite.summary()["first_arrival"] == usual["first_arrival"] > 300
    assert opposite.state_hash() == usual["state_hash"]
