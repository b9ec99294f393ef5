"""The search for edges among the nodes' residuals."""

from dataclasses import replace

from geneloom.kernels import Device
from geneloom.network.closure import reopened
from geneloom.network.edges import Edges
from geneloom.network.options import NetworkOptions
from geneloom.network.residuals import Residuals
from geneloom.network.state import Network
from geneloom.skeleton.engine import Skeleton, device_rows, skeleton_of_rows
from geneloom.skeleton.strata import Moments


def search_edges(network: Network) -> None:
    assert network.residuals
    samples = len(network.samples)
    options = search_options(network, samples)
    residuals = reopened(network)
    network.skeleton = skeleton_of(network.hardware.device, residuals, samples, options)
    network.edges = Edges.of(network.skeleton)


def search_options(network: Network, samples: int) -> NetworkOptions:
    """Each larger set is one more chance to lose a true edge, and few false ones are left to it.

    With the latent transform, levels past this default cost up to 2 points of recall in the
    accuracy benchmark, and gain next to no precision. With thousands of samples they take minutes.
    """
    options, logs = network.options, network.tables[0].transformed
    if options.max_level is None and logs and logs.name == "latent":
        return replace(options, max_level=min(2 + samples // 400, 4))
    return options


def skeleton_of(
    device: Device, residuals: Residuals, samples: int, options: NetworkOptions
) -> Skeleton:
    rows = residuals.units
    if device.is_gpu:
        rows = device.upload(rows, device_rows(device, *rows.shape))
    covariates = samples - 1 - residuals.freedom
    moments = Moments()
    if residuals.moments is not None:
        moments = Moments(device.upload(residuals.moments), residuals.freedom - 2)
    return skeleton_of_rows(device, rows, samples, options, covariates, moments)
