"""What a report and the terminal say about real sweeps."""

import json
import re
import shutil

import pytest

from tests.support.paths import FIXTURES

EARLIER = FIXTURES / "results_0_1_0"
SMALL = 'world = "forage"\nticks = 20\nseeds = 2\n'
WALLED_OFF = """
world = "dots"
generations = 2
seeds = 2
set = { "evolve.population" = 20, "course.obstacles" = [{ rect = [0, 290, 600, 20] }] }
"""
KILLER = """
import ecosim

class Frost(ecosim.System):
    def process(self, dt):
        for body, _ in self.columns(ecosim.Body, ecosim.Genome):
            if self.world.tick == {tick}:
                self.despawn(body.ids[:1], {cause})

def plugin(app):
    app.add_system(Frost())
"""


def claim(metric, rest="below = 1000"):
    return f'[[claims]]\nmetric = "{metric}"\n{rest}\n'


def test_a_trait_that_rises_less_than_its_neutral_gene_is_held_and_not_selected_downwards(sweep, report):
    sweep("""
        world = "forage"
        ticks = 5000
        seeds = 8
        set.prefabs.organism.genome.speed = { min = 0.5, max = 16, start = [0.5, 1.5], step = 3 }
    """)
    text = report().text
    speed = r"Speed rose from \S+ to (\S+)\. Mutation and drift alone took its neutral gene to (\S+)\. "
    speed += "Selection (holds|has)"
    own, neutral, _ = re.search(speed, text).groups()
    assert float(own) < float(neutral)
    assert re.search(
        r"Size fell from \S+ to \S+ Mutation and drift alone took its neutral gene to \S+ Selection lowered it", text
    )
    assert re.search(r"The control gene [^A-Z]* Mutation [^A-Z]* Drift could explain the difference", text)
    assert text.count("selected downwards") == 1


def test_selection_that_moves_no_mean_is_found_and_a_fixed_gene_gets_no_verdict(sweep, report, write):
    write(
        "middle.py",
        """
        import ecosim

        class Cull(ecosim.System):
            def process(self, dt):
                for genome in self.columns(ecosim.Genome):
                    self.despawn(genome.ids[abs(genome.tint - 5) > 1], "too odd")

        def plugin(app):
            app.add_gene("tint", min=0, max=10, start=(4, 6), step=1)
            app.add_system(Cull())
        """,
    )
    sweep(
        """
        world = "forage"
        ticks = 800
        seeds = 10
        set.prefabs.organism.genome.sense = { min = 1, max = 5, start = [4, 4], step = 0 }
        set.prefabs.organism.genome.size.step = 0
        vary.behaviour.detour = [1, 2]
        """,
        "--mod",
        "middle.py",
    )
    text = report().text
    assert re.search(r"Tint [^A-Z]* Mutation [^A-Z]* Selection keeps it less varied than its neutral gene", text)
    assert "No verdict Sense stayed at 4.00. All organisms had the same value, so there is nothing to test." in text
    assert re.search(r"No verdict Size went from [^A-Z]* Drift alone [^A-Z]* It has step = 0", text)
    assert "depend" not in text


BREEDER = """
import ecosim

class Breed(ecosim.System):
    def process(self, dt):
        for genome in self.columns(ecosim.Genome):
            {rule}

def plugin(app):
    app.add_gene("tint", min=0, max=100, start=(4, 6), step=1)
    app.add_system(Breed())
"""


@pytest.mark.parametrize(
    ("rule", "is_tested"),
    [
        ("genome.tint[:] += 0.01", False),
        ('self.hatch(genome, [0, 1, 2], fields={"genome.tint": genome.tint[:3] + 0.5})', False),
        ('self.spawn("organism", 1, genes={"tint": genome.tint.max() + 0.1})', False),
        ("self.hatch(genome, [0])", True),
        ('self.spawn("organism", 1)', True),
    ],
)
def test_a_gene_that_a_mod_passes_on_by_its_own_rules_gets_no_verdict(rule, is_tested, sweep, report, write):
    sweep('world = "forage"\nticks = 160\nseeds = 6', "--mod", write("breed.py", BREEDER.format(rule=rule)))
    text = report().text
    assert bool(re.search(r"Tint [^A-Z]* A mod changes it or passes it on by rules", text)) != is_tested
    assert text.count("so it cannot be tested") == (not is_tested)


def test_a_mod_that_reads_every_gene_runs_in_a_sweep_as_it_does_alone(sweep, rows, write, cli):
    rule = "self.despawn(genome.ids[: len(self.world.genes(genome.prefab)) // 4])"
    outcome = sweep(SMALL, "--mod", write("breed.py", BREEDER.format(rule=rule)))
    assert "no verdicts on selection" in outcome.err
    alone = cli("forage", "--headless", "--json", "--seed", 1, "--ticks", 20, "--mod", "breed.py").json
    assert rows()[0]["state_hash"] == alone["state_hash"]


