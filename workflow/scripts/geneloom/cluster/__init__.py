"""Exact greedy clustering, and searching a catalogue by the same rule."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geneloom.cluster.options import ClusterOptions, MatchOptions

if TYPE_CHECKING:
    from geneloom.cluster.files import cluster_files, search_files
    from geneloom.cluster.greedy import cluster
    from geneloom.cluster.matches import Clustering, Matches
    from geneloom.cluster.searching import search

__all__ = [
    "ClusterOptions",
    "Clustering",
    "MatchOptions",
    "Matches",
    "cluster",
    "cluster_files",
    "search",
    "search_files",
]
_MODULES = {
    "cluster": "greedy",
    "search": "searching",
    "Clustering": "matches",
    "Matches": "matches",
}


def __getattr__(name: str) -> Any:
    """All but the options are imported on first use, since they load NumPy."""
    if name in __all__:
        return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'files')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
