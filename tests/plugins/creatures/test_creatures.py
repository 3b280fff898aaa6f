import json
import math
import tomllib

import numpy as np
import pymunk
import pytest

import ecosim
from ecosim.genetics import Limb, Trial, TrialState
from ecosim.plugins.creatures import Push
from tests.support.paths import ROOT

WALKER = tomllib.loads((ROOT / "worlds/walkers.toml").read_text())["creatures"]
SMALL = {"evolve.population": 6, "creatures.seconds": 1}
STILL_FLYER = [[1, 1, 0, 0], [1, 1, 0, 0], [0.6]]
PAIR = [{"name": "one", "length": 1.0, "breadth": 0.5}, {"name": "other", "length": 1.0, "breadth": 0.5}]
HINGE = {"parent": "one", "child": "other"}


def tried(world, *dnas, mods=(), **creatures):
    overrides = {"evolve.population": len(dnas), "evolve.founders": list(dnas)}
    overrides |= {f"creatures.{key}": value for key, value in creatures.items()}
    return ecosim.load(world, seed=1, overrides=overrides, mods=mods)


def score(world, dna, **creatures):
    return tried(world, dna, **creatures).run(generations=1).summary()["best"]


def pair(curve, joint=None, **creatures):
    """Two limbs in line, far above the ground."""
    given = {"limbs": PAIR, "joints": [HINGE | (joint or {})], "height": 5000, "gravity": 0, "air": 0}
    return tried("flyers", [curve], **given | creatures)


def bend(simulation):
    (limb,) = simulation.columns(Limb)
    one, other = (complex(x, -y) for x, y in (limb.end - limb.position)[np.argsort(limb.part)])
    return np.angle(other / one, deg=True)


def pushing(force):
    class Wind(ecosim.System):
        def process(self, dt):
            for limb, push in self.columns(Limb, Push):
                push.force[:] = force(self.world.tick, limb.genome[:, None])

    def plugin(app):
        app.add_system(Wind(), phase="sense")

    return [plugin]


def test_a_walker_evolves_an_honest_gait():
    simulation = ecosim.load("walkers", seed=1).run(generations=12)
    champion = simulation.summary()["best"]
    assert champion["body_lengths"] > 8
    assert champion["fitness"] > 3 * simulation.metrics()["best"][0]
    assert score("walkers", champion["dna"]) == champion
    assert score("walkers", champion["dna"], substeps=2 * WALKER["substeps"])["fitness"] > 0.8 * champion["fitness"]
    assert abs(score("walkers", champion["dna"], strength=0)["body_lengths"]) < 1
    assert abs(score("walkers", champion["dna"], **{"ground.friction": 0})["distance"]) < 0.01
    assert score("walkers", champion["dna"], **{"ground.bumps": 3})["distance"] < champion["distance"] / 2


def test_a_flyer_evolves_an_honest_stroke():
    champion = ecosim.load("flyers", seed=1).run(generations=16).summary()["best"]
    assert champion["height"] > 2
    assert score("flyers", champion["dna"], substeps=16)["height"] > 0.8 * champion["height"]
    assert score("flyers", champion["dna"], air=0, seconds=3)["height"] == pytest.approx(-9.81 * 3**2 / 2, rel=0.01)
    assert score("flyers", STILL_FLYER)["height"] < -10


def test_a_motor_follows_its_curve_anticlockwise_within_its_speed_and_torque():
    assert bend(pair([2, 2, 0, 40, 0]).run(25)) == pytest.approx(20, abs=2)
    assert bend(pair([1, 2, 40, 40], {"speed": 30}).run(25)) == pytest.approx(15, abs=0.5)
    assert 0.1 < bend(pair([1, 2, 40, 40], {"torque": 0.01}).run(25)) < 3


def test_a_joint_stops_at_its_limit():
    twist = pushing(lambda tick, genome: [(0, 5), (0, -5)])
    joints = [HINGE | {"at": 0.5, "limits": [-10, 30]}]
    given = {"limbs": PAIR, "joints": joints, "height": 5000, "gravity": 0, "strength": 0}
    simulation = tried("flyers", [[1, 1, 0, 0]], mods=twist, **given)
    assert max(bend(simulation.run(1)) for _ in range(40)) == pytest.approx(30, abs=2)


def test_a_plate_falls_at_the_speed_that_its_drag_allows():
    simulation = pair([1, 1, 0, 0], {"torque": 1000}, gravity=9.81, air=1.2)
    before = simulation.run(200).columns(ecosim.Body)[0].position[0, 1]
    fallen = simulation.run(50).columns(ecosim.Body)[0].position[0, 1] - before
    assert fallen == pytest.approx(math.sqrt(2 * 2 * 9.81 / (1.2 * 1.28 * 1.0)), rel=0.01)


