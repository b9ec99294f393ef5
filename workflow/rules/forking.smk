# On this machine, jobs are forked from a process that has done their imports.

import subprocess

from geneloom.bundle import ROOT
from geneloom.study.fork_server import CAN_FORK, fork_server

# Another's Snakefile may set up the shell of its jobs, which a forked job does not go through.
FORKS_JOBS = CAN_FORK and Path(workflow.basedir).resolve() in (ROOT, ROOT / "workflow")


def fork_scripts():
    """Snakemake has no setting for how a script's process starts, so this replaces its method.

    Another's script, or one with software of its own, starts as usual; so does any once the server
    is gone.
    """
    from snakemake.benchmark import benchmarked
    from snakemake.script import PythonScript

    server, as_usual = fork_server(TOP.device, TOP.threads), PythonScript.execute_script

    def execute_script(script, fname, edit=False):
        has_own_software = script.conda_env or script.container_img or script.env_modules
        if has_own_software or "geneloom.study.job" not in script.source:
            return as_usual(script, fname, edit)
        tmpdir = script.resources.get("tmpdir")
        try:
            job = server.start(fname, {**os.environ, **({"TMPDIR": tmpdir} if tmpdir else {})})
        except (EOFError, ConnectionError):
            return as_usual(script, fname, edit)
        with benchmarked(job.pid, script.bench_record):
            if code := job.wait():
                raise subprocess.CalledProcessError(code, fname)

    PythonScript.execute_script = execute_script
