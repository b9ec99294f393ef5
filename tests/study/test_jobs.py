import os
import subprocess
import sys
from itertools import combinations

from geneloom.study import resources
from geneloom.study.resources import by_input_size

HOLD_A_GPU = """
import os, sys, time
from geneloom.study.gpus import own_gpu
print(flush=True)
sys.stdin.read()
with own_gpu():
    start = time.time()
time.sleep(0.5)  # as a job that has yet to give its memory back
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
    amount = by_input_size(100, reads=1e8)
    files = [str(tmp_path / "a.fq"), str(tmp_path / "b.fq.gz")]
    assert amount(None, {"reads": files[0]}, 1) == 200
    assert amount(None, {"reads": files}, 1) == amount(None, {"reads": str(tmp_path)}, 1) == 400
    assert amount(None, {"reads": files}, 3) == 1600
    assert amount(None, {"reads": str(tmp_path / "later")}, 1) == 100


def test_the_room_left_for_a_cpu_has_a_bound(monkeypatch):
    amount = by_input_size(100, on_cpu=5, most_for_cpu=1000, genes=10)
    monkeypatch.setattr(resources, "input_bytes", lambda gigabytes: gigabytes * 10**9)
    assert amount(None, {"genes": 2}, 1) == 100 + 20 * 5
    assert amount(None, {"genes": 200}, 1) == 100 + 2000 + 1000
