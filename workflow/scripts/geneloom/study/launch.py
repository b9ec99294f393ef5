"""Start Snakemake on the bundled workflow, with the folder of results as its working folder."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import yaml

from geneloom.bundle import ROOT, share_library_with_scripts
from geneloom.errors import GeneloomError
from geneloom.files import write_json
from geneloom.formats.sheet import START_FOLDER
from geneloom.study.checksums import SHARED_BYTES, SHARED_FOLDER, Checksums, read_json
from geneloom.study.fork_server import CAN_FORK
from geneloom.study.locks import locked
from geneloom.study.logs import ERROR, show_causes
from geneloom.study.options import FILES
from geneloom.study.receipts import listed, trigger_of
from geneloom.study.study import Study
from geneloom.study.summary import closing_summary
from geneloom.study.terminal import StageDisplay

LINES_OF_A_FAILURE = 30
# As `-m snakemake`, but the garbage collector does not go through its modules again and again.
SNAKEMAKE = "import gc; gc.disable(); import snakemake.cli as s; gc.freeze(); gc.enable(); s.main()"
# With cores to spare, the jobs' library loads while Snakemake does.
EARLY_SERVER = "from geneloom.study.fork_server import fork_server; fork_server({!r}, {}); "
FEWEST_CORES_FOR_HEAD_START = 4


def launch(
    config: Mapping[str, Any], profile: str | None, words: Sequence[str], verbose: bool = False
) -> Path | None:
    """Return the folder of results, if they are current. `config` is as `merged` gives it."""
    theirs = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    theirs.add_argument("--profile", default=profile or os.environ.get("SNAKEMAKE_PROFILE"))
    named, words = theirs.parse_known_args(words)
    if named.profile:
        # A profile's own files are found only by an absolute path, once Snakemake is in `out`.
        folders = (Path(named.profile).absolute(), ROOT / "profiles" / named.profile)
        words += ["--profile", str(next(filter(Path.exists, folders), named.profile))]
    if is_local := _is_left_to_us(words, named.profile):
        if not any(word.startswith(("-c", "--cores")) for word in words):
            words += ["--cores", str(config.get("threads", "all"))]
        config = {"threads": os.cpu_count() or 1, **config}  # Snakemake caps it at the usable cores
    schema = yaml.safe_load((ROOT / "workflow/schemas/samples.schema.yaml").read_bytes())
    os.environ[START_FOLDER] = str(Path.cwd())
    study = Study(config, schema, str(Path.cwd()))
    study.check()  # faults show before anything is written
    out = Path(study.top.out)
    settings = out / ".snakemake/config.json"
    has_spare_cores = is_local and study.top.threads >= FEWEST_CORES_FOR_HEAD_START
    code = SNAKEMAKE
    if has_spare_cores and CAN_FORK:
        code = EARLY_SERVER.format(study.top.device, study.top.threads) + code
    share_library_with_scripts()
    command = [
        *(sys.executable, "-P", "-c", code, "--snakefile", str(ROOT / "workflow/Snakefile")),
        *words,
        *("--directory", str(out), "--configfile", str(settings), "--nolock"),
        *("--workflow-profile", str(ROOT / "profiles/default")),
    ]

    # Unlike Snakemake's own lock, this one does not outlive a run that is killed.
    settings.parent.mkdir(parents=True, exist_ok=True)
    refusal = f"another run is writing to {out}; wait for it to end"
    with locked(settings.with_name("geneloom.lock"), refusal) as lock:
        if settings.is_symlink():  # in a copy made of links, Snakemake would write through them
            shutil.rmtree(settings.with_name("metadata"), ignore_errors=True)
        files = {key: getattr(study.top, key) for key in FILES}
        write_json(settings, {**config, **files, "out": ".", "launched": True})
        if has_spare_cores:
            _hash_ahead(study)
        is_done = _follow(command, lock, out, verbose)
        jobs = _jobs_if_all_ran(out) if is_done else []
    if not jobs:
        return None
    outputs = dict.fromkeys(name for job in jobs for name in job["outputs"])
    print(
        closing_summary(study, outputs, [study.path(job["log"]) for job in jobs]), file=sys.stderr
    )
    return out


def _hash_ahead(study: Study) -> None:
    """A large file of sequences takes longer to hash than the first job takes to index it."""

    def hash_each() -> None:
        top, out = study.top, Path(study.top.out)
        checksums = Checksums(out.glob("logs/*.json"), out / SHARED_FOLDER)
        with suppress(OSError, RuntimeError):  # as when this process ends first
            for path in (*listed(top.catalogue), *listed(top.host), *top.genes):
                if Path(path).stat().st_size >= SHARED_BYTES:
                    checksums.of_input(path)

    threading.Thread(target=hash_each, daemon=True).start()


def _jobs_if_all_ran(out: Path) -> list[dict[str, Any]]:
    """The plan's jobs; or none, if Snakemake was asked for only some of the results."""
    trigger = out / trigger_of(".")
    plan = read_json(trigger)
    for receipt in (out / name for name in plan.get("to_run", ())):
        if not receipt.exists() or receipt.stat().st_ctime < trigger.stat().st_ctime:
            return []
    return list(plan.get("jobs", ()))


def _is_left_to_us(words: list[str], profile: str | None) -> bool:
    """Whether the run is on this machine, and no profile says how many cores it has."""
    if not profile:
        return not any(word.startswith(("--exec", "-e")) for word in words)
    from snakemake.cli import parse_args  # slow to import

    asked = parse_args(words)[1]
    return asked.executor in (None, "local") and not (asked.cores or asked.jobs)


def _follow(command: list[str], lock: int, out: Path, verbose: bool) -> bool:
    """Whether Snakemake brought the results up to date, rather than do some other task."""
    display = StageDisplay(lambda: read_json(out / trigger_of(".")).get("stages", {}))
    lines, started = list[str](), time.time()
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        errors="replace",
        pass_fds=[lock],
        env=os.environ | _cache_elsewhere(out),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # which `&` turns off
    ) as snakemake:
        assert snakemake.stderr
        try:
            for line in snakemake.stderr:
                display.read(line.rstrip())
                if verbose:
                    sys.stderr.write(line)
                else:
                    lines.append(line)
        except BaseException:
            _stop(snakemake)
            raise
    is_done = display.is_running or display.is_current
    if not is_done:
        refusal = next((at for at, line in enumerate(lines) if line.startswith(ERROR)), 0)
        sys.stderr.writelines(lines[refusal:])
    elif snakemake.returncode and not verbose and not show_causes(out, started):
        sys.stderr.writelines(lines[-LINES_OF_A_FAILURE:])
    if snakemake.returncode:
        raise GeneloomError("the run did not finish; mend the cause above and run it again")
    return is_done


def _cache_elsewhere(out: Path) -> dict[str, str]:
    """Snakemake needs a cache that it can write, which a read-only home does not give."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
    return {} if os.access(cache, os.W_OK) else {"XDG_CACHE_HOME": str(out / ".snakemake/cache")}


def _stop(snakemake: "subprocess.Popen[str]") -> None:
    """Interrupted, Snakemake cancels the jobs on a cluster, but waits for those on this machine."""
    with suppress(psutil.NoSuchProcess):
        jobs = psutil.Process(snakemake.pid).children(recursive=True)
        snakemake.send_signal(signal.SIGINT)
        for job in jobs:
            with suppress(psutil.NoSuchProcess):
                job.terminate()
    snakemake.communicate()
