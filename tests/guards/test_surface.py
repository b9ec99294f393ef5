"""What the manual of commit 62920a9 shows is still there, less what CHANGELOG.md removes."""

import json
from functools import cache
from pathlib import Path

import pytest

from guards.surface import surface

RELEASED = json.loads(Path(__file__).with_name("surface.json").read_bytes())
REMOVED = ("group_correlation", "--group-correlation")
today = cache(surface)


def lost(released, present):
    def is_kept(ability):
        if ability.startswith("needs only"):
            return set(present[0].split()) <= set(ability.split())
        # A keyword may gain a place.
        return any(f"{other} ".startswith(f"{ability} ") for other in present)

    return [ability for ability in released if not is_kept(ability)]


@pytest.mark.parametrize("name", RELEASED)
def test_it_works_as_released(name):
    kept = [ability for ability in RELEASED[name] if not any(gone in ability for gone in REMOVED)]
    assert not lost(kept, today()[name])


@pytest.mark.parametrize("name", REMOVED)
def test_the_changelog_names_what_is_removed(name):
    assert name in (Path(__file__).parents[2] / "CHANGELOG.md").read_text("utf-8")


def test_only_additions_pass():
    released = ["needs only a", "takes a at 0", "takes b"]
    assert not lost(released, ["needs only ", "takes a at 0", "takes b at 1", "takes c"])
    assert (
        lost(released, ["needs only a c", "takes c at 0", "takes a at 1", "takes bb"]) == released
    )