def test_a_random_key_that_does_nothing_has_no_effect(sweep, report):
    sweep("""
        world = "forage"
        ticks = 400
        seeds = 3
        samples = 20
        [vary]
        "behaviour.detour" = { random = [0, 5] }
        "food.count" = { random = [20, 100], whole = true }
    """)
    text = report().text
    assert "No effect found behaviour.detour" in text
    assert re.search(
        r"Has an effect food.count ?Population: about \d+ higher when it is near 9\d than when it is near 2\d", text
    )
    assert re.search(r"Population 0% \(0%\) 9\d% \(9\d%\)", text)
    assert "The probability of a false alarm among these effects is at most 5%, counting 2 keys" in text
    assert "Each line averages several combinations" in text and "behaviour.detour 0" not in text


def test_each_species_outcome_comes_first(sweep, report):
    outcome = sweep(f"""
        world = "predators"
        ticks = 30
        seeds = 3
        set.diet.species.hunter.size_advantage = 100
        vary.prefabs.hunter.energy.level = [0.01, 400]
        {claim("hunter.extinct", "below = 1")}
    """)
    lines = outcome.out.splitlines()
    assert lines[1].startswith("hunter: It died out in 3 of 6 runs.")
    assert lines[2].startswith("prey: It survived in all 6 runs")
    assert lines[3].startswith("Does not hold: hunter.extinct")
    text = report().text
    assert text.index("hunter It died out in 3 of 6 runs.") < text.index("Claims") < text.index("The evidence")


def test_a_species_that_never_lived_did_not_die_out(sweep, report):
    assert "hunter" not in sweep('world = "predators"\nticks = 2\nseeds = 2\nset.spawn.hunter = 0').out
    assert "of hunter went" not in report().text


def test_births_that_have_stopped_are_reported(sweep, report):
    outcome = sweep("""
        world = "forage"
        ticks = 1500
        seeds = 2
        set.size = [15, 15]
        set.food.count = 0
        set.metabolism = { upkeep = 0, effort = 0 }
        set.prefabs.organism.energy.level = 160
        vary.reproduction.children = [0, 2]
    """)
    expected = re.search(r"Births stopped in 4 of 4 runs: there was none after tick [\d,]+\.", outcome.out)[0]
    assert expected in report().text


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (SMALL + claim("organism.deaths.starvation"), "did you mean 'organism.deaths.starved'?"),
        (SMALL + claim("organism.deaths.hunted"), "'organism.deaths.starved'?"),
        (SMALL.replace("forage", "predators") + claim("prey.deaths.eaten"), "did you mean 'prey.deaths.hunted' or"),
        (WALLED_OFF + claim("best.stpes"), "did you mean 'best.steps'?"),
        (WALLED_OFF + claim("extinct"), "unknown metric"),
        ('world = "onemax"\n' + claim("best.steps"), "unknown metric"),
    ],
)
def test_a_claim_on_a_metric_that_cannot_exist_is_refused(text, advice, sweep, folder):
    outcome = sweep(text)
    assert (outcome.code, advice in outcome.err) == (2, True), outcome.err
    assert not (folder / "out").exists()


@pytest.mark.parametrize(
    ("cause", "tick", "claimed", "expected"),
    [
        ('"frozen"', 99, "starved", "Holds"),
        ('"frozen"', 99, "frozen", "Holds"),
        ('cause="frozen"', 99, "frozne", "did you mean 'organism.deaths.frozen'?"),
        ('"frozen" if dt else "thawed"', 99, "thawed", "Holds"),
        ('f"frost {self.world.tick}"', 5, "frost 5", "Holds"),
        ('f"frost {self.world.tick}"', 5, "frost5", "Undecided"),
    ],
)
def test_a_cause_of_death_that_never_occurred_is_0_only_if_it_could_have(cause, tick, claimed, expected, sweep, write):
    write("frost.py", KILLER.format(cause=cause, tick=tick))
    outcome = sweep(SMALL + claim(f"organism.deaths.{claimed}"), "--mod", "frost.py")
    assert expected in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("claimed", "expected"), [("old age", "Holds"), ("old", "did you mean 'organism.deaths.old age'?")]
)
def test_the_causes_of_a_system_function_are_found_too(claimed, expected, sweep):
    outcome = sweep(SMALL + claim(f"organism.deaths.{claimed}"), "--mod", "ageing")
    assert expected in outcome.out + outcome.err


def test_a_champion_that_never_arrived_has_no_steps(sweep, report, rows):
    outcome = sweep(WALLED_OFF + claim("best.steps"))
    assert "Does not hold: best.steps is below 1000" in outcome.out and "2 had no value" in outcome.out
    assert [row["best.steps"] for row in rows()] == [None, None]
    assert "The goal It was not reached in any run." in report().text


def test_an_account_of_the_ledger_that_was_never_used_is_0(sweep):
    eaten = claim("ledger.organism.eaten", 'above = { "food.count" = 0 }')
    assert "Holds: ledger.organism.eaten" in sweep(SMALL + "vary.food.count = [40, 0]\n" + eaten).out


