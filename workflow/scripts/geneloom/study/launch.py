"""Start Snakemake on the bundled workflow, with the folder of results as its working folder."""

import argparse
import fcntl
import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from geneloom.bundle import ROOT
from geneloom.errors import GeneloomError, InputError
from geneloom.files import atomic
from geneloom.study.options import FILES
from geneloom.study.plan import Plan


def launch(config: Mapping[str, Any], profile: str | None, words: Sequence[str]) -> Path:
    """Return the folder of results. `config` is as `config.merged` gives it."""
    config = {key: _absolute(value) if key in FILES else value for key, value in config.items()}
    # A profile's own files are found only by an absolute path, once Snakemake is in `out`.
    theirs = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    theirs.add_argument("--profile", default=profile)
    named, words = theirs.parse_known_args(words)
    profile = named.profile
    is_local = not (profile or any(word.startswith(("--exec", "-e")) for word in words))
    cores = config.get("threads", "all")
    if is_local:
        config.setdefault("threads", os.cpu_count() or 1)  # Snakemake caps it at the usable cores
    schema = yaml.safe_load((ROOT / "workflow/schemas/samples.schema.yaml").read_bytes())
    top = Plan(config, schema).top  # faults show before anything is written
    out = Path(top.out).absolute()
    settings = out / ".snakemake/config.json"
    command = [
        *(sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "workflow/Snakefile")),
        *(words or ("--quiet", "rules", "host")),
        *("--directory", str(out), "--configfile", str(settings), "--nolock"),
        *("--workflow-profile", str(ROOT / "profiles/default")),
    ]
    if profile is not None:
        folders = filter(Path.is_dir, (Path(profile).absolute(), ROOT / "profiles" / profile))
        command += ["--profile", str(next(folders, profile))]  # or else one of Snakemake's own
    if is_local and not any(word.startswith(("-c", "--cores")) for word in words):
        command += ["--cores", str(cores)]

    # Unlike Snakemake's own lock, this one does not outlive a run that is killed.
    settings.parent.mkdir(parents=True, exist_ok=True)
    with settings.with_name("geneloom.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {out}; wait for it to end") from None
        with atomic(settings) as partial:
            partial.write_text(json.dumps({**config, "out": "."}, indent=1))
        with subprocess.Popen(command, pass_fds=[lock.fileno()]) as snakemake:
            if snakemake.wait():
                raise GeneloomError("the run did not finish; mend the cause above and run it again")
    return out


def _absolute(paths: Any) -> Any:
    if isinstance(paths, list):
        return [*map(_absolute, paths)]
    return str(Path(paths).expanduser().absolute()) if isinstance(paths, str) else paths
