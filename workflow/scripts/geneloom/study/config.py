"""The config, as people type it, checked against its schema and turned into options."""

import dataclasses
import difflib
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import jsonschema

from geneloom.errors import InputError
from geneloom.genomes.options import MIN_IDENTITY as GENOME_MIN_IDENTITY
from geneloom.options import Options, value_type
from geneloom.study.options import FILES, INPUTS, SECTIONS, StudyOptions

EXAMPLE = {"samples": "resources/example/samples.tsv", "genes": ["resources/example/genes.fa.gz"]}
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
WANTED = {
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number, with a point for decimals",
    "string": "one piece of text",
    "array": "a list",
    "object": "a section of keys and values",
}
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NOTHING = ("", "~", "null", "Null", "NULL", "None")

Schema = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Config:
    top: StudyOptions
    sections: dict[str, dict[str, Any]]  # every key of every section, as plain values


def read_config(*layers: Mapping[str, Any]) -> Config:
    """Later layers override earlier ones. Every fault is reported at once."""
    rules = schema()
    values = _without_example(merged(*layers))
    faults = [
        fault
        for error in jsonschema.Draft202012Validator(rules).iter_errors(values)
        for fault in _describe(error)
    ]
    sections = {}
    if not faults:
        values |= {key: _from_home(values[key]) for key in (*FILES, "out") if key in values}
        if values.get("genomes"):
            values.setdefault("count", {}).setdefault("min_identity", GENOME_MIN_IDENTITY)
        for name, defaults in {**SECTIONS, "": StudyOptions()}.items():
            try:
                given = values.pop(name, {}) if name else values
                sections[name] = dataclasses.asdict(dataclasses.replace(defaults, **given))
            except InputError as error:
                faults.append(f"{name}: {error}" if name else str(error))
    if faults:
        raise InputError("\n  ".join(["the config needs mending:", *faults]))
    return Config(StudyOptions(**sections.pop("")), sections)


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    rules, values = schema(), dict[str, Any]()
    for layer in layers:
        _merge(values, layer, rules)
    return values


def _without_example(values: dict[str, Any]) -> dict[str, Any]:
    """The example's files, which config/config.yaml names, give way to any of the user's."""
    example = {key for key in INPUTS if values.get(key) == EXAMPLE.get(key, ())}
    if any(values.get(key) for key in {*INPUTS, "demo"} - example):
        return {key: value for key, value in values.items() if key not in example}
    return values


def schema() -> Schema:
    """What workflow/schemas/config.schema.yaml holds."""
    rules = _schema_of(StudyOptions())
    rules["properties"] |= {name: _schema_of(section) for name, section in SECTIONS.items()}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **rules}


def _schema_of(defaults: Options) -> Schema:
    properties = {}
    for field in dataclasses.fields(defaults):
        default, facts = getattr(defaults, field.name), field.metadata
        kind = JSON_TYPES.get(value_type(field), "array")
        rule = {
            "description": facts["about"],
            "type": kind,
            "items": {"type": "string"} if kind == "array" else None,
            "enum": facts["choices"] and list(facts["choices"]),
            "minimum": facts["least"],
            "maximum": facts["most"],
            "default": list(default) if kind == "array" else default,
        }
        properties[field.name] = {key: value for key, value in rule.items() if value is not None}
    return {"type": "object", "additionalProperties": False, "properties": properties}


def _merge(values: dict[str, Any], layer: Mapping[Any, Any], rules: Schema) -> None:
    """Keys ignore case, and take - for _. A key with no value has its default."""
    for typed, value in layer.items():
        key = str(typed).strip().lower().replace("-", "_")
        rule = rules["properties"].get(key)
        if rule is None:
            values[str(typed)] = value
        elif value is None or (isinstance(value, str) and value.strip() in NOTHING):
            if rule["type"] != "object":
                values.pop(key, None)
        elif rule["type"] == "object" and isinstance(value, Mapping):
            section = values.get(key)
            values[key] = section if isinstance(section, dict) else {}
            _merge(values[key], value, rule)
        else:
            values[key] = _as_meant(value, rule)


def _as_meant(value: Any, rule: Schema) -> Any:
    """YAML reads 1e-3 as text, and Snakemake's --config does so with every nested value."""
    kind = rule["type"]
    if kind == "array":
        return list(value) if isinstance(value, list | tuple) else [value]
    if isinstance(value, str) and kind != "string":
        word = value.strip().lower()
        with suppress(ValueError, KeyError):
            value = TRUTHS[word] if kind == "boolean" else float(word)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind == "number" and type(value) is int:
        return float(value)
    return value.strip().lower() if "enum" in rule and isinstance(value, str) else value


def _from_home(paths: str | list[str]) -> str | list[str]:
    """No shell expands the ~ of a path in a config file."""
    expand = os.path.expanduser  # Path's fails on an unknown user
    return expand(paths) if isinstance(paths, str) else [expand(path) for path in paths]


def _describe(error: jsonschema.ValidationError) -> Iterator[str]:
    place = [part for part in error.path if isinstance(part, str)]
    rule: Any = error.schema
    if error.validator == "additionalProperties":
        given: Any = error.instance
        for key in given:
            if key not in rule["properties"]:
                yield f"{'.'.join([*place, key])} is not a key{_suggestion(key, place)}"
        return
    if error.validator == "type":
        wanted = WANTED[rule["type"]]
        if rule["type"] == "string" and not isinstance(error.instance, list | dict):
            wanted = "text: put it in quotes"
    elif error.validator == "enum":
        wanted = f"one of {', '.join(rule['enum'])}"
    else:
        wanted = f"at {'least' if error.validator == 'minimum' else 'most'} {error.validator_value}"
    yield f"{'.'.join(place)} is {error.instance!r}, but must be {wanted}"


def _suggestion(key: str, place: list[str]) -> str:
    homes: dict[str, str] = {}
    top = schema()["properties"]
    for section in (*SECTIONS, "", *place):  # the nearest home of a key wins
        keys = top[section]["properties"] if section else top
        homes |= {name: f"{section}.{name}".lstrip(".") for name in keys}
    close = difflib.get_close_matches(key.lower().rpartition(".")[2], homes, 1)
    return f"; did you mean {homes[close[0]]}?" if close else ""
