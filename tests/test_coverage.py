"""What a trace lacks is said, and never reads as 0."""

import pytest
from support import APP, CTXTRACE, run
from test_counting import PRINTS

WINDOW = {"each_call", "gpu_times", "failed_calls"}
CUPTI = {"modules", "jit", "gpu_times", "failed_calls"}


@pytest.mark.parametrize(
    ("steps", "variables", "kinds"),
    [
        ("launch", {}, set()),
        ("launch launch", {"CTXTRACE_WINDOW": 1}, WINDOW),
        ("launch", {"FAKE_CUPTI_TAKEN": 1}, CUPTI),
        ("launch subscribe", {}, WINDOW | CUPTI),
        ("launch sync", {"FAKE_DROPPED_RECORDS": 1}, {"gpu_times", "jit"}),
        ("launch", {"FAKE_JIT_RECORDS_FAIL": 1}, CUPTI),
        ("future_launch", {}, {"launches", "internal_launches"}),
        ("repeat:257 create", {}, {"contexts"}),
    ],
)
def test_what_ends_coverage(fake, steps, variables, kinds):
    assert set(fake.steps(f"init context kernel {steps}", **variables).process["coverage"]) == kinds


def test_modules_are_seen_after_the_window(fake):
    steps = f"init context memset memset cubin:{PRINTS}"
    counts = {len(fake.steps(steps, CTXTRACE_WINDOW=w).process["modules"]) for w in (1, "all")}
    assert counts == {1}


def test_a_lower_bound_says_so_and_cannot_pass(fake):
    traced = fake.steps(f"init context cubin:{PRINTS} subscribe cubin:{PRINTS}")
    assert "at least 1 module" in traced.text()
    assert run(CTXTRACE, "diff", "--fail-on-increase", traced.folder, traced.folder).returncode == 2


def test_a_killed_process_has_no_exact_launch_count(fake):
    steps = "init context kernel repeat:1500 launch join signal:9"
    traced = fake(APP, *steps.split())
    assert traced.process["launches"]["application_is"] == "at least"
    assert "at least 1000 application launches" in traced.text()


def test_children_past_the_limit_are_said_to_be(fake):
    assert "children" in fake.steps("init repeat:2001 fork join").process["coverage"]


def test_findings_past_the_limit_are_counted(fake):
    steps = " ".join(f"launch:{2000 + extra}" for extra in range(23))
    messages = [
        each["message"] for each in fake.steps(f"init context kernel {steps}").json()["findings"]
    ]
    assert messages[19].endswith("3 more like it are not listed.")