def test_air_as_thick_as_syrup_makes_no_energy():
    best = score("flyers", STILL_FLYER, air=10_000, seconds=2)
    assert -1 < best["height"] <= best["peak"] <= 0


def test_a_limp_creature_falls_as_it_does_with_pymunks_own_objects():
    limbs = [{"name": "one", "length": 1.0, "angle": 30}, {"name": "other", "length": 0.5, "angle": -20, "mass": 2}]
    simulation = tried("walkers", [[1, 1, 0, 0]], limbs=limbs, joints=[HINGE], height=0.5, strength=0)
    (limb,) = simulation.columns(Limb)
    space, ends = pymunk.Space(), np.stack([limb.position, limb.end], axis=1) * (1, -1)
    space.gravity, space.iterations, space.collision_slop = (0, -9.81), WALKER["iterations"], 0.002
    ground = pymunk.Segment(space.static_body, (-1e4, -1), (1e4, -1), 1)
    ground.friction, bodies = 0.8, []
    for (start, end), mass in zip(ends, (1, 2), strict=True):
        half = pymunk.Vec2d(*(end - start) / 2)
        bodies.append(body := pymunk.Body(mass, pymunk.moment_for_segment(mass, -half, half, 0.04)))
        body.position, shape = tuple((start + end) / 2), pymunk.Segment(body, -half, half, 0.04)
        shape.friction, shape.filter = 1, pymunk.ShapeFilter(group=1)
        space.add(body, shape)
    limit = pymunk.RotaryLimitJoint(*bodies, -math.pi / 4, math.pi / 4)
    space.add(ground, limit, pymunk.PivotJoint(*bodies, tuple(ends[1, 0])))
    for _ in range(40 * WALKER["substeps"]):
        space.step(0.02 / WALKER["substeps"])
    (limb,) = simulation.run(40).columns(Limb)
    middles = (limb.position + limb.end) / 2 * (1, -1)
    assert middles == pytest.approx(np.array([body.position for body in bodies]), abs=1e-6)


def test_a_heritable_length_shapes_the_limb_and_its_mirror():
    (limb,) = tried("flyers", [*STILL_FLYER[:2], [0.75]]).run(20).columns(Limb)
    assert np.hypot(*(limb.end - limb.position).T) == pytest.approx([0.3, 0.45, 0.75, 0.45, 0.75])


@pytest.mark.parametrize("world", ["walkers", "flyers"])
def test_a_score_does_not_depend_on_who_else_is_tried(world):
    crowd = ecosim.load(world, seed=4, overrides=SMALL).run(generations=1)
    task = crowd.app.offers.of("task")["creature"]
    for genes, position in zip(task.genes, crowd.columns(ecosim.Body)[0].position, strict=True):
        alone = tried(world, task.written(genes), seconds=1).run(generations=1)
        assert alone.columns(ecosim.Body)[0].position.tolist() == [position.tolist()]


@pytest.mark.parametrize("world", ["walkers", "flyers"])
def test_threads_and_leaps_do_not_change_the_run(world):
    bumpy = SMALL | {"creatures.ground.bumps": 0.2}
    one, two, stepping = (ecosim.load(world, seed=2, overrides=bumpy, threads=threads) for threads in (1, 2, 2))
    for _ in range(130):
        stepping.run(1)
    assert one.run(130).state_hash() == two.run(17).run(113).state_hash() == stepping.state_hash()


@pytest.mark.parametrize("world", ["walkers", "flyers", "birds"])
def test_a_run_cut_in_mid_generation_resumes_to_the_same_state(cli, world):
    short = "birds.frames=50" if world == "birds" else "creatures.seconds=1"
    run = world, "--headless", "--seed", 3, "--set", "evolve.population=6", "--set", short, "--json"
    cli(*run, "--ticks", 75, "--record", "cut.replay")
    whole = cli(*run, "--ticks", 160).json
    for further in (("--ticks", 85), ("--from-tick", 50, "--ticks", 110)):
        resumed = cli("resume", "cut.replay", "--headless", "--json", *further).json
        assert (resumed["state_hash"], resumed["best"]) == (whole["state_hash"], whole["best"])
    assert cli("replay", "cut.replay", "--verify").code == 0


def test_a_mods_pushes_move_creatures_and_survive_a_resume(tmp_path):
    wind = pushing(lambda tick, genome: (20 * (tick > 55) * (tick % 3), 0))
    whole, cut = (ecosim.load("flyers", seed=1, overrides=SMALL, mods=wind) for _ in range(2))
    with ecosim.record(cut, tmp_path / "cut.replay"):
        cut.run(75)
    assert ecosim.resume(tmp_path / "cut.replay", mods=wind).run(25).state_hash() == whole.run(100).state_hash()
    assert whole.columns(ecosim.Body)[0].position[:, 0].min() > 5


