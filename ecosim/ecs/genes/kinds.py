"""Reading a prefab's table `genome`: which kind each gene is, and the limits on how many there are."""

from typing import Any

from ecosim.common.errors import SettingError, UnknownNameError, suggest
from ecosim.common.settings import Document, check, check_name
from ecosim.ecs.component import RESERVED
from ecosim.ecs.genes.named_alleles import AlleleGene
from ecosim.ecs.genes.network import NetworkGene
from ecosim.ecs.genes.numbers import MAX_GENE_LENGTH, NumberGene
from ecosim.ecs.genes.polygenic import MAX_LOCI, PolygenicGene

MAX_GENES = 1_000

Gene = NumberGene | AlleleGene | PolygenicGene | NetworkGene
# Each kind but the plain number is told by a key that only it has.
_KINDS: dict[str, type[Gene]] = {"alleles": AlleleGene, "loci": PolygenicGene, "most_links": NetworkGene}
_KEYS = {key for kind in (NumberGene, *_KINDS.values()) for key in kind.model_fields}


def read_genes(table: Document, ploidy: int, key: str) -> dict[str, Gene]:
    if len(table) > MAX_GENES:
        raise SettingError(key, f"found {len(table):,} genes, but the limit is {MAX_GENES:,}")
    genes: dict[str, Gene] = {}
    for name in sorted(table):
        check_name(name, f"{key}.{name}")
        if name in RESERVED:
            raise SettingError(f"{key}.{name}", "needs another name, because ecosim uses that one itself")
        if isinstance(table[name], dict) and table[name].keys() <= _KEYS - {"min", "max", *_KINDS}:
            problem = f"unknown gene, or a new one without min and max; {suggest(name, table.keys() - {name})}"
            raise UnknownNameError(f"{key}.{name}", problem, name)
        if table[name] is not False:
            genes[name] = _read_gene(table[name], ploidy, f"{key}.{name}")
    if (numbers := sum(gene.length or 0 for gene in genes.values())) > MAX_GENE_LENGTH:
        raise SettingError(key, f"its arrays hold {numbers:,} numbers, but the limit is {MAX_GENE_LENGTH:,}")
    if (loci := sum(gene.loci for gene in genes.values() if isinstance(gene, PolygenicGene))) > MAX_LOCI:
        raise SettingError(key, f"its traits have {loci:,} loci, but the limit is {MAX_LOCI:,}")
    return genes


def kind_of(table: Document) -> type[Gene]:
    """The kind of gene that a table in a world file describes."""
    return next((kind for key, kind in _KINDS.items() if key in table), NumberGene)


def without_redefined_genes(prefab: Any, changes: Any) -> Any:
    """A prefab's table, less the genes to which `changes` give alleles or loci for the first time.

    Merging those key by key would leave keys that belong to another kind of gene. Neither table has been checked yet.
    """
    old, new = (_table_within(each, "genome") for each in (prefab, changes))
    kinds = {name: kind_of(_table_within(new, name)) for name in old}
    kept = {name: old[name] for name in old if kinds[name] in (NumberGene, kind_of(_table_within(old, name)))}
    return prefab if len(kept) == len(old) else prefab | {"genome": kept}


def _table_within(table: Any, key: str) -> Document:
    return table[key] if isinstance(table, dict) and isinstance(table.get(key), dict) else {}


def _read_gene(given: object, ploidy: int, key: str) -> Gene:
    keys = given if isinstance(given, dict) else {}
    kind = kind_of(keys)
    for name in sorted(keys.keys() & _KEYS - kind.model_fields.keys()):
        what = {
            AlleleGene: "with alleles",
            PolygenicGene: "with loci",
            NumberGene: "that is a plain number",
            NetworkGene: "that is a network",
        }[kind]
        raise SettingError(f"{key}.{name}", f"a gene {what} has only the keys {', '.join(kind.model_fields)}")
    gene: Gene = check(kind, given, key)
    if isinstance(gene, AlleleGene):
        gene._check(ploidy, key)
    return gene


def shown_range(gene: Gene) -> tuple[float, float]:
    """The range that a gene's colours and charts cover."""
    return (gene.shown if isinstance(gene, PolygenicGene) else None) or (gene.min, gene.max)
