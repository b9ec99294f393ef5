import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from geneloom.kernels.cpu import compiler
from sequence_files.fuzz import fuzz


def test_parsers_agree_with_plain_ones_on_damaged_files():
    fuzz(rounds=100, seed=1)


def test_parsers_stay_inside_their_memory():
    asked = subprocess.run([*compiler(), "-print-file-name=libasan.so"], capture_output=True)
    runtime = Path(os.fsdecode(asked.stdout.strip()))
    if not runtime.is_absolute():
        pytest.skip("this compiler has no shared AddressSanitizer")
    environment = os.environ | {
        "CXX": shlex.join([*compiler(), "-fsanitize=address"]),
        "LD_PRELOAD": str(runtime),
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    done = subprocess.run(
        [sys.executable, "-m", "sequence_files.fuzz", "45", "2"],
        cwd=Path(__file__).parents[1],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "45 rounds agree\n", done.stderr[-4000:]
