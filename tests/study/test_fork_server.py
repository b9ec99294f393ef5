import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from geneloom.study.fork_server import CAN_FORK, ForkServer

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="jobs are forked on Linux alone")


@pytest.fixture(scope="module")
def server():
    with closing(ForkServer("cpu", 2)) as server:
        yield server


def started(server, folder, code, **environment):
    (script := folder / f"{time.time_ns()}.py").write_text(f"import os, sys, time\n{code}\n")
    return server.start(str(script), environment)


def wait_for(path):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("pass", 0),
        ("sys.exit(3)", 3),
        ("1 / 0", 1),
        ("os.kill(os.getpid(), 9)", -9),
        ("os.kill(os.getpid(), 15); time.sleep(60)", -15),
    ],
)
def test_a_script_ends_as_it_would_alone(server, tmp_path, code, status):
    assert started(server, tmp_path, code).wait() == status


def test_a_script_has_its_own_setting_and_leaves_none_behind(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = (
        "import gc, json, tempfile, geneloom\n"
        "facts = [__name__, os.getpid(), tempfile.gettempdir(), gc.isenabled()]\n"
        "facts += [os.environ.get('LEFT'), hasattr(geneloom, 'left')]\n"
        "os.environ['LEFT'] = geneloom.left = 'behind'\n"
        "with open('facts', 'w') as file: json.dump(facts, file)"
    )
    for name in "ab":
        (own := tmp_path / name).mkdir()
        job = started(server, tmp_path, code, TMPDIR=str(own))
        assert job.wait() == 0
        facts = json.loads((tmp_path / "facts").read_text())
        assert facts == ["__main__", job.pid, str(own), True, None, False]


def test_scripts_run_side_by_side_and_each_gets_its_own_status(server, tmp_path):
    go = tmp_path / "go"
    waits = f"while not os.path.exists({str(go)!r}): time.sleep(0.01)\n"
    jobs = [started(server, tmp_path, f"{waits}sys.exit({number})") for number in range(5)]
    assert started(server, tmp_path, f"open({str(go)!r}, 'w').close()").wait() == 0
    assert [job.wait() for job in jobs] == [*range(5)]


def test_a_terminated_script_is_waited_for_until_it_has_cleaned_up(server, tmp_path):
    ready, cleaned = tmp_path / "ready", tmp_path / "cleaned"
    code = (
        "from geneloom.boundary import error_boundary\n"
        "with error_boundary():\n"
        f"    try: open({str(ready)!r}, 'w').close(); time.sleep(60)\n"
        f"    finally: time.sleep(0.2); open({str(cleaned)!r}, 'w').close()"
    )
    job = started(server, tmp_path, code)
    wait_for(ready)
    process = psutil.Process(job.pid)
    for each in (*process.parents()[:2], process):
        each.terminate()
    assert job.wait() == 128 + signal.SIGTERM
    assert cleaned.exists()


def test_a_server_that_was_killed_says_so(tmp_path):
    with closing(ForkServer("cpu", 2)) as server:
        job = started(server, tmp_path, "time.sleep(60)")
        for each in psutil.Process(job.pid).parents()[:2]:
            each.kill()
        os.kill(job.pid, signal.SIGKILL)
        assert job.wait() == -signal.SIGKILL
        with pytest.raises((EOFError, ConnectionError)):
            started(server, tmp_path, "pass")


def test_no_preparation_starts_a_thread_or_fails():
    code = (
        "import threading; from geneloom.study.fork_server import _preparations\n"
        "for step in _preparations(with_gpu=False): step()\n"
        "print(threading.active_count())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


def test_a_server_without_numpy_prepares_in_silence(tmp_path, monkeypatch, capfd):
    (tmp_path / "numpy.py").write_text(f"open({str(tmp_path / 'tried')!r}, 'w')\n1 / 0\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with closing(ForkServer("cpu", 1)) as server:
        wait_for(tmp_path / "tried")
        while psutil.Process(server._process.pid).cpu_percent(0.2):
            pass
        assert server._process.poll() is None
    assert not capfd.readouterr().err
