"""One name means one thing, so that a search for a class finds only that class."""

import ast
from collections import defaultdict

from tests.support.paths import ROOT


def test_no_two_public_classes_share_a_name():
    files_by_name = defaultdict(list)
    for path in sorted((ROOT / "ecosim").rglob("*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                files_by_name[node.name].append(path.relative_to(ROOT).as_posix())
    assert files_by_name["World"] == ["ecosim/ecs/world.py"]
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}
