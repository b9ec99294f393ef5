# How receipts decide which jobs run. A rule needs only `tracked`; docs/architecture.md has more.

from dataclasses import replace
from types import SimpleNamespace

from snakemake.io import flag, is_flagged

from geneloom.study.logs import ERROR
from geneloom.study.process import start_run
from geneloom.study.receipts import Job, listed, trigger_of

TRIGGER = trigger_of(TOP.out)
DECLARED = {}  # for each stage, what its rule has given to `tracked`
CLOSING = ("record_run", "report")  # these take the list of the other jobs
config["input_is_list"] = {}


def tracked(stage, when=True, for_each=("",), **inputs):
    """A rule's named inputs, marked so that a job runs unless its receipt shows it to be current.

    An input is a path, a list of paths, None, or a function of the wildcards. The study has the
    stage only `when` that holds, with a job `for_each` value of the wildcard `{part}`. These
    two may be functions, which are called once all rules are known.
    """
    DECLARED[stage] = (when, for_each, inputs)
    config["input_is_list"][stage] = {key: isinstance(inputs[key], list) for key in inputs}

    def files(wildcards):
        planned, part = None if is_remote() else plan(), wildcards.get("part", "")
        if part not in jobs_of(stage):
            # Snakemake passes over a rule that lacks an input or, on a node, needs its own output.
            own = [] if planned else filled(our_rules()[stage].output, part)
            return {"unused": local([f"({stage} is no part of this study)", *own])}
        job = linked_jobs()[jobs_of(stage)[part].receipt]
        if planned:
            given, old = planned.inputs(job, TRIGGER)
        else:
            config["is_remote"] = True
            given, old = job.inputs | {"after": [TRIGGER, *{*job.makers.values()}]}, ()
        marked = {key: [local(ancient(f) if f in old else f) for f in given[key]] for key in given}
        single = {key for key in inputs if isinstance(evaluated(inputs[key], wildcards), str)}
        return {key: paths[0] if key in single else paths for key, paths in marked.items()}

    return flag(unpack(files), "tracked")


def all_receipts(wildcards):
    return local([*(linked_jobs() if is_remote() else plan().jobs)])


def evaluated(value, *wildcards):
    return value(*wildcards) if callable(value) else value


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
    return [each for each in workflow.rules if each.output and each not in our_rules().values()]


@cache
def as_parent_names(path):
    """The path as the parent's rule that makes it spells it, or None if there is no such rule."""
    spellings = (path, os.path.relpath(path), os.path.abspath(path)) if parents_rules() else ()
    return next((x for x in spellings for each in parents_rules() if each.is_producer(x)), None)


def is_tracked(stage):
    """False if a parent workflow has replaced the rule's inputs."""
    return any(is_flagged(item, "tracked") for item in our_rules()[stage].input)


@cache
def jobs_of(stage):
    """The stage's jobs, by their parts."""
    when, parts, declared = DECLARED[stage]
    own, jobs = our_rules().get(stage), {}  # a parent workflow may have left it out
    for part in evaluated(parts) if own and evaluated(when) else ():
        wildcards = SimpleNamespace(part=part)
        inputs = declared if is_tracked(stage) else own.expand_input({"part": part})[0]
        inputs = {key: filled(evaluated(paths, wildcards), part) for key, paths in inputs.items()}
        receipt, log = filled([own.output.receipt, own.log[0]], part)
        jobs[part] = Job(
            TOP.out,
            {key: [spelled(path) for path in paths] for key, paths in inputs.items()},
            [path for path in filled(own.output, part) if path != receipt],
            receipt,
            log,
            {key: evaluated(x, wildcards) for key, x in own.params.items() if key != "paths"},
        )
    return jobs


def spelled(path):
    is_given = parents_rules() and path in given_files()
    return (is_given and as_parent_names(path)) or path


@cache
def given_files():
    return set(STUDY.given)


@cache
def linked_jobs(without=()):
    """The jobs by their receipts, each with the jobs that make its inputs."""
    jobs = [job for stage in DECLARED if stage not in without for job in jobs_of(stage).values()]
    made = {path: job.receipt for job in jobs for path in (*job.outputs, job.receipt)}
    tracked_stages = set(filter(is_tracked, our_rules()))
    makers = lambda job: {path: made[path] for path in job.files if path in made}
    return {
        job.receipt: replace(job, makers=makers(job)) if job.stage in tracked_stages else job
        for job in jobs
    }


def jobs_to_record():
    return [*linked_jobs(without=CLOSING).values()]


def forced_jobs():
    """The receipts of those that --forceall, --forcerun or --force names."""
    asked = workflow.dag_settings
    named = {*map(str, asked.forcerun), *(asked.targets if asked.forcetargets else ())}
    files = {*map(os.path.abspath, named)}
    return {
        receipt
        for receipt, job in linked_jobs().items()
        if asked.forceall
        or our_rules()[job.stage].name in named
        or (files and not files.isdisjoint(map(os.path.abspath, (*job.outputs, receipt))))
    }


@cache
def plan():
    """Made once, when Snakemake first asks for a rule's inputs: only then are all rules known."""
    executor = workflow.executor_plugin and workflow.executor_plugin.common_settings
    # Under any other trigger, Snakemake reruns a job whose list of inputs has changed.
    may_mend = {trigger.name for trigger in workflow.dag_settings.rerun_triggers} == {"MTIME"}
    about = {stage: each.docstring for stage, each in our_rules().items()}
    try:
        if executor and executor.touch_exec:
            raise GeneloomError(
                "--touch has no effect here: receipts, not dates, say what is current"
            )
        if not IS_LAUNCHED:
            STUDY.check()
        jobs = linked_jobs().values()
        for job in jobs if IS_MODULE else ():
            STUDY.check_params(job.stage, job.params)
        found = start_run(STUDY, jobs, forced_jobs(), may_mend, about, may_delete=not executor)
    except (GeneloomError, OSError) as error:
        sys.exit(f"{ERROR}{error}")  # Snakemake would wrap an exception in a traceback
    if executor and not executor.dryrun_exec:
        for receipt in found.to_run:
            if not is_tracked(found.jobs[receipt].stage):  # it has no trigger to start it
                Path(receipt).unlink(missing_ok=True)
    return found
