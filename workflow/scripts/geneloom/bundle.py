"""Where the Snakefile, schemas, profiles and environments are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them in the package, laid out as in a checkout.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[2]


def share_library_with_scripts() -> None:
    """Make the rules' scripts import this copy of a checkout's library, not an installed one."""
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if (PACKAGE.parents[1] / "Snakefile").exists() and paths[0] != str(PACKAGE.parent):
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (str(PACKAGE.parent), *paths)))
