"""What each rule declares."""

import json
import re
import sys

import pytest
import yaml

from geneloom.bundle import ROOT
from geneloom.index.workspace import LONGEST_TEXT, storage_bytes
from runs import rule_texts, start

ON_GPU = {
    *("cluster", "index", "index_host", "align", "network"),
    *("dereplicate", "pick_otus", "count_amplicons", "classify"),
    *("dereplicate_genomes", "name_genomes"),
}
# The resources that Snakemake would ask a scheduler for, with so many gigabytes of each input.
ASK = """
import json, pathlib, sys
sys.path.insert(0, sys.argv[1] + "/workflow/scripts")
from geneloom.study import resources
from snakemake import api
from snakemake.settings.types import ConfigSettings, ResourceSettings
resources.input_bytes = lambda gigabytes: (gigabytes or 0) * 10**9
with api.SnakemakeApi() as snakemake:
    workflow = snakemake.workflow(
        ResourceSettings(cores=1),
        ConfigSettings(config={"device": sys.argv[2]}),
        snakefile=pathlib.Path(sys.argv[1], "workflow/Snakefile"),
    )
    stages = [rule for rule in workflow._workflow.rules if rule.script]
    rules = {rule.name: rule.ruleinfo.resources[1] for rule in stages}
    index = [rules["index"]["mem_mb"](None, {"sequences": size}, 1) for size in (1, 100)]
    print(json.dumps({"gpu": {name: rule["gpu"] for name, rule in rules.items()}, "index": index}))
"""


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    return {
        device: json.loads(start(sys.executable, "-c", ASK, ROOT, device, cwd=folder))
        for device in ("auto", "gpu", "cpu")
    }


@pytest.mark.xdist_group("rules")
@pytest.mark.parametrize("rule", rule_texts())
def test_a_rule_asks_for_a_gpu_only_if_it_can_use_one(asked, rule):
    requests = [asked[device]["gpu"][rule] for device in ("auto", "gpu", "cpu")]
    assert requests == ([1, 1, 0] if rule in ON_GPU else [0, 0, 0])
    assert ("GPU_ENV" in rule_texts()[rule]) == (rule in ON_GPU)


@pytest.mark.xdist_group("rules")
def test_the_room_left_for_a_cpu_to_index_stops_at_one_shard(asked):
    small, large = (
        a - b for a, b in zip(asked["auto"]["index"], asked["gpu"]["index"], strict=True)
    )
    assert small >= storage_bytes(10**9) / 10**6
    assert large == pytest.approx(storage_bytes(LONGEST_TEXT) / 10**6, rel=0.05)


def test_the_gres_profile_and_the_manual_know_every_rule():
    profile = yaml.safe_load((ROOT / "profiles/slurm-gres/config.yaml").read_bytes())
    assert profile["set-resources"].keys() == ON_GPU <= rule_texts().keys()
    stages = (ROOT / "docs/running.md").read_text().partition("## The stages")[2].partition("##")[0]
    assert rule_texts().keys() <= set(re.findall(r"`(\w+)`", stages))
    assert set(re.findall(r"\*\*`(\w+)`\*\*", stages)) == ON_GPU
