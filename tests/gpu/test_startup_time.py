"""The account of the time to ready against the program's own timers."""

import itertools
import json
import sys
from pathlib import Path

import pytest
from support import CTXTRACE, Run, succeed


@pytest.mark.alone
def test_the_total_and_each_long_phase_agree(tmp_path):
    pytest.importorskip("torch")
    script = Path(__file__).parent / "workloads/with_phases.py"
    ends = json.loads(succeed(CTXTRACE, "run", "-o", tmp_path, "--", sys.executable, script))
    startup = Run(tmp_path).json()["startup"]
    (samples,) = tmp_path.rglob("*.samples")
    start = json.loads(samples.read_text().split("\n")[0])["started_us"] / 1e6
    assert startup["ms"] == pytest.approx(1000 * (max(ends.values()) - start), rel=0.02)
    for (_, before), (line, end) in itertools.pairwise(ends.items()):
        parts = (part for part in startup["parts"] if part["site"] == f"with_phases.py:{line}")
        expected = pytest.approx(1000 * (end - before), rel=0.1, abs=50)
        assert sum(part["ms"] for part in parts) == expected
