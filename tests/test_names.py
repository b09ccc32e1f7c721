"""--names, against the fake driver's Debugger API."""

import os
import signal

import pytest
from support import (
    APP,
    BUILD,
    CTXTRACE,
    FAKE,
    named_launches,
    observers_of,
    run,
    unwrapped,
    wait_until,
)

pytestmark = pytest.mark.skipif(
    not (BUILD / "stage/lib/ctxtrace/observer").exists(), reason="built without cudadebugger.h"
)
MEMSET32, MEMSET8 = "memset32<<<(1,1,1),(512,1,1)>>>", "memset8<<<(12,1,1),(512,1,1)>>>"


def observed(process):
    return [launch["name_is"] == "observed" for launch in process["internal_launches"]]


def test_launches_are_named_up_to_the_first_kernel(fake):
    traced = fake.steps(
        "init context kernel memset launch memset", CTXTRACE_NAMES=1, FAKE_CONTEXT_LAUNCHES=2
    )
    assert named_launches(traced.process) == [MEMSET32, MEMSET32, MEMSET8, MEMSET8]
    assert observed(traced.process) == [True, True, True, False]
    assert traced.process["launches"]["internal"] == 4
    assert traced.process["internal_launches"][2]["during"] == "cuMemsetD8Async"
    assert f"during cuDevicePrimaryCtxRetain: {MEMSET32}" in traced.stderr
    assert "include the observer" in traced.text()


def test_run_takes_the_option(tmp_path):
    result = run(
        CTXTRACE,
        "run",
        "--names",
        APP,
        "init",
        "context",
        "memset",
        cwd=tmp_path,
        LD_LIBRARY_PATH=FAKE,
    )
    assert f"1 × {MEMSET8}: the program's own memset" in unwrapped(result.stderr)


def test_all_names_each_threads_launches(fake):
    traced = fake.steps(
        "init context kernel threads:8 repeat:10 launch memset", CTXTRACE_NAMES="all"
    )
    assert named_launches(traced.process) == [MEMSET8] * 80
    assert traced.process["launches"]["internal"] == 80
    assert len({launch["thread"] for launch in traced.process["internal_launches"]}) == 8
    assert {launch["during"] for launch in traced.process["internal_launches"]} == {
        "cuMemsetD8Async"
    }


def test_a_lost_event_is_shown_as_unnamed(fake):
    traced = fake.steps(
        "init context", CTXTRACE_NAMES=1, FAKE_CONTEXT_LAUNCHES=4, FAKE_LOSE_EVENTS=1
    )
    assert named_launches(traced.process) == [MEMSET32, MEMSET32, None, None]
    assert f"4 × {MEMSET32} (2 of them unnamed)" in traced.text()


@pytest.mark.parametrize("steps", ["launch", "threads:16 launch join", "replay launch"])
def test_no_kernel_runs_while_attached(fake, steps):
    traced = fake.steps(f"init context kernel:fault {steps} sync", CTXTRACE_NAMES=1)
    assert (traced.stdout, traced.truth["kernels_while_debugged"]) == ("sync=700\n", 0)


@pytest.mark.parametrize(
    ("ending", "hangs"),
    [("sync say:passed", 0), ("sleep:9000 say:passed", 0), ("", 0), ("sync say:passed", 1)],
)
def test_all_ends_the_program_on_a_fault(fake, ending, hangs):
    traced = fake(
        APP,
        *f"init context kernel:fault launch {ending}".split(),
        CTXTRACE_NAMES="all",
        FAKE_SUSPEND_HANGS=hangs,
    )
    assert (traced.status, traced.stdout) == (134, "")
    assert "fault" in traced.stderr.splitlines()[-1]


def test_all_detaches_when_the_window_closes(fake):
    traced = fake.steps(
        "init context kernel repeat:9 launch join kernel:fault launch sync",
        CTXTRACE_NAMES="all",
        CTXTRACE_WINDOW=5,
    )
    assert (traced.stdout, traced.truth["kernels_while_debugged"]) == ("sync=700\n", 5)


def test_wait_does_not_see_the_observer(fake):
    assert fake.steps("init context wait kernel launch wait", CTXTRACE_NAMES=1).stdout == ""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_observer_holds_no_pipe_and_ends_with_the_program(fake, ending):
    _, child = fake.start(APP, "init", "context", "say:ready", "sleep:60000", CTXTRACE_NAMES=1)
    child.stdout.readline()
    (observer,) = observers_of(child.pid)
    assert {os.readlink(f"/proc/{observer}/fd/{fd}") for fd in range(3)} == {"/dev/null"}
    assert os.getsid(observer) != os.getsid(child.pid)
    child.send_signal(ending)
    assert child.communicate(timeout=30)[0] == ""
    wait_until(lambda: not observers_of(child.pid))


def test_the_program_goes_on_if_the_observer_is_killed_at_rest(fake):
    traced, child = fake.start(
        APP,
        *"init context say:ready sleep:500 memset kernel:fault launch sync".split(),
        CTXTRACE_NAMES=1,
    )
    child.stdout.readline()
    os.kill(*observers_of(child.pid), signal.SIGKILL)
    assert child.communicate(timeout=30)[0] == "sync=700\n"
    assert observed(traced.process) == [False]


def test_the_program_goes_on_if_the_observer_is_killed_in_an_event(fake):
    traced, child = fake.start(
        APP, "init", "context", "memset", CTXTRACE_NAMES=1, FAKE_HANG="observer"
    )
    wait_until(lambda: traced.records("context"))
    os.kill(*observers_of(child.pid), signal.SIGKILL)
    assert child.wait(30) == 0


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"FAKE_DEBUGGER_MAJOR": 12}, "needs a driver for CUDA 13"),
        ({"CUDA_MPS_PIPE_DIRECTORY": "/tmp"}, "under MPS"),
    ],
)
def test_fall_back_to_the_default_mode(fake, variables, reason):
    traced = fake.steps("init context memset", CTXTRACE_NAMES=1, CTXTRACE_QUIET=1, **variables)
    (line,) = traced.stderr.splitlines()
    assert reason in line
    assert observed(traced.process) == [False]
    assert traced.process["modules"] == []


def test_a_failed_init_is_the_programs_own(fake):
    assert fake.steps("init", CTXTRACE_NAMES=1, FAKE_INIT_RESULT=100).stdout == "init=100\n"
