"""What evolves in forage over eight seeds, and whether the large worlds hold their populations."""

import ecosim


def main() -> None:
    for seed in range(1, 9):
        simulation = ecosim.load("forage", seed=seed).run(20_000)
        population, traits = simulation.metrics()["organism.population"], simulation.summary()["traits"]["organism"]
        ratios = ", ".join(f"{gene} x{trait['mean'] / trait['first']:.2f}" for gene, trait in traits.items())
        print(f"seed {seed}: population {population.min():.0f} to {population.max():.0f}; {ratios}", flush=True)
    for world in ("forage_10k", "forage_100k"):
        population = ecosim.load(world, seed=1).run(5_000).metrics()["organism.population"]
        print(f"{world}: population {population.min():,.0f} to {population.max():,.0f}", flush=True)


if __name__ == "__main__":
    main()
