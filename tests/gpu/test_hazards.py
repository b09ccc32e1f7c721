"""Programs that must behave on a real GPU as they do untraced."""

import os

import pytest
from support import PROGRAMS, succeed

HAZARDS = PROGRAMS / "hazards"


@pytest.mark.parametrize(
    ("scenario", "output"),
    [
        ("bad_address", 700),
        ("failed_assert", 710),
        ("global_capture", 1200),
        ("exit_while_launching", "leaving"),
    ],
)
def test_same_result(trace, scenario, output):
    run = trace(HAZARDS, scenario)
    assert (run.status, run.stdout) == (0, f"{output}\n")


def test_each_refused_launch_counts_once(trace):
    run = trace(HAZARDS, "bad_launches")
    assert (run.status, run.stdout) == (0, "0\n")
    launches = run.process["launches"]
    assert (launches["application"], launches["failed"], launches["internal"]) == (0, 6, 0)
    assert "count<<<(0,1,1),(1,1,1)>>>" in run.text("--launches")


@pytest.mark.parametrize("scenario", ["many_threads", "graph_replay"])
@pytest.mark.parametrize("window", [10, 100, 500, 1000, 2000, 5000])
def test_the_window_closes_safely(trace, scenario, window):
    run = trace(HAZARDS, scenario, CTXTRACE_WINDOW=window)
    assert (run.status, run.stdout) == (0, "32000\n")
    launches = run.process["launches"]
    assert launches["application"] + 4 * launches["graphs"] == 32000
    assert launches["internal_at_least"] == 0


@pytest.mark.alone
def test_a_kernel_that_never_ends(trace):
    run = trace(HAZARDS, "never_ends")
    assert (run.status, run.stdout) == (0, "leaving\n")
    assert "not seen to finish" in run.text()


@pytest.mark.alone
@pytest.mark.parametrize("window", [5, 1000])
@pytest.mark.parametrize("connections", [None, 1])
def test_a_waiting_kernel_is_released(trace, connections, window):
    settings = {"CUDA_DEVICE_MAX_CONNECTIONS": connections, "timeout": 10}
    untraced = succeed(HAZARDS, "wait_for_copy", **settings)
    run = trace(HAZARDS, "wait_for_copy", CTXTRACE_WINDOW=window, **settings)
    print(f"released in {run.stdout.strip()} ms, untraced {untraced.strip()} ms")
    assert run.status == 0


@pytest.mark.parametrize("window", [100, 1000])
def test_polling_threads(trace, window):
    for _ in range(int(os.environ.get("RACE_ROUNDS", "1"))):
        run = trace(HAZARDS, "polling", CTXTRACE_WINDOW=window)
        assert (run.status, run.stdout) == (0, "1200\n")
        assert run.process["launches"]["application"] == 1200


@pytest.mark.alone
def test_exit_leaves_a_printing_kernel_behind(trace):
    run = trace(HAZARDS, "never_prints", timeout=10)
    assert (run.status, run.stdout) == (0, "leaving\n")
    assert (run.process["launches"]["internal"], run.process["complete"]) == (None, True)
    assert "ran for" not in run.text()


@pytest.mark.alone
@pytest.mark.parametrize("window", [1000, "all"])
def test_a_printing_kernel_is_released(trace, window):
    run = trace(HAZARDS, "waits_then_prints", CTXTRACE_WINDOW=window, timeout=10)
    assert (run.status, run.stdout) == (0, "released\n")
    assert run.process["launches"]["internal"] == 0