@pytest.mark.parametrize("change", [{"seconds": 0.2}, {"gravity": 1}, {"limbs": PAIR, "joints": [HINGE]}])
def test_a_fork_in_mid_generation_goes_on_with_its_own_settings(tmp_path, change):
    with ecosim.record(cut := ecosim.load("walkers", seed=1, overrides=SMALL), tmp_path / "cut.replay"):
        cut.run(75)
    fork = ecosim.resume(tmp_path / "cut.replay", overrides={f"creatures.{key}": each for key, each in change.items()})
    champion = fork.run(generations=3).summary()["best"]
    assert score("walkers", champion["dna"], **{"seconds": 1} | change) == champion


@pytest.mark.parametrize("force", [1e8, 1e300, 1e308])
def test_a_creature_that_blows_up_scores_worst_and_the_run_goes_on(force):
    blast = pushing(lambda tick, genome: np.where(genome == 1, force, 0))
    simulation = ecosim.load("walkers", seed=1, overrides=SMALL, mods=blast).run(generations=3)
    (trial,) = simulation.columns(Trial)
    assert trial.genome[trial.state == TrialState.BROKEN].tolist() == [1]
    assert abs(simulation.summary()["best"]["fitness"]) < 3


def test_a_world_in_which_all_blow_up_still_runs(cli):
    limbs = "[{name='one', length=100, mass=1e4}, {name='other', length=0.01, mass=0.001, radius=0.001, angle=-90}]"
    changes = f"limbs={limbs}", "joints=[{parent='one', child='other', torque=1e6}]", "gravity=1000", "height=9000"
    sets = [part for change in changes for part in ("--set", f"creatures.{change}")]
    run = cli("walkers", "--headless", "--generations", 2, "--json", *sets).json
    assert (run["generations"], run["best"]["fitness"]) == (2, None)


def test_a_goal_is_the_weighted_sum_of_the_measures():
    goal = {"distance": -2.0, "effort": -0.01, "tilt": 0.5, "peak": 3.0}
    best = (
        ecosim.load("walkers", seed=1, overrides=SMALL | {"creatures.goal": goal}).run(generations=1).summary()["best"]
    )
    assert best["fitness"] == pytest.approx(sum(weight * best[name] for name, weight in goal.items()))
    assert min(best["effort"], best["tilt"]) > 0


THIRD = {"name": "third", "length": 1}


@pytest.mark.parametrize(
    ("change", "key", "problem"),
    [
        ({"joints": [HINGE | {"child": "tail"}]}, "joints[0].child", "unknown limb 'tail'; the limbs are one, other"),
        ({"joints": [HINGE | {"parent": "tail"}]}, "joints[0].parent", "unknown limb 'tail'"),
        ({"limbs": [PAIR[0], PAIR[1] | {"length": 0}]}, "limbs[1].length", "found 0"),
        ({"limbs": [PAIR[0], PAIR[1] | {"heritable": [0, 2]}]}, "limbs[1].heritable[0]", "found 0"),
        ({"limbs": [PAIR[0], PAIR[1] | {"heritable": [2, 3]}]}, "limbs[1].heritable", "around 1"),
        ({"limbs": [PAIR[0], PAIR[1] | {"mass": 0}]}, "limbs[1].mass", "found 0"),
        ({"limbs": [PAIR[0], PAIR[1] | {"lenght": 1}]}, "limbs[1].lenght", "did you mean 'length'"),
        ({"limbs": [PAIR[0], PAIR[0]]}, "limbs[1].name", "'one' already"),
        ({"limbs": []}, "limbs", "from 2 to 64"),
        ({"limbs": [*PAIR, THIRD]}, "joints", "no chain of joints leads from 'one' to 'third'"),
        ({"joints": [HINGE | {"parent": "other"}]}, "joints", "no chain of joints"),
        ({"joints": [HINGE, HINGE]}, "joints[1].child", "hangs from an earlier joint"),
        ({"joints": [HINGE | {"child": "one"}]}, "joints[0].child", "is the first limb"),
        ({"joints": [HINGE | {"limits": [10, -10]}]}, "joints[0].limits", "around 0"),
        ({"joints": [HINGE | {"mirrors": "other"}]}, "joints[0].mirrors", "the limbs with a curve are none"),
        ({"joints": [HINGE | {"torque": 0}]}, "joints", "no movement to evolve"),
        ({"goal.distance": 0}, "goal", "every weight is 0"),
        ({"goal.hieght": 1}, "goal.hieght", "did you mean 'height'"),
        ({"seconds": 1e6}, "seconds", "100,000"),
    ],
)
def test_a_bad_creature_is_a_clear_error(cli, change, key, problem):
    changes = {"limbs": PAIR, "joints": [HINGE]} | change
    sets = [f"--set=creatures.{name}={json.dumps(value).replace(':', ' =')}" for name, value in changes.items()]
    outcome = cli("walkers", "--headless", *sets)
    assert outcome.code == 2
    assert f"creatures.{key}:" in outcome.err
    assert problem in outcome.err