def test_a_claim_that_depends_on_failed_runs_is_undecided_and_one_on_few_seeds_is_called_weak(sweep, write):
    comparison = claim("organism.population", 'above = { "spawn.organism" = 5 }')
    outcome = sweep(SMALL + "vary.spawn.organism = [5, 9]\n" + comparison)
    assert "weak evidence: 25% of experiments would do as well with no real difference" in outcome.out
    write("frost.py", KILLER.format(cause="1 / 0", tick=1))
    assert "Undecided: " in sweep(SMALL + claim("organism.population"), "--mod", "frost.py", out="failed").out


def test_the_users_own_metrics_come_before_the_ledger_and_keep_their_names(sweep, report, write):
    write(
        "own.py",
        """
        def plugin(app):
            app.add_metric("steps", lambda world: world.births("organism") + 1)
            app.add_metric("pest.control", lambda world: world.births("organism") + 2)
            app.add_report(lambda world: {"tally": world.births("organism") + 3, "constant": 7})
        """,
    )
    sweep('world = "forage"\nticks = 200\nseeds = 2\nset.lines = true\nvary.food.count = [10, 80]', "--mod", "own.py")
    page = report()
    assert {f"{name}, by food.count" for name in ("steps", "pest.control", "tally")} <= page.charts.keys()
    assert not [title for title in page.charts if "ledger" in title or ".id" in title or "goal" in title]
    assert page.text.index("constant 7.00") < page.text.index("ledger.organism")


@pytest.mark.parametrize(("cause", "expected"), [("starved", "Holds"), ("starvation", "Undecided")])
def test_a_sweep_that_an_earlier_version_wrote_is_judged_by_the_same_rules(cause, expected, report, folder):
    shutil.copytree(EARLIER / "sweep", folder / "out")
    design = json.loads((folder / "out/sweep.json").read_text(encoding="utf-8"))
    design["claims"] = [{"metric": f"organism.deaths.{cause}", "below": 1}]
    (folder / "out/sweep.json").write_text(json.dumps(design), encoding="utf-8")
    text = report().text
    assert f"{expected} organism.deaths.{cause}" in text
    assert "organism It survived in all 4 runs" in text


def test_a_sweep_from_a_replay_says_that_its_totals_began_before_the_fork(cli, sweep, report):
    cli("forage", "--headless", "--seed", "1", "--ticks", "30", "--record", "past.ecosim")
    outcome = sweep('replay = "past.ecosim"\nticks = 5\nseeds = 2\n')
    for text in (outcome.out, report().text):
        assert "Totals, such as births, deaths and generations, include the 30 ticks of the replay." in text


def test_selection_holds_nothing_among_survivors_that_no_longer_breed(sweep, report):
    sweep('world = "forage"\nticks = 1500\nseeds = 6\nset = { "food.count" = 0, "spawn.organism" = 160 }\n')
    text = report().text
    assert "Births stopped in 6 of 6 runs" in text
    assert "Selection lowered it." in text
    assert "holds it" not in text
    low = re.search(r"organism\.population \S+ \((\S+) to", text).group(1)
    assert float(low) >= 0


@pytest.mark.parametrize("cause", ['"reproduction.mutation_chance" = 0', '"metabolism.effort" = 200'])
def test_mutation_is_not_named_where_there_was_none(sweep, report, cause):
    sweep(f'world = "forage"\nticks = 300\nseeds = 2\nset = {{ "food.count" = 0, {cause} }}\n')
    text = report().text
    assert "Drift alone took its neutral gene" in text
    assert "Mutation and drift" not in text


def test_where_all_die_out_the_time_that_they_lasted_is_tested(sweep, report):
    sweep('world = "forage"\nticks = 3000\nseeds = 6\nset."food.count" = 0\nvary."metabolism.effort" = [20, 200]\n')
    text = report().text
    assert "for at most 3,000 ticks" in text
    assert re.search(r"Ticks until the run ended: about \S+ higher with 20 than with 200", text)
    assert "Each measure had the same value" not in text


def test_a_claim_on_several_combinations_names_the_one_that_fails(sweep):
    outcome = sweep(SMALL + 'vary."spawn.organism" = [10, 80]\n' + claim("organism.population", "below = 50"))
    assert "true in 0 of 2 seeds with spawn.organism = 80, its weakest combination" in outcome.out


def test_one_seed_gives_no_p_value(sweep, report):
    sweep('world = "forage"\nticks = 1\nseeds = 1\nvary."spawn.organism" = [10, 80]\n')
    assert "80 80.0 +70.0 \N{EN DASH} 1" in report().text


def test_the_interval_of_a_frequency_stays_between_0_and_1(sweep, report):
    sweep('world = "drift"\ngenerations = 10\nseeds = 2\n')
    low, high = re.search(r"alleles\.frequency \S+ \((\S+) to (\S+)\)", report().text).groups()
    assert 0 <= float(low) < float(high) <= 1
    assert float(low) == 0 or float(high) == 1


def test_a_run_that_finished_no_generation_has_not_missed_the_goal(cli, report):
    cli("dots", "--headless", "--ticks", "0", "--out", "out")
    text = report().text
    assert "No generation was finished" in text
    assert "never reached" not in text
