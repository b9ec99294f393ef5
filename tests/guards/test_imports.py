"""Imports and C++ includes point one way: from the command down to the kernel layer."""

import ast
import graphlib
from collections import defaultdict
from functools import cache

from geneloom.kernels.source import INCLUDE, PACKAGE

# A package may use those of its own layer and of the layers below, but never in a circle.
LAYERS = (
    "__main__ cli",
    "study",
    "demo report",
    "mapping amplicon network genomes consensus",  # these put several engines to work
    "reads genes cluster index align abundance pairwise taxonomy skeleton exclusions "
    "species labels sums controls",
    "formats",
    "sequence",
    "kernels",
    "__init__ boundary bundle driver errors files lazy options progress",
)
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}
# These meet only through files.
APART = {("amplicon", "mapping"), ("report", "network")}


def package_of(path):
    return path.resolve().relative_to(PACKAGE.resolve()).parts[0].removesuffix(".py")


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for top, *rest in (name.split(".") for name in names):
            if top == "geneloom" and rest and rest[0] in DEPTHS:
                yield rest[0]


@cache
def uses():
    """The files behind each use of one package by another."""
    files = defaultdict(list)
    for path in sorted(PACKAGE.rglob("*")):
        used = []
        if path.suffix == ".py":
            used = imported(path)
        elif path.suffix in (".cu", ".cuh", ".cpp", ".h"):
            used = [package_of(path.parent / name) for name in INCLUDE.findall(path.read_text())]
        for package in set(used) - {package_of(path)}:
            files[package_of(path), package].append(str(path.relative_to(PACKAGE)))
    return files


def test_every_package_has_a_layer():
    assert set(map(package_of, PACKAGE.rglob("*.py"))) <= DEPTHS.keys()
    assert {("cli", "study"), ("formats", "kernels")} <= uses().keys()


def test_no_package_uses_one_above_it():
    upward = {
        (user, used): files
        for (user, used), files in uses().items()
        if DEPTHS[used] < DEPTHS[user] or (user, used) in APART
    }
    assert not upward


def test_no_packages_use_each_other_in_a_circle():
    order = graphlib.TopologicalSorter()
    for user, used in uses():
        order.add(user, used)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        raise AssertionError(" is used by ".join(error.args[1])) from None
