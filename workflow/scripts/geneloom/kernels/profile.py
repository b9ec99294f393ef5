"""With GENELOOM_PROFILE=1, every launch is waited for and timed, and the totals print at exit."""

import atexit
import os
import sys
from collections import defaultdict

ENABLED = os.environ.get("GENELOOM_PROFILE") == "1"

_launches: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)


def record(kernel: str, items: int, seconds: float) -> None:
    _launches[kernel].append((items, seconds))


@atexit.register
def report() -> None:
    """Print each kernel's totals since the last report, slowest first."""
    totals = [
        (sum(seconds for _, seconds in runs), len(runs), sum(items for items, _ in runs), kernel)
        for kernel, runs in _launches.items()
    ]
    for seconds, launches, items, kernel in sorted(totals, reverse=True):
        line = f"{seconds * 1000:10.2f} ms {launches:6} launches {items:15,} items  {kernel}"
        print(line, file=sys.stderr)
    _launches.clear()
