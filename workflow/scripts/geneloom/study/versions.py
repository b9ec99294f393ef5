"""The versions of the libraries that a result may depend on."""

import platform
import sys
from importlib import metadata

from geneloom import __version__

MODULES = ("snakemake", "numpy", "cupy", "pyrodigal", "isal")
OWN = {"geneloom": __version__, "python": platform.python_version()}


def imported_versions() -> dict[str, str]:
    """Of the copies that this process has imported, wherever they lie."""
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in MODULES}
    return OWN | {name: str(version) for name, version in found.items() if version}


def installed_versions() -> dict[str, str]:
    """Of the first copy of each on the path."""
    names = (*MODULES, "cupy-cuda12x", "cupy-cuda13x")
    first = {name: next(iter(metadata.distributions(name=name)), None) for name in names}
    return OWN | {name: found.version for name, found in first.items() if found}
