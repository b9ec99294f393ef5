# How receipts decide which jobs run. A rule needs only `tracked`; docs/architecture.md has more.

from dataclasses import replace
from types import SimpleNamespace

from snakemake.io import flag, is_flagged


from geneloom.study.logs import ERROR
from geneloom.study.plan import trigger_of
from geneloom.study.process import start_run
from geneloom.study.receipts import Job, listed

TRIGGER = trigger_of(TOP.out)
DECLARED = {}


def tracked(stage, when=True, for_each=("",), **inputs):
    """A rule's named inputs, marked so that a job runs unless its receipt shows it to be current.

    An input is a path, a list of paths, None, or a function of the wildcards. The study has the
    stage only `when` that holds, with a job `for_each` value of the wildcard `{part}`.
    """
    DECLARED[stage] = (for_each if when else (), inputs)

    def files(wildcards):
        part = wildcards.get("part", "")
        if part not in jobs_of(stage):
            # Snakemake passes over a rule that lacks an input or, on a node, needs its own output.
            own = filled(our_rules()[stage].output, part) if is_remote() else []
            return {"unused": [f"({stage} is no part of this study)", *own]}
        job = linked_jobs()[jobs_of(stage)[part].receipt]
        if is_remote():
            config["is_remote"] = True
            given, old = job.inputs | {"after": [TRIGGER, *{*job.makers.values()}]}, ()
        else:
            given, old = plan().inputs(job, TRIGGER)
        marked = {name: [ancient(f) if f in old else f for f in given[name]] for name in given}
        is_single = lambda name: isinstance(evaluated(inputs.get(name), wildcards), str)
        return {name: paths[0] if is_single(name) else paths for name, paths in marked.items()}

    return flag(unpack(files), "tracked")


def all_receipts(wildcards):
    return [*(linked_jobs() if is_remote() else plan().jobs)]


def evaluated(value, wildcards):
    return value(wildcards) if callable(value) else value


def filled(paths, part):
    return [path.replace("{part}", part) for path in listed(paths)]


@cache
def our_rules():
    """Each stage's rule as it will run, whatever a parent workflow has renamed or replaced."""
    places = ("receipts/%s.json", "receipts/%s/{part}.json", "logs/%s.receipt")
    stages = {result(place % stage): stage for stage in DECLARED for place in places}
    found = {stages.get(str(each.output.get("receipt"))): each for each in workflow.rules}
    return {stage: found[stage] for stage in DECLARED if stage in found}


@cache
def parents_rules():
    return [each for each in workflow.rules if each not in our_rules().values()]


def is_made_by_parent(path):
    return any(each.is_producer(path) for each in parents_rules())


def is_tracked(stage):
    """False if a parent workflow has replaced the rule's inputs."""
    return any(is_flagged(item, "tracked") for item in our_rules()[stage].input)


@cache
def jobs_of(stage):
    """The stage's jobs, by their parts."""
    (parts, declared), own, jobs = DECLARED[stage], our_rules().get(stage), {}
    for part in (parts() if callable(parts) else parts) if own else ():
        wildcards = SimpleNamespace(part=part)
        inputs = declared if is_tracked(stage) else own.expand_input({"part": part})[0]
        (receipt,), (log, *_) = filled(own.output.receipt, part), filled(own.log, part)
        jobs[part] = Job(
            TOP.out,
            {name: filled(evaluated(paths, wildcards), part) for name, paths in inputs.items()},
            [path for path in filled(own.output, part) if path != receipt],
            receipt,
            log,
            {key: evaluated(x, wildcards) for key, x in own.params.items() if key != "paths"},
        )
    return jobs


@cache
def linked_jobs(closing=("record_run", "report")):
    """The jobs by their receipts, each with the jobs that make its inputs."""
    stages = [
        stage for stage in DECLARED if stage in closing or stage not in ("record_run", "report")
    ]
    jobs = [job for stage in stages for job in jobs_of(stage).values()]
    made = {path: job.receipt for job in jobs for path in (*job.outputs, job.receipt)}
    return {
        job.receipt: replace(
            job, makers={f: made[f] for f in job.files if f in made and is_tracked(job.stage)}
        )
        for job in jobs
    }


def jobs_to_record():
    return [*linked_jobs(closing=()).values()]


@cache
def plan():
    """Made once, when Snakemake first asks for a rule's inputs: only then are all rules known."""
    asked, executor, jobs = workflow.dag_settings, workflow.executor_plugin, linked_jobs()
    named = {*map(str, asked.forcerun), *(asked.targets if asked.forcetargets else ())}
    named |= {*map(os.path.abspath, named)}
    forced = {
        job.receipt
        for job in jobs.values()
        if asked.forceall
        or our_rules()[job.stage].name in named
        or (named and not named.isdisjoint(map(os.path.abspath, job.outputs)))
    }
    try:
        if executor and executor.common_settings.touch_exec:
            raise GeneloomError(
                "--touch has no effect here: receipts, not dates, say what is current"
            )
        if not IS_LAUNCHED:
            STUDY.check()
        # Under any other trigger, Snakemake reruns a job whose list of inputs has changed.
        may_mend = {trigger.name for trigger in asked.rerun_triggers} == {"MTIME"}
        about = {stage: each.docstring for stage, each in our_rules().items()}
        found = start_run(STUDY, jobs.values(), forced, may_mend, about)
    except (GeneloomError, OSError) as error:
        sys.exit(f"{ERROR}{error}")  # Snakemake would wrap an exception in a traceback
    if executor and not executor.common_settings.dryrun_exec:
        for receipt in found.to_run:
            if not is_tracked(jobs[receipt].stage):  # it has no trigger to start it
                Path(receipt).unlink(missing_ok=True)
    return found
