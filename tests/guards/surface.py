"""The public names, flags and config keys, as plain data.

With the library of commit 62920a9 on PYTHONPATH, `python -m guards.surface` printed surface.json.
"""

import argparse
import dataclasses
import importlib
import inspect
import json

from geneloom.cli import COMMANDS
from geneloom.study.config import schema

# As docs/python.md lists them.
NAMES = {
    "errors": "GeneloomError InputError DeviceError DeviceMemoryError",
    "kernels": "Hardware Device.upload Device.download Device.pinned "
    "Strings Strings.of Strings.tolist",
    "cluster": "cluster search cluster_files search_files "
    "MatchOptions ClusterOptions Matches Clustering",
    "pairwise": "align_pairs PairAlignments",
    "index": "bwt inverse_bwt Storage index_file",
    "mapping": "align_files Sample Lane Outputs MappingOptions "
    "ReadOptions AlignOptions CountOptions SamOptions",
    "taxonomy.files": "classify_file",
    "taxonomy.options": "ClassifyOptions",
    "formats.tables": "read_table table_blocks Table TableOptions",
    "network": "network_file skeleton skeleton_of_correlations "
    "Skeleton SkeletonOptions NetworkOptions",
}
# Users read these, and do not make them.
RESULTS = {
    "Matches": "target edits aligned identity reverse clipped place",
    "Clustering": "representatives cluster order matches",
    "PairAlignments": "distance start end cigars",
    "Table": "features samples values annotations reading",
    "Skeleton": "edges partial_correlation p weakest_level correlation q "
    "level separating_sets tests singular_sets stopped",
}


def named(module, name):
    found = importlib.import_module(f"geneloom.{module}")
    for part in name.split("."):
        found = getattr(found, part)
    return found


def abilities(thing, name):
    """What a caller may rely on. A later version may only add to these."""
    if name in RESULTS:
        has = {*dir(thing), *(field.name for field in dataclasses.fields(thing))}
        return [f"has {attribute}" for attribute in RESULTS[name].split() if attribute in has]
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return [f"is a {base.__name__}" for base in thing.__mro__[:-3]]
    parameters = inspect.signature(thing).parameters.values()
    able = [f"needs only {' '.join(sorted(p.name for p in parameters if p.default is p.empty))}"]
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            able.append(f"takes {parameter.name} at {place}")
        else:
            able.append(f"takes {parameter.name}")
    return able


def flags(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"geneloom.cli.{command}").add_arguments(parser)
    able, needed = [], []
    positional = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        counts = {None: "1", "?": "0 1", "+": "1 several", "*": "0 1 several"}
        names = action.option_strings or [f"word {positional.index(action)}"]
        for flag in names:
            able += [
                f"{flag} with {n}" for n in counts.get(action.nargs, str(action.nargs)).split()
            ]
            able += [f"{flag} {choice}" for choice in action.choices or ()]
        needed += [names[0].replace(" ", "-")] * action.required
    return [f"needs only {' '.join(sorted(needed))}", *able]


def keys(rules, section=""):
    for key, rule in rules["properties"].items():
        if rule["type"] == "object":
            yield from keys(rule, f"{key}.")
        else:
            yield f"{section}{key} is {rule['type']}"
            yield from (f"{section}{key} may be {choice}" for choice in rule.get("enum", ()))


def surface():
    return {
        **{
            f"geneloom.{module}.{name}": abilities(named(module, name), name)
            for module, names in NAMES.items()
            for name in names.split()
        },
        **{f"geneloom {command}": flags(command) for command in COMMANDS},
        "config": [*keys(schema())],
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
