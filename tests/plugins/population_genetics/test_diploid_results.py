"""The rows of tools/checks/diploid.py, at sizes that are quick and yet rule out the haploid or unlinked formula."""

import pytest

import ecosim
from tools.checks import diploid


@pytest.mark.parametrize(
    ("row", "size"),
    [
        (diploid.hardy_weinberg, {"size": 1_000, "replicates": 15}),
        (diploid.drift, {"size": 4, "generations": 6, "replicates": 150}),
        (diploid.lethal, {"size": 2_000, "replicates": 15}),
        (diploid.heterozygote_advantage, {"size": 1_000, "generations": 75, "replicates": 8}),
        (diploid.linkage, {"size": 2_000, "replicates": 15}),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_a_textbook_result_holds_and_its_rival_does_not(row, size):
    for result in row(**size):
        assert result.holds, result


@pytest.mark.parametrize("world", ["hardy_weinberg", "bottleneck"])
def test_a_lesson_records_resumes_and_forks_exactly(folder, world):
    smaller = {"wright_fisher.population.organism": 40}
    with ecosim.record(whole := ecosim.load(world, seed=1), "run.ecosim"):
        whole.run(50)
    resumed = ecosim.resume("run.ecosim", 25).run(25)
    assert ecosim.verify("run.ecosim") is None and resumed.state_hash() == whole.state_hash()
    assert resumed.sample() == whole.sample() and resumed.world.generations == whole.world.generations

    ecosim.change(changed := ecosim.load(world, seed=1).run(15), smaller)
    forked = ecosim.resume("run.ecosim", 15, overrides=smaller).run(10)
    assert forked.state_hash() == changed.run(10).state_hash() and forked.summary()["population"] == {"organism": 40}
