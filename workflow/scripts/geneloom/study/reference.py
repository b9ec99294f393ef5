"""Rewrite the config's schema and the manual's tables of keys, after an option has changed."""

import json
from typing import Any

import yaml

from geneloom.bundle import ROOT
from geneloom.study.config import schema
from geneloom.study.options import SECTIONS

HEADING = "## Every key\n"


def schema_text() -> str:
    origin = "# Written by `python -m geneloom.study.reference` from the options' classes.\n"
    return origin + yaml.safe_dump(schema(), sort_keys=False, width=98)


def key_tables() -> str:
    top = schema()["properties"]
    sections = {f"`{name}`": top.pop(name)["properties"] for name in SECTIONS}
    lines = [HEADING.strip()]
    for title, keys in {"Top level": top, **sections}.items():
        lines += ["", f"### {title}", "", "| key | default | meaning |", "|---|---|---|"]
        lines += [_row(key, rule) for key, rule in keys.items()]
    return "\n".join(lines) + "\n"


def _row(key: str, rule: dict[str, Any]) -> str:
    default = f"`{json.dumps(rule['default']).replace(chr(34), '')}`" if "default" in rule else ""
    meaning = rule["description"].replace("|", "\\|")
    if "enum" in rule:
        meaning += f" ({', '.join(f'`{choice}`' for choice in rule['enum'])})"
    return f"| `{key}` | {default} | {meaning} |"


if __name__ == "__main__":
    (ROOT / "workflow/schemas/config.schema.yaml").write_text(schema_text())
    manual = ROOT / "docs/configuration.md"
    manual.write_text(manual.read_text().partition(HEADING)[0] + key_tables())
