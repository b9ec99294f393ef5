"""No modules import each other in a circle, not even inside a function or only for their types."""

import ast
import graphlib

import pytest

from geneloom.kernels.source import PACKAGE


def imports_among(package):
    """For each module of `package`, the others that it imports."""
    files = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for path in package.rglob("*.py")
    }
    files = {name.removesuffix(".__init__"): path for name, path in files.items()}

    def imported(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in files else node.module for name in names)

    return {name: set(imported(path)) & files.keys() - {name} for name, path in files.items()}


def circle_in(package):
    try:
        graphlib.TopologicalSorter(imports_among(package)).prepare()
    except graphlib.CycleError as error:
        return " is imported by ".join(error.args[1])
    return None


def test_no_modules_import_each_other_in_a_circle():
    assert circle_in(PACKAGE) is None


@pytest.mark.parametrize(
    "back",
    ["import top.a", "def f():\n from top import a", "if TYPE_CHECKING:\n from top.a import A"],
)
def test_a_circle_is_found_wherever_its_import_stands(tmp_path, back):
    (package := tmp_path / "top").mkdir()
    (package / "a.py").write_text("from top.b import B")
    (package / "b.py").write_text("import os")
    assert circle_in(package) is None
    (package / "b.py").write_text(back)
    assert "top.a is imported by top.b" in circle_in(package)
