"""Runs that a release recorded on a real GPU, with the baseline and the JSON report that it made of
each. Never edit them."""

import json
import shutil

import pytest
from support import CTXTRACE, ROOT, Run, succeed

RELEASED = ROOT / "tests/released"
every_run = pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("*/*/")), ids=lambda path: str(path.relative_to(RELEASED))
)


def shaped_like(old, new):
    """`new` without the keys that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: shaped_like(old[key], new[key]) for key in old if key != "caveats"} | (
            {"caveats": [text for text in new["caveats"] if text in old["caveats"]]}
            if "caveats" in old
            else {}
        )
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [shaped_like(*pair) for pair in zip(old, new, strict=True)]
    return new


@every_run
def test_it_gives_the_same_figures(tmp_path, folder):
    old = json.loads(folder.with_suffix(".report.json").read_text())
    new = Run(shutil.copytree(folder, tmp_path / "run")).json()
    for launch in new["processes"][0]["internal_launches"]:
        if launch["name_is"] == "inferred":  # that release inferred no names
            launch.update(name=None, grid=None, block=None)
    assert shaped_like(old, new) == old


@every_run
def test_it_equals_its_baseline(tmp_path, folder):
    copy = shutil.copytree(folder, tmp_path / "run")
    diff = json.loads(
        succeed(CTXTRACE, "diff", "--json", folder.with_suffix(".baseline.json"), copy)
    )
    assert diff["changes"] == diff["not_comparable"] == diff["increases"] == []


def test_an_old_baseline_still_explains_what_has_gone(tmp_path):
    folder = RELEASED / "format-1"
    copy = shutil.copytree(folder / "graph", tmp_path / "run")
    text = succeed(CTXTRACE, "diff", folder / "nine-files-eager.baseline.json", copy)
    assert "-9 zero-fill of `scratch` (12 KiB), declared at scratch.hpp:6" in text
