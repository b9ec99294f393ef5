"""Checksums of every stage's outputs on the studies of studies.py, tied to the stages' revisions.

Snakemake does not see the library change, so only a raised revision makes a user's next run
replace an outdated result. `./dev golden` compares this checkout with golden.json, and
`./dev golden --renew` writes that file anew, unless a result has changed and its revision has not.
"""

import argparse
import gzip
import hashlib
import json
import re
import sys
import tempfile
from base64 import urlsafe_b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np

from geneloom.kernels.hardware import usable_cores
from guards.studies import STUDIES
from runs import VARYING, rule_texts, run

# The demo draws on NumPy's generators, which may change. Only an assembly of 200 MB is split. The
# others write links, times or nothing.
UNCHECKED = ("simulate_demo", "split_contigs", "link_alignments", "record_run", "check_labels")
REVISIONS = {
    rule: int(re.search(r"revision=(\d+)", text)[1])
    for rule, text in rule_texts().items()
    if rule not in UNCHECKED
}
GOLDEN = Path(__file__).with_name("golden.json")


def digest(*parts):
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def checksum(path):
    """Of the contents, wherever a library that has its own versions lays out the bytes."""
    if path.is_dir():
        files = sorted(path.iterdir())
        return digest(*(f"{file.name} {checksum(file)}".encode() for file in files))
    if path.suffix == ".gz":
        return digest(gzip.decompress(path.read_bytes()))
    if path.suffix == ".json":
        return digest(json.dumps(json.loads(path.read_bytes()), sort_keys=True).encode())
    if path.suffix == ".biom":
        with h5py.File(path) as file:
            return digest(repr(hdf5_contents(file)).encode())
    if path.suffix == ".uniques":
        with np.load(path) as arrays:
            return digest(*(name.encode() + arrays[name].tobytes() for name in sorted(arrays)))
    return digest(path.read_bytes())


def hdf5_contents(node):
    attributes = sorted((name, np.asarray(value).tolist()) for name, value in node.attrs.items())
    if isinstance(node, h5py.Dataset):
        return attributes, node[()].tolist()
    return attributes, [(name, hdf5_contents(node[name])) for name in sorted(node)]


def stages_of(out):
    """Each stage's revision, the stages that it reads from, and its outputs' checksums."""
    jobs = {
        urlsafe_b64decode(file.name).decode(): json.loads(file.read_bytes())
        for file in (out / ".snakemake/metadata").iterdir()
    }
    stages = {}
    for name, job in sorted(jobs.items()):
        if job["rule"] in REVISIONS and not name.startswith((*VARYING, "receipts")):
            sources = {jobs[path]["rule"] for path in job["input"] if path in jobs}
            sources &= REVISIONS.keys()
            stage = {"revision": REVISIONS[job["rule"]], "after": sorted(sources), "outputs": {}}
            stages.setdefault(job["rule"], stage)["outputs"][name] = checksum(out / name)
    return stages


def measure(study, folder, device):
    """Run a study in an empty folder, and return its part of golden.json."""
    given, out = folder / "given", folder / "out"
    given.mkdir(parents=True)
    words = STUDIES[study](given)
    run(*words, "--out", out, "--device", device, "--", "--notemp")
    typed = " ".join(map(str, words)).replace(str(given), "")
    return {"study": digest(typed.encode(), checksum(given).encode()), "stages": stages_of(out)}


def compare(golden, found):
    """The differences that a revision must be raised for, and those that only need a renewal."""
    if golden is None or golden["study"] != found["study"]:
        return [], ["the study is new or has changed"]
    old, new = golden["stages"], found["stages"]
    faults, news = [], [f"{rule} no longer runs" for rule in old if rule not in new]

    def changed(rule):
        before, now = (side.get(rule, {}).get("outputs", {}) for side in (old, new))
        return [name for name in before if before[name] != now.get(name)]

    for rule, stage in new.items():
        if rule not in old:
            news.append(f"{rule} is new")
            continue
        was, now = old[rule]["revision"], stage["revision"]
        # Snakemake reruns a stage whose inputs are made again.
        rerun = now > was or any(source not in old or changed(source) for source in stage["after"])
        if now < was:
            faults.append(f"{rule}'s revision fell from {was} to {now}")
        elif changed(rule) and not rerun:
            faults.append(f"{rule} changed {', '.join(changed(rule))}, still at revision {now}")
        elif (was, old[rule]["outputs"]) != (now, stage["outputs"]):
            news.append(f"{rule} has a new revision, new inputs or more outputs")
    return faults, news


def advice(faults, news):
    if faults:
        mend = "Mend that or, if it is meant, raise the revision in its rule and renew."
        return "\n".join([*faults, mend])
    return "\n".join([*news, "Run ./dev golden --renew."]) if news else ""


def update(found, file, renew):
    """Return what is amiss with the studies `found`. With `renew`, record them if that may be."""
    golden, faults, news = json.loads(file.read_bytes()), [], []
    for study, results in found.items():
        differences = compare(golden.get(study), results)
        for listed, more in zip((faults, news), differences, strict=True):
            listed += [f"{study}: {difference}" for difference in more]
    if faults or not renew:
        return advice(faults, news)
    kept = {study: results for study, results in (golden | found).items() if study in STUDIES}
    file.write_text(json.dumps(kept, indent=1, sort_keys=True) + "\n")
    return ""


def main():
    parser = argparse.ArgumentParser(prog="./dev golden", description=__doc__)
    parser.add_argument("studies", nargs="*", help=f"default: {' '.join(STUDIES)}")
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--renew", action="store_true")
    args = parser.parse_args()
    studies = args.studies or [*STUDIES]
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(usable_cores() // 2 or 1) as pool,
    ):
        results = pool.map(lambda study: measure(study, Path(folder, study), args.device), studies)
        found = dict(zip(studies, results, strict=True))
    if amiss := update(found, GOLDEN, args.renew):
        sys.exit(amiss)
    print(f"{GOLDEN.name} holds the {args.device.upper()}'s results for {', '.join(studies)}.")


if __name__ == "__main__":
    main()
