import os
import subprocess
import sys
from itertools import combinations

import pytest

from geneloom.index.workspace import LONGEST_TEXT, storage_bytes
from geneloom.study import resources
from geneloom.study.resources import Growing
from geneloom.study.stages.shotgun import INDEXING

HOLD_A_GPU = """
import os, sys, time
from geneloom.study.gpus import own_gpu
print(flush=True)
sys.stdin.read()
with own_gpu():
    start = time.time()
    time.sleep(0.5)
    print(os.environ["CUDA_VISIBLE_DEVICES"], start, time.time())
"""


def test_jobs_spread_over_gpus_and_never_share_one(tmp_path):
    env = os.environ | {"CUDA_VISIBLE_DEVICES": "0,3", "TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([sys.executable, "-c", HOLD_A_GPU], env=env, **pipes) for _ in "1234"]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        job.stdin.close()
    spans = [job.stdout.read().split() for job in jobs]
    assert [job.wait() for job in jobs] == [0] * 4
    assert {gpu for gpu, _, _ in spans} == {"0", "3"}
    for one, other in combinations(sorted((gpu, float(a), float(b)) for gpu, a, b in spans), 2):
        assert one[0] != other[0] or one[2] <= other[1]


def test_resources_follow_the_input_and_the_attempt(tmp_path):
    (tmp_path / "a.fq").write_bytes(bytes(1000))
    (tmp_path / "b.fq.gz").write_bytes(bytes(500))
    amount = Growing(100, reads=1e8).resource(on_gpu=True)
    files = [str(tmp_path / "a.fq"), str(tmp_path / "b.fq.gz")]
    assert amount(None, {"reads": files[0]}, 1) == 200
    assert amount(None, {"reads": files}, 1) == amount(None, {"reads": str(tmp_path)}, 1) == 400
    assert amount(None, {"reads": files}, 3) == 1600
    with pytest.raises(FileNotFoundError):
        amount(None, {"reads": str(tmp_path / "later")}, 1)


def test_the_room_left_for_a_cpu_to_index_stops_at_one_shard(monkeypatch):
    def asked(gigabytes, on_gpu):
        monkeypatch.setattr(resources, "input_bytes", lambda _: gigabytes * 10**9)
        return INDEXING["mem_mb"].resource(on_gpu)(None, {}, 1)

    assert asked(1, on_gpu=False) - asked(1, on_gpu=True) >= storage_bytes(10**9) / 10**6
    beyond = asked(100, on_gpu=False) - asked(100, on_gpu=True)
    assert beyond == pytest.approx(storage_bytes(LONGEST_TEXT) / 10**6, rel=0.05)
