"""--names on a real driver."""

import contextlib
import os
import signal
import time

import pytest
from peers import EAGER, internal_launches_by_cuda_gdb, workload
from support import EXAMPLES, PROGRAMS, named_launches, observers_of, wait_until

HAZARDS = PROGRAMS / "hazards"


@pytest.mark.parametrize(
    ("command", "settings"),
    [([EXAMPLES / "nine_files_app"], EAGER), ([PROGRAMS / "counting", "transfers"], {})],
)
def test_names_equal_cuda_gdbs(trace, command, settings):
    run = trace(*command, CTXTRACE_NAMES=1, **settings)
    assert named_launches(run.process) == internal_launches_by_cuda_gdb(*command, **settings)
    assert run.process["launches"]["explained"] == run.process["launches"]["internal"] >= 5


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_all_names_a_framework(trace, framework):
    settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    default = trace(*workload(framework), **settings)
    named = trace(*workload(framework), CTXTRACE_NAMES="all", **settings)
    names = named_launches(named.process)
    print(f"{sum(map(bool, names))} of {len(names)} named")
    assert (named.status, named.stdout) == (0, default.stdout)
    assert named.process["launches"]["internal"] == default.process["launches"]["internal"]
    assert sum(map(bool, names)) >= 0.95 * len(names) > 0


@pytest.mark.parametrize("part", range(4))
@pytest.mark.parametrize(("scenario", "error"), [("bad_address", 700), ("failed_assert", 710)])
def test_faults_are_kept(trace, scenario, error, part):
    for _ in range(5):
        run = trace(HAZARDS, scenario, CTXTRACE_NAMES=1)
        assert (run.stdout, len(run.records("names_end"))) == (f"{error}\n", 1)


@pytest.mark.alone
@pytest.mark.parametrize("blocks", [1, 10000])
@pytest.mark.parametrize("scenario", ["failed_assert", "bad_address"])
def test_all_ends_loudly_on_a_fault(trace, scenario, blocks):
    run = trace(HAZARDS, scenario, blocks, CTXTRACE_NAMES="all", timeout=60)
    # For a large grid the driver can give up on the debugger first, and tell the program after all.
    if (scenario, blocks, run.status, run.stdout) != ("bad_address", 10000, 0, "700\n"):
        assert (run.status, run.stdout) == (134, "")
        assert "fault" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("delay", [0, 0.05, 0.15, 0.3, 1])
def test_a_killed_observer_hangs_nothing(trace, delay):
    _, child = trace.start(HAZARDS, "bad_address", 1, 3000, CTXTRACE_NAMES=1)
    wait_until(lambda: observers_of(child.pid))
    time.sleep(delay)
    for observer in observers_of(child.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(observer, signal.SIGKILL)
    output = child.communicate(timeout=30)[0]
    print(child.returncode)
    assert (child.returncode, output) in [(0, "700\n"), (134, "")]
