"""Runs that a release recorded on a real GPU, and their baselines. Never edit them."""

import shutil

import pytest
from support import CTXTRACE, ROOT, Run, succeed

RELEASED = ROOT / "tests/released"


@pytest.mark.parametrize(
    "folder", sorted(RELEASED.glob("*/*/")), ids=lambda path: str(path.relative_to(RELEASED))
)
def test_it_opens_whole_and_equals_its_baseline(tmp_path, folder):
    copy = shutil.copytree(folder, tmp_path / "run")
    process = Run(copy).process
    assert process["complete"]
    assert process["cuda_init"]["stack"][0]["function"]
    baseline = folder.with_suffix(".baseline.json")
    assert "No differences" in succeed(CTXTRACE, "diff", baseline, copy)
