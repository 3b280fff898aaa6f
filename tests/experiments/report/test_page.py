import json
import os
import shutil
import subprocess

import pytest

HOSTILE = '</title><script>console.log("run")</script><img src=x> {{ 7*7 }} $\\frac$ & 猫'
GRID = f"""
title = {json.dumps(HOSTILE)}
world = "forage"
ticks = 300
seeds = 2
[set]
prefabs.organism.energy.level = 25
[vary]
"food.count" = [0, 200]
description = ["plain", {json.dumps(HOSTILE)}]
[[claims]]
says = {json.dumps(HOSTILE)}
metric = "organism.population"
above = {{ "food.count" = 0 }}
[[claims]]
metric = "extinct"
below = 1
"""


def test_a_report_on_two_keys_keeps_text_as_text_and_opens_cleanly_in_a_browser(sweep, report, folder):
    sweep(GRID)
    page = report()
    assert "script" not in page.tags
    assert page.text.startswith(HOSTILE)
    assert f"Holds {HOSTILE}" in page.text
    assert "Does not hold extinct is below 1" in page.text
    assert "organism It died out in 4 of 8 runs." in page.text
    assert "2 of 2 100% (16% to 100%)" in page.text
    assert "It takes at least 6 seeds" in page.text
    assert {"Population, over time", "Mean size, by food.count", "Population, as a heat map"} <= page.charts.keys()
    assert '"</title' in "".join(page.charts["Population, as a heat map"].itertext())
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed, so the report was not opened in it")

    def console(path):
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
        flags += " --no-sandbox" * (os.geteuid() == 0)
        command = [chromium, *flags.split(), f"--user-data-dir={folder / f'profile-{path.stem}'}", path.as_uri()]
        done = subprocess.run(command, capture_output=True, text=True, timeout=240, check=True)
        assert "Selection or drift?" in done.stdout
        return [line for line in done.stderr.splitlines() if "CONSOLE" in line]

    assert console(folder / "out/report.html") == []
    spoilt = (folder / "out/report.html").read_text(encoding="utf-8") + '<img src="absent.png">'
    (folder / "spoilt.html").write_text(spoilt, encoding="utf-8")
    assert "Content Security Policy" in "".join(console(folder / "spoilt.html"))


def test_a_report_on_random_samples_of_a_generational_world(sweep, report):
    sweep("""
        world = "onemax"
        generations = 3
        seeds = 2
        samples = 12
        vary.evolve.mutation_chance = { random = [0.001, 0.5], log = true }
    """)
    page = report()
    assert "Median fitness in a generation, by evolve.mutation_chance" in page.charts
    assert "drift" not in page.text
    assert "Each line averages several combinations" in page.text


@pytest.mark.parametrize(
    ("world", "expected"), [("forage", "Only a sweep of several seeds"), ("onemax", "generations")]
)
def test_a_report_on_one_run(world, expected, cli, report, folder):
    summary = cli(world, "--headless", "--seed", 3, "--ticks", 25, "--out", "out", "--json").json
    page = report()
    assert page.charts
    assert expected in page.text
    assert summary["state_hash"] in page.text


def test_a_report_on_runs_that_all_failed_or_a_run_that_was_broken_off(sweep, report, write, cli, folder):
    system = "import ecosim\nclass Bad(ecosim.System):\n def process(self, dt): 1 / 0\n"
    write("bad.py", system + "def plugin(app): app.add_system(Bad())")
    assert sweep(GRID, "--mod", "bad.py").code == 1
    assert "8 runs failed" in (page := report()).text
    assert "ZeroDivisionError" in page.text
    shutil.rmtree(folder / "out")
    assert cli("forage", "--headless", "--mod", "bad.py", "--out", "out").code == 1
    assert "it was broken off" in report().text


@pytest.mark.parametrize("name", ["sweep.json", "runs.parquet", "series.parquet"])
def test_a_damaged_folder_is_named(name, sweep, cli, folder):
    assert "no such folder" in cli("report", "out").err
    sweep('world = "forage"\nticks = 1\nseeds = 1')
    (folder / "out" / name).write_text("{")
    outcome = cli("report", "out")
    assert (outcome.code, name in outcome.err) == (2, True)
