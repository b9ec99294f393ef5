"""A script's `snakemake` object, as the arguments of the library's functions."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geneloom.files import atomic
from geneloom.study.batches import sample_files
from geneloom.study.options import SECTION_OF_PARAM, SECTIONS

if TYPE_CHECKING:
    from geneloom.abundance.table import Catalogue


def options_of(snakemake: Any, param: str) -> Any:
    """The options that a param gives for its section of the config; any other has its default."""
    section = SECTIONS[SECTION_OF_PARAM.get(param, param)]
    return replace(section, **snakemake.params[param])


def counts_files(snakemake: Any) -> list[Path]:
    """Each sample's, in the order of the sheet."""
    return sample_files(snakemake.input.counts, snakemake.params.samples, ".counts")


def fill_in_biom(snakemake: Any) -> None:
    """A table too large for one BIOM file has the index of its parts in that file's place."""
    for biom in (Path(path) for path in snakemake.output if path.endswith("counts.biom")):
        if not biom.exists():
            with atomic(biom) as partial:
                partial.write_bytes(biom.with_suffix(".tsv").read_bytes())


def optional_inputs(snakemake: Any, *roles: str) -> dict[str, str | None]:
    """The file of each role, as keywords for a library's function."""
    return {role: snakemake.input.get(role) or None for role in roles}


def counted_catalogue(snakemake: Any) -> "Catalogue":
    """What the samples' counts refer to. Only a shotgun study has an index of it."""
    from geneloom.index.file_format import load_lengths

    inputs = snakemake.input
    return load_lengths(inputs.fm_index) if inputs.fm_index else str(inputs.catalogue)
