import sys
import time
from pathlib import Path
from urllib.parse import quote_plus

import yaml

sys.path.insert(0, f"{workflow.current_basedir}/../scripts")

from geneloom.errors import GeneloomError
from geneloom.study.directives import Directives, hasten_exit
from geneloom.study.logs import show_causes
from geneloom.study.plan import Plan, share_library_with_scripts
from geneloom.study.stages import STAGES
from geneloom.study.staleness import plan_reruns

# `geneloom run` gives the whole config, and works in the folder of results.
IS_LAUNCHED = config.pop("launched", False)
if not IS_LAUNCHED and Path("config/config.yaml").exists():

    configfile: "config/config.yaml"


STARTED = time.time()
PREFIX = workflow.modifier.path_modifier.prefix or ""
share_library_with_scripts()
sheet_schema = Path(workflow.source_path("../schemas/samples.schema.yaml"))
try:
    plan = Plan(config, yaml.safe_load(sheet_schema.read_bytes()), PREFIX)
    if workflow.is_main_process and not IS_LAUNCHED:
        plan.check()
except GeneloomError as error:
    raise WorkflowError(str(error)) from None
if set("{}") & set(plan.top.out):
    raise WorkflowError(f"Snakemake reads the braces in out ({plan.top.out}) as a pattern")

# A job on a cluster reads this file again, and is told what to run.
TRIGGER = Path(".snakemake/geneloom", f"{quote_plus(plan.top.out)[-200:]}.json")
if PREFIX:
    TRIGGER = TRIGGER.absolute()
to_run = plan_reruns([*plan.recipes.values()], TRIGGER) if workflow.is_main_process else {}
