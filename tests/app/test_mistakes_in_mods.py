"""The mistakes that a mod's author makes: each is explained, or does what was meant."""

import copy

import pytest

import ecosim


def load(*mods, **overrides):
    return ecosim.load("forage", seed=1, mods=mods, overrides=overrides)


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy])
def test_a_view_is_not_copied_and_stays_whole(copier):
    @ecosim.component
    class Coat:
        depth: float = 0.5

    def fur(app):
        app.add_component(Coat)

    [coat] = load(fur).columns(Coat)
    with pytest.raises(TypeError, match=r"Coat .* copy its fields"):
        copier(coat)
    assert coat.depth.tolist() == [0.5] * 80


def test_a_genome_is_written_and_searched_by_name():
    simulation = load()
    [genome] = simulation.columns(ecosim.Genome)
    before = genome.speed.copy()
    genome["speed"] *= 2
    assert genome.speed.tolist() == (2 * before).tolist()
    one = simulation.get(genome.ids[3], ecosim.Genome)
    one["size"] = 1.25
    assert genome.size[3] == 1.25
    for each in (genome, one):
        assert [name for name in ("speed", "sense", "fur", "ids", "prefab") if name in each] == ["speed", "sense"]


@pytest.mark.parametrize(
    ("measure", "ending"),
    [
        (lambda world: world.columns(ecosim.Energy)[0].levle, "'levle'; did you mean 'level'?"),
        (lambda world: world.columns(ecosim.Genome)[0]["sped"], "'sped'; did you mean 'speed'?"),
        (lambda world: world.columns(ecosim.Energy)[0].fur, "no attribute 'fur'; its fields are level, capacity"),
        (lambda world: None, "it gave None, but should give one number"),
        (lambda world: world.columns(ecosim.Energy)[0].level, "an array of shape (80,), but should give one number"),
    ],
)
def test_a_wrong_metric_is_explained(measure, ending):
    def census(app):
        app.add_metric("count", measure)

    with pytest.raises(ecosim.RunError) as caught:
        load(census).run(1).metrics()
    assert str(caught.value).endswith(ending)


@pytest.mark.parametrize("name", ["update", "step", "proccess", "Process"])
def test_a_system_whose_method_is_misnamed_is_refused(name):
    def frost(app):
        app.add_system(type("Frost", (ecosim.System,), {name: lambda self, dt: None})())

    with pytest.raises(ecosim.InputError, match=f"Frost.{name} would never be called"):
        load(frost)


def test_a_field_needs_its_type():
    class Coat:
        depth = ecosim.field(0.0, "From bare to shaggy")

    with pytest.raises(TypeError, match=r"Coat\.depth needs a type"):
        ecosim.component(Coat)


@pytest.mark.parametrize(
    ("call", "options", "culprit"),
    [
        ("add_gene('fur', min=1, max=0)", (), "fur.py: prefabs.organism.genome.fur: min 1"),
        ("add_gene('fur', min=0, max=1, to='pray')", (), "fur.py: prefabs.pray"),
        ("add_component(Coat, depth={'gene': 'fir'})", (), "fur.py: prefabs.organism.coat.depth.gene"),
        ("add_gene('fur', min=0, max=1)", ("--set", "prefabs.organism.genome.fur.min=2"), "as overridden"),
    ],
)
def test_a_wrong_gene_or_field_is_blamed_on_the_file_that_gave_it(call, options, culprit, cli, write):
    mod = f"import ecosim\n@ecosim.component\nclass Coat:\n    depth: float\ndef plugin(app):\n    app.{call}"
    outcome = cli("check", "forage", "--mod", write("fur.py", mod), *options)
    assert outcome.code == 2
    assert culprit in outcome.err


def test_run_system_refuses_a_function_that_is_not_marked_as_a_system():
    def chill(energy: ecosim.Energy):
        energy.level -= 1

    class Frost(ecosim.System):
        def start(self):
            self.world.run_system(chill)

    def frost(app):
        app.add_system(Frost())

    with pytest.raises(ecosim.InputError, match=r"in Frost: .*marked with @ecosim\.system, not chill"):
        load(frost)
