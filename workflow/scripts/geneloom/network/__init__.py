"""Direct associations between features: the PC-stable skeleton, and the statistics around it."""

from typing import TYPE_CHECKING

from geneloom.lazy import on_first_use
from geneloom.network.options import NetworkOptions
from geneloom.skeleton.options import SkeletonOptions

if TYPE_CHECKING:
    from geneloom.network.files import network_file
    from geneloom.skeleton.engine import Skeleton, skeleton, skeleton_of_correlations

__all__ = [
    "NetworkOptions",
    "Skeleton",
    "SkeletonOptions",
    "network_file",
    "skeleton",
    "skeleton_of_correlations",
]
__getattr__ = on_first_use(
    {
        "skeleton.engine": ("Skeleton", "skeleton", "skeleton_of_correlations"),
        "network.files": ("network_file",),
    }
)
