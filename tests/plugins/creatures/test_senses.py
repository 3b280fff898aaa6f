"""Creatures that have a brain: what they sense, and the ground that they meet."""

import numpy as np
import pytest

import ecosim
from ecosim.plugins.creatures.terrain import RADIUS, Terrain, distance_to_ground, touches_ground

SMALL = {"evolve.population": 4, "creatures.seconds": 1}


def episode(**settings):
    overrides = {f"creatures.{key}": value for key, value in settings.items()}
    return (
        ecosim.load("hikers", overrides=overrides).app.offers.of("task")["creature"].episode(np.random.default_rng(1))
    )


def sensed(episode):
    return dict(zip(episode.inputs, episode.observe(), strict=True))


def gaps(points, rods):
    """How far each point, a complex number, is above the ground."""
    starts, ends = rods[:, 0] + 1j * rods[:, 1], rods[:, 2] + 1j * rods[:, 3]
    offsets, along = points[:, None] - starts, ends - starts
    return abs(offsets - (offsets / along).real.clip(0, 1) * along).min(axis=1) - RADIUS


@pytest.mark.parametrize("seed", range(10))
def test_rays_and_contacts_agree_with_a_search_along_their_length(seed):
    random, steps = np.random.default_rng(seed), np.linspace(0, 2, 4001)
    rods = Terrain(bumps=0.6, count=8).rods(seed)
    for _ in range(10):
        eye, along = complex(random.uniform(0, 10), random.uniform(-1.5, -0.7)), np.exp(1j * random.uniform(0, np.pi))
        above = gaps(eye + steps * along, rods)
        expected = steps[(above <= 0).argmax()] if above.min() <= 0 else 2
        assert distance_to_ground(rods, eye.real, eye.imag, along.real, along.imag, 2.0) == pytest.approx(
            expected, abs=1e-3
        )
        end = eye + 0.5 * along
        limb = np.array([eye.real, eye.imag, end.real, end.imag])
        assert touches_ground(rods, limb, 0.1) == (above[:1001].min() <= 0.1)


def test_a_falling_creature_senses_its_height_its_speed_and_its_landing():
    falling = episode(height=1, ground={"bumps": 0})
    at_rest = np.array([0, 0.8, 0, 0.8])  # the knees bend from -90 to 10 degrees
    first = sensed(falling)
    for _ in range(10):
        falling.step(at_rest)
    later = sensed(falling)
    # Each step of 0.01 s moves it at the speed that it had before, so it falls a little less than g t² / 2.
    assert 2 * (first["ray -90"] - later["ray -90"]) == pytest.approx(9.81 * 0.2 * 0.19 / 2, rel=0.01)
    assert 4 * later["speed up"] == pytest.approx(-9.81 * 0.2, rel=0.01)
    assert not any(value for name, value in later.items() if name.endswith("contact"))
    for _ in range(40):
        falling.step(at_rest)
    assert [name for name, value in sensed(falling).items() if name.endswith("contact") and value] == [
        "hind shin contact",
        "fore shin contact",
    ]


def test_a_joints_angle_follows_its_output():
    floating, actions = episode(height=100, gravity=0), np.array([0.5, -0.3, -0.8, 0.1])
    for _ in range(100):
        floating.step(actions)
    assert [sensed(floating)[f"{name} angle"] for name in floating.outputs] == pytest.approx(actions, abs=0.02)


def test_each_generation_meets_other_bumps_which_do_not_depend_on_the_strategy():
    def patterns(strategy):
        simulation = ecosim.load("hikers", seed=1, overrides=SMALL | {"evolve.strategy": strategy})
        return [simulation.run(generations=1).app.offers.of("task")["creature"].pattern for _ in range(4)]

    assert patterns("classic") == patterns("cma") and len(set(patterns("classic"))) == 4


def test_only_a_brain_with_senses_moves_otherwise_at_another_height():
    def efforts(inputs):
        settings = {"creatures": {"senses": {"inputs": inputs}, "gravity": 0, "seconds": 1}}
        genes = ecosim.search_space("hikers", overrides=settings).sample(1, seed=1)
        at = (settings | {"creatures.height": height} for height in (0.8, 100))
        return [ecosim.evaluate("hikers", genes, overrides=each)["effort"][0] for each in at]

    (low, high), (seeing_low, seeing_high) = efforts(["clock"]), efforts(["clock", "rays"])
    assert low == pytest.approx(high) and seeing_low != pytest.approx(seeing_high, rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"creatures.senses.inputs": ["smell"]}, r"creatures\.senses\.inputs"),
        ({"creatures.senses.rays": [10, 10]}, "none twice"),
        ({"brains": False}, "creatures.curves: is missing"),
        ({"evolve.mutation": "reshape"}, "with .brains. a creature has none"),
    ],
)
def test_bad_senses_are_refused(settings, message):
    with pytest.raises(ecosim.InputError, match=message):
        ecosim.load("hikers", overrides=settings)
