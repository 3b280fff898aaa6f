"""The file of a saved organism: the round trip, and the errors for one that is wrong in any world."""

import copy
import random
import tomllib
from pathlib import Path

import pytest

import ecosim
from ecosim import SavedBrain, SavedOrganism, SavedSequence
from ecosim.files.organism_file import MAX_ORGANISM_BYTES, organism_bytes, write_organism
from ecosim.files.toml_text import to_toml

pytestmark = pytest.mark.usefixtures("folder")

HEAD = "ecosim_organism = 1\n"
BRAIN = HEAD + '[brain]\ninputs = ["a"]\noutputs = ["b"]\n'


def random_organism(rng):
    def text():
        return "".join(rng.choices("ab \"'\\\n\t\x00\x7f#=[],é😀", k=rng.randrange(6)))

    def number():
        return rng.choice([rng.uniform(-8, 8), rng.randrange(-9, 400), rng.random() * 10.0 ** rng.randrange(-300, 15)])

    def numbers():
        return [number() for _ in range(rng.randrange(40))]

    def one_copy():
        return rng.choice([number, numbers, text])()

    genes = {f"g{text()}": rng.choice([one_copy(), {"copies": [one_copy(), one_copy()]}]) for _ in range(4)}
    inputs, outputs = (tuple(f"{place}{text()}" for place in range(rng.randint(1, 9))) for _ in range(2))
    brain = SavedBrain(inputs=inputs, outputs=outputs, hidden=rng.randrange(4), memory=rng.random() < 0.5, links=())
    pairs = [(source, target) for source in brain.neurons for target in brain.neurons[len(inputs) : -1]]
    links = tuple((*pair, float(number())) for pair in rng.sample(pairs, rng.randrange(len(pairs))))
    sequence = SavedSequence(task=text(), genes=rng.choice([numbers(), [numbers(), numbers()]]))
    parts = rng.choice([{}, {"sequence": sequence}, {"brain": brain.model_copy(update={"links": links})}])
    return SavedOrganism(name="a.toml", description=text(), prefab=text(), genes=genes, **parts)


def test_any_organism_is_read_back_exactly():
    rng = random.Random(1)
    for _ in range(150):
        Path("a.toml").write_bytes(organism_bytes(organism := random_organism(rng)))
        assert ecosim.read_organism("a.toml") == organism


def test_a_damaged_file_is_read_or_refused_by_name():
    rng, refused = random.Random(2), 0
    junk = [True, "x", -1, 2.5, 10**30, float("nan"), [], [[]], {}, {"copies": 3}, ["bias", "bias", 1]]
    for _ in range(150):
        content = bytearray(organism_bytes(random_organism(rng)))
        if rng.random() < 0.5:
            content[rng.randrange(len(content))] = rng.randrange(256)
        else:
            holder = document = tomllib.loads(content.decode())
            while True:
                place = rng.choice(range(len(holder)) if isinstance(holder, list) else list(holder))
                if not (isinstance(holder[place], dict | list) and holder[place]) or rng.random() < 0.3:
                    break
                holder = holder[place]
            holder[place] = copy.deepcopy(rng.choice(junk))
            content = to_toml(document).encode()
        Path("a.toml").write_bytes(content)
        try:
            ecosim.read_organism("a.toml")
        except ecosim.InputError as error:
            refused += 1
            assert str(error).startswith("a.toml: ")
    assert 50 < refused < 150


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is not a saved organism"),
        ('extends = "forage"', "it is not a saved organism"),
        (HEAD, "it has no genes, sequence or brain"),
        ("ecosim_organism = 2", "a later version of ecosim may read it"),
        ("ecosim_organism = true", "ecosim_organism: found true, but it should be 1"),
        (f"[genes]\n{HEAD}", "it should come before the first table"),
        (HEAD + "[genes]\nsize = 1,5", "it is not valid TOML"),
        (HEAD + "[genes]\nsize = nan", "genes.size: found nan"),
        (HEAD + "[genes]\nsize = true", "genes.size: found true, but it should be a number"),
        (HEAD + "[genes]\nsize = { copies = [1, 2, 3] }", "genes.size: found"),
        (HEAD + "[gene]\nsize = 1", "gene: unknown key; did you mean 'genes'"),
        (BRAIN + 'links = [["input a", "output b", inf]]', r"brain.links\[0\]\[2\]: found inf"),
        (BRAIN + 'links = [["input a", "output b"]]', r"brain.links\[0\]\[2\]: is missing"),
        (BRAIN + 'links = [["hidden 1", "output b", 1]]', r'brain: links\[0\] names "hidden 1", which is none'),
        (BRAIN + 'links = [["output b", "input a", 1]]', "to which no link can lead"),
        (BRAIN + 'links = [["bias", "output b", 1], ["bias", "output b", 2]]', r"links\[1\] repeats the link"),
        (BRAIN + "links = []\nhidden = 1_000_000_000", "brain.hidden: found 1000000000"),
    ],
)
def test_an_error_names_the_file_and_the_key(write, text, message):
    with pytest.raises(ecosim.InputError, match=f"^a.toml: .*{message}"):
        ecosim.read_organism(write("a.toml", text))


def test_a_file_from_notepad_is_the_same_organism(write):
    plain = ecosim.read_organism(write("a.toml", text := HEAD + "[genes]\nsize = 2\n"))
    assert ecosim.read_organism(write("a.toml", "\ufeff" + text.replace("\n", "\r\n\r\n"))) == plain


def test_a_file_past_the_limit_is_neither_read_nor_written(write):
    with pytest.raises(ecosim.InputError, match="the limit is 4 MiB"):
        ecosim.read_organism(write("a.toml", HEAD + "#" * MAX_ORGANISM_BYTES))
    with pytest.raises(ecosim.InputError, match="the limit is 4 MiB"):
        write_organism(SavedOrganism(genes={"z": "0" * MAX_ORGANISM_BYTES}), "b.toml")
    assert not Path("b.toml").exists()
