"""Direct associations between features: the PC-stable skeleton, and the statistics around it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from geneloom.network.options import NetworkOptions, SkeletonOptions

if TYPE_CHECKING:
    from geneloom.network.engine import Skeleton, skeleton, skeleton_of_correlations
    from geneloom.network.files import network_file
    from geneloom.network.groups import co_abundance_groups

__all__ = [
    "NetworkOptions",
    "Skeleton",
    "SkeletonOptions",
    "co_abundance_groups",
    "network_file",
    "skeleton",
    "skeleton_of_correlations",
]


def __getattr__(name: str) -> Any:
    """The rest is imported on first use, since it loads NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"network_file": "files", "co_abundance_groups": "groups"}.get(name, "engine")
    return getattr(import_module(f"{__name__}.{module}"), name)
