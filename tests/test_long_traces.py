"""Traces with more calls than a reader keeps. What it folds away must still count."""

import json
import re
from collections import Counter

import pytest
from support import CTXTRACE, succeed

MANY = 60000  # past both the calls that are kept and the recent ones
MEMSET = "memset8<<<(12,1,1),(512,1,1)>>>"
WHOLE = {"CTXTRACE_WINDOW": "all", "CTXTRACE_QUIET": 1}


@pytest.mark.parametrize(
    ("steps", "launches"),
    [
        (f"repeat:{MANY} launch memset", MANY),
        (f"repeat:{MANY} memset join launch", 1),
        (f"threads:4 stream repeat:{MANY // 4} launch memset", MANY),
    ],
)
def test_every_launch_is_counted_and_explained(fake, steps, launches):
    traced = fake.steps(f"init context kernel {steps}", **WHOLE)
    process = traced.process
    totals = process["launches"]
    assert totals["application"] == launches
    assert totals["internal"] == totals["explained"] == traced.truth["internal"] == MANY
    assert Counter(each["cause"] for each in process["internal_launches"]) == {"memset": MANY}
    assert totals["against_the_rules"] == 0
    assert re.search(rf"{MANY} × memset8\S*: the program's own memset", traced.text())
    assert all(row["ms"] >= 0 for row in process["cold_start"])


def test_gpu_times_reach_folded_launches(fake):
    (kernel,) = fake.steps(f"init context kernel repeat:{MANY} launch", **WHOLE).process["kernels"]
    (group,) = kernel["in_window"]
    assert (group["count"], group["finished"]) == (MANY, MANY)
    assert group["gpu_ms"] == pytest.approx(MANY * 0.0015)


def test_what_matters_is_kept_however_late(fake):
    steps = f"init context kernel repeat:{MANY} launch join launch:2000 kernel:deep launch create"
    traced = fake.steps(steps, **WHOLE)
    assert {"launch-failed", "large-stack-frame", "unused-context"} == set(traced.findings)


def test_the_timeline_has_every_call(fake):
    traced = fake.steps(f"init context kernel repeat:{MANY} launch memset", **WHOLE)
    events = json.loads(succeed(CTXTRACE, "export", "--format", "perfetto", traced.folder))
    spans = [event for event in events["traceEvents"] if event["ph"] == "X"]
    names = Counter(span["name"] for span in spans)
    assert {names[name] for name in ("cuLaunchKernel", "cuMemsetD8Async", "work", MEMSET)} == {MANY}
    ends = {}
    for span in sorted((span for span in spans if span["name"] == "work"), key=lambda s: s["ts"]):
        assert span["ts"] >= ends.get(span["tid"], 0) - 0.001
        ends[span["tid"]] = span["ts"] + span["dur"]


def test_a_stack_is_written_once(fake):
    def frames(count):
        return len(fake.steps(f"init context kernel repeat:{count} launch:2000").records("frame"))

    assert frames(30) == frames(2)
