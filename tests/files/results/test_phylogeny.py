"""Exporting a pedigree as an ALife table and as a Newick tree."""

import csv
import io
import json
from pathlib import Path

import dendropy
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ecosim
from ecosim.files.results.pedigree_export import PedigreeTable, write_alife, write_newick
from ecosim.plugins.analysis.pedigree.parquet import COLUMNS
from tools.results import results_in


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, simulation = tmp_path_factory.mktemp("run"), ecosim.load("forage", seed=1)
    with results_in(folder, simulation):
        simulation.run(800)
    return folder


def organisms(run):
    return {row["id"]: row for row in pq.read_table(run / "pedigree.parquet").to_pylist()}


def pedigree_of(rows):
    return PedigreeTable(pa.Table.from_pylist(rows, pa.schema(COLUMNS)))


def links(newick):
    """Each node's parent and the length of its branch, as DendroPy reads them, and the tips."""
    tree = dendropy.Tree.get(data=newick, schema="newick")

    def entity(node):
        return None if node is tree.seed_node else int((node.label or node.taxon.label).removeprefix("id"))

    nodes = {entity(node): (entity(node.parent_node), node.edge_length) for node in tree if node.parent_node}
    return nodes, {entity(node) for node in tree.leaf_nodes()}


def with_ancestors(rows, entities, lines):
    found = set(entities)
    while more := {rows[entity][line] for entity in found for line in lines} & rows.keys() - found:
        found |= more
    return found


def test_an_outside_reader_finds_every_tip_and_branch(cli, run):
    outcome, rows = cli("pedigree", run, "--newick", "tree.nwk"), organisms(run)
    nodes, tips = links(Path("tree.nwk").read_text())
    assert tips == rows.keys() - {row["first_parent"] for row in rows.values()}
    assert f"{len(tips):,} tips" in outcome.out
    births = {None: 0} | {entity: row["born"] for entity, row in rows.items()}
    assert nodes == {
        entity: (row["first_parent"], row["born"] - births[row["first_parent"]]) for entity, row in rows.items()
    }


def test_the_alife_table_has_everyone_after_their_parents(cli, run):
    cli("pedigree", run / "pedigree.parquet", "--alife", "all.csv")
    rows, text = organisms(run), Path("all.csv").read_text()
    assert text.splitlines()[1].startswith("1,[],0,")
    table = list(csv.DictReader(io.StringIO(text)))
    assert [int(line["id"]) for line in table] == sorted(rows)
    for line in table:
        row = rows[int(line["id"])]
        assert json.loads(line["ancestor_list"]) == [
            row[name] for name in ("first_parent", "second_parent") if row[name]
        ]
        assert (line["origin_time"], line["destruction_time"]) == (str(row["born"]), str(row["died"] or ""))
        assert float(line["genome.speed"]) == row["genome.speed"]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 24), st.integers(0, 24), st.booleans()), max_size=12), st.booleans())
def test_any_pedigree_gives_links_only_to_earlier_organisms_that_are_in_it(lines, living):
    rows = {
        2 * place + 2: {
            "id": 2 * place + 2,
            "first_parent": first,
            "second_parent": second,
            "died": 9 if dead else None,
        }
        for place, (first, second, dead) in enumerate([*lines, (2, 2, False)])
    }
    pedigree, tree, table = pedigree_of(list(rows.values())), io.StringIO(), io.StringIO()
    count = write_newick(pedigree, tree, living)
    write_alife(pedigree, table, living)
    parents = "first_parent", "second_parent"
    for entity, row in rows.items():
        row |= {name: None for name in parents if row[name] not in rows or row[name] >= entity}
    wanted = [entity for entity, row in rows.items() if not (living and row["died"])]
    nodes, tips = links(tree.getvalue())
    assert len(tips) == count
    assert nodes == {entity: (rows[entity]["first_parent"], 0) for entity in with_ancestors(rows, wanted, parents[:1])}
    read = csv.DictReader(io.StringIO(table.getvalue()))
    assert {int(line["id"]): sorted(json.loads(line["ancestor_list"])) for line in read} == {
        entity: sorted({rows[entity][name] for name in parents} - {None})
        for entity in with_ancestors(rows, wanted, parents)
    }


def test_a_line_of_descent_may_be_far_deeper_than_the_stack():
    rows = [{"id": entity, "first_parent": entity - 1, "born": entity} for entity in range(1, 20_001)]
    assert write_newick(pedigree_of(rows), tree := io.StringIO(), living=False) == 1
    assert tree.getvalue() == "(" * 20_000 + "".join(f"id{entity}:1)" for entity in range(20_000, 0, -1)) + ";\n"


def test_a_cause_stays_text_in_a_spreadsheet():
    write_alife(pedigree_of([{"id": 1, "cause": '=1+1, "so"'}]), table := io.StringIO(), living=False)
    assert next(csv.DictReader(io.StringIO(table.getvalue())))["cause"] == '\'=1+1, "so"'


def test_by_default_both_go_beside_the_pedigree_and_nothing_is_overwritten(cli, folder, run):
    (folder / "pedigree.parquet").write_bytes((run / "pedigree.parquet").read_bytes())
    (folder / "tree.nwk").write_text("mine")
    refused = cli("pedigree", ".")
    assert (refused.code, "move it" in refused.err) == (2, True)
    assert not (folder / "phylogeny.csv").exists()
    (folder / "tree.nwk").unlink()
    assert cli("pedigree", ".").code == 0
    refused = cli("pedigree", ".")
    assert (refused.code, "--force" in refused.err) == (2, True)
    assert cli("pedigree", ".", "--force").code == 0
    assert (folder / "tree.nwk").read_text().endswith(";\n")
    assert cli("pedigree", ".", "--force", "--alife", "pedigree.parquet").code == 2


def test_what_is_no_pedigree_is_refused(cli, folder, run):
    (folder / "cut.parquet").write_bytes((run / "pedigree.parquet").read_bytes()[:5_000])
    pq.write_table(pa.table({"seed": [1]}), "runs.parquet")
    pq.write_table(pedigree_of([]).table, "empty.parquet")
    pq.write_table(pedigree_of([{"id": 1, "died": 2}]).table, "extinct.parquet")
    messages = {
        ".": "with --out",
        "cut.parquet": "not a whole pedigree",
        "runs.parquet": "no column 'id'",
        "empty.parquet": "no organisms",
        "extinct.parquet": "none was alive",
    }
    for path, message in messages.items():
        outcome = cli("pedigree", path, "--living")
        assert outcome.code == 2
        assert message in outcome.err
