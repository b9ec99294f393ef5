# The config and the study, and what several rules share.

import glob
import os
import sys
import time
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path

import yaml

sys.path.insert(0, f"{workflow.current_basedir}/../scripts")

from geneloom.bundle import share_library_with_scripts
from geneloom.controls.marks import has_blanks
from geneloom.controls.options import NONE as NO_BLANKS
from geneloom.errors import GeneloomError
from geneloom.study.logs import show_causes
from geneloom.study.process import hasten_exit
from geneloom.study.study import Study

STARTED = time.time()
IS_MODULE = bool(__name__)
# `geneloom run` gives the whole config, and works in the folder of results.
IS_LAUNCHED = config.pop("launched", False)
if not IS_LAUNCHED and Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


def read_study():
    """In a module, relative paths may have a prefix, and a parent's rules may make the inputs."""
    probe = workflow.modifier.path_modifier.modify("probe")
    values = (value if isinstance(value, list) else [value] for value in config.values())
    if any("storage_object" in getattr(x, "flags", ()) for x in sum(values, [probe])):
        raise WorkflowError("geneloom takes no storage plugin: its files must be on a file system")
    schema = Path(workflow.source_path("../schemas/samples.schema.yaml")).read_bytes()
    is_made = (lambda path: bool(as_parent_names(path))) if IS_MODULE else None
    try:
        study = Study(config, yaml.safe_load(schema), os.path.dirname(probe), is_made)
    except (GeneloomError, OSError) as error:
        raise WorkflowError(str(error)) from None
    if set("{}") & set(study.top.out):
        raise WorkflowError(f"Snakemake reads the braces in out ({study.top.out}) as a pattern")
    return study


share_library_with_scripts()
STUDY = read_study()
TOP, OPTIONS = STUDY.top, STUDY.options
config = asdict(TOP) | OPTIONS  # as the scripts get it: checked, and with every default
IS_SHOTGUN = TOP.study == "shotgun" and not TOP.table
IS_AMPLICON = TOP.study == "amplicon" and not TOP.table
RANK = OPTIONS["network"]["rank"] or "genus"  # of the tables of taxa


def result(*parts):
    """A path in the folder of results. It has a module's prefix, so `local` keeps a second off."""
    return local(STUDY.path(*parts))


def results(stem, endings):
    return [result(stem + ending) for ending in endings]


def as_typed(value):
    """For a param with the user's text, in which Snakemake would read braces as a pattern."""
    return lambda wildcards: value


def section(name, keys):
    """Only the keys that decide a stage, so that a change of another does not rerun it."""
    keys = (getattr(key, "name", key) for key in keys)  # or a dataclass's fields
    return {key: OPTIONS[name][key] for key in keys}


def of_batches(kind):
    return [result("batches", batch, kind) for batch in STUDY.batches]


def tables_in(folders, names):
    files = [*(f"{name}.tsv" for name in names), "counts.biom"]
    return [result(folder, file) for folder in folders for file in files]


def parts_in(folders):
    """Where tables too large for text are kept."""
    return [f"{glob.escape(folder)}/parts/part-*.biom" for folder in folders]


def is_remote():
    """Whether this process runs a job for another Snakemake, as on a cluster's node."""
    return bool(workflow.dag_settings.target_jobs)


def may_have_blanks():
    """Metadata that a parent workflow makes cannot be read in time."""
    blanks = OPTIONS["network"]["blanks"]
    if any(map(STUDY.is_made, STUDY.all_metadata)):
        return blanks != NO_BLANKS
    return has_blanks(STUDY.all_metadata, blanks)
