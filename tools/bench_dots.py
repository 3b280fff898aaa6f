"""Dots beside a plain Python loop and DEAP. It needs the `bench` extra and an idle machine."""

from timing import compare, ecosim, peer, rate


def main() -> None:
    for world, other, unit, limit in (
        ("dots_classic", "python_dots", "steps", ("--generations", 5)),
        ("dots", "deap_dots", "evaluations", ("--evaluations", 50_000)),
    ):
        ours, theirs = [], []
        for seed in (1, 2, 3):
            result = ecosim(world, "--seed", seed, *limit)
            ours.append(result | {"steps": result["organism_ticks"]})
            theirs.append(peer(other, "--seed", seed, *limit))
        compare(f"{world} and {other}", unit, rate(ours, unit), rate(theirs, unit))
    for world in ("dots_classic", "dots"):
        crowd = ecosim(world, "--seed", 1, "--generations", 3, "--set", "evolve.population=100000")
        print(f"{world} with 100,000 dots, 3 generations: {crowd['seconds']:.1f} s, {crowd['peak']:,.0f} MB")


if __name__ == "__main__":
    main()
