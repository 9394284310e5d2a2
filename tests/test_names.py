import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_class_name_has_one_meaning():
    homes = defaultdict(list)
    for path in (path for top in ("core", "services", "toolkit") for path in (ROOT / top).rglob("*.py")):
        for node in [] if "stubs" in path.parts else ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(path.name)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
