"""Where the Snakefile, schemas, profiles and environments are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them in the package, laid out as in a checkout.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[2]
