"""Which samples share a job. A sample never changes its batch, so new ones disturb no others.

A batch's first job writes its members to `batches/NUMBER/members.json`, which is never rewritten.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

from geneloom.errors import InputError
from geneloom.files import write_json
from geneloom.formats.names import FILE_NAME
from geneloom.formats.records import Lane, Sample
from geneloom.study.receipts import listed

MEMBERS = "members.json"
FORMAT, VERSION = "geneloom batch", 1


def plan_batches(
    folder: Path, samples: Sequence[str], size: int, slack: int = 0
) -> dict[str, list[str]]:
    """Each batch's samples. Those of no stored batch fill the lowest free numbers, in order.

    So the plan stays the same while the run's jobs store their batches, in any order. The last
    batch takes up to `slack` samples more, which are too few to be worth a job.
    """
    stored = {path.parent.name: _members(path) for path in sorted(folder.glob(f"*/{MEMBERS}"))}
    waiting = dict.fromkeys(samples, True)
    batches = {
        batch: [name for name in members if waiting.pop(name, False)]
        for batch, members in stored.items()
    }
    free = (batch for number in count(1) if (batch := f"{number:04}") not in stored)
    new = list(waiting)
    while new:
        taken = size if len(new) > size + slack else len(new)
        batches[next(free)], new = new[:taken], new[taken:]
    return {batch: batches[batch] for batch in sorted(batches) if batches[batch]}


def store_batch(output: str, samples: Iterable[str]) -> None:
    """`output` is one of the batch's folders of results."""
    path = Path(output).with_name(MEMBERS)
    if not path.exists():
        write_json(path, {"format": FORMAT, "version": VERSION, "samples": list(samples)})


def sample_file(folder: str, sample: str, ending: str) -> Path:
    return Path(folder, FILE_NAME.encode(sample) + ending)


def sample_files(folders: Iterable[str], samples: Iterable[str], ending: str) -> list[Path]:
    """Each sample's file, in whichever of the batches' `folders` it lies."""
    found = {file.name: file for folder in folders for file in Path(folder).iterdir()}
    return [found[FILE_NAME.encode(sample) + ending] for sample in samples]


def samples_of(lanes: Iterable[tuple[str, bool, bool]], reads: Iterable[str]) -> list[Sample]:
    """The inverse of `Study.lanes` and `Study.reads`."""
    files, samples = map(Path, listed(reads)), dict[str, list[Lane]]()
    for name, is_paired, interleaved in lanes:
        lane = Lane(next(files), next(files) if is_paired else None, interleaved)
        samples.setdefault(name, []).append(lane)
    return [Sample(name, tuple(lanes)) for name, lanes in samples.items()]


def _members(path: Path) -> list[str]:
    try:
        content = json.loads(path.read_bytes())
        if (content["format"], content["version"]) == (FORMAT, VERSION):
            return [*map(str, content["samples"])]
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{path} is damaged, or from a newer geneloom. Upgrade geneloom, or delete "
        f"{path.parent} to have its samples processed again."
    )
