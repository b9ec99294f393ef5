"""Direct associations between features: the PC-stable skeleton, and the statistics around it."""

from typing import TYPE_CHECKING

from geneloom.lazy import on_first_use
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
__getattr__ = on_first_use(
    __name__,
    engine=("Skeleton", "skeleton", "skeleton_of_correlations"),
    files=("network_file",),
    groups=("co_abundance_groups",),
)
