"""Internal launches, held against what the fake driver knows it launched."""

import pytest
from support import FAKE, PROGRAMS

PRINTS = FAKE / "printing_kernel.cubin"

SCENARIOS = {
    "interleaved": "init context kernel repeat:20 launch memset launch_ex join",
    "threads": "init context kernel threads:16 stream repeat:20 memset launch join join",
    "refused": "init context kernel launch:2000 memset launch_null launch launch:2000 memset",
    "refused_in_threads": "init context kernel threads:8 repeat:20 launch:2000 memset launch",
    "reset": "init context kernel memset reset context kernel launch memset",
    "release": "init context context memset release memset release",
    "explicit": "init context create memset destroy create kernel memset launch destroy",
    "capture": "init context kernel stream capture launch memset end_capture memset launch",
    "past_the_window": "init context kernel threads:16 repeat:500 launch memset",
    "late_context": "init context kernel repeat:1100 launch join reset context memset",
    "two_gpus": "init context kernel memset context:1 repeat:700 launch memset join context launch",
    "underscore_exit": "init context memset _exit",
}


@pytest.mark.parametrize("cupti", ["with CUPTI", "without"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_count_is_exact(fake, scenario, cupti):
    settings = {"FAKE_GPUS": 2, "FAKE_CONTEXT_LAUNCHES": 2}
    if cupti == "without":
        settings["FAKE_CUPTI_VERSION"] = 1
    run = fake.steps(SCENARIOS[scenario], **settings)
    truth = 3 if scenario == "underscore_exit" else run.truth["internal"]
    assert run.process["launches"]["internal"] == truth
    assert {context["internal_launches"] for context in run.process["contexts"]} == {2}


@pytest.mark.parametrize("route", ["proc", "ptsz", "dlsym", "global", "linked"])
def test_every_route_to_the_driver_is_seen(fake, route):
    program = PROGRAMS / ("driver_app_linked" if route == "linked" else "driver_app")
    run = fake(program, *"init create kernel launch memset launch_ex".split(), APP_ROUTE=route)
    assert run.stdout == ""
    assert (run.process["launches"]["application"], run.process["launches"]["internal"]) == (2, 1)
    (kernel,) = run.process["kernels"]
    assert [(group["grid"], group["block"]) for group in kernel["in_window"]] == [
        ([2, 3, 4], [32, 1, 1]),
        ([5, 1, 1], [64, 1, 1]),
    ]


def test_each_internal_launch_has_a_record_and_a_log_line(fake):
    run = fake.steps("init context kernel launch memset launch", FAKE_CONTEXT_LAUNCHES=3)
    assert [launch["during"] for launch in run.process["internal_launches"]] == [
        *["cuDevicePrimaryCtxRetain"] * 3,
        "cuMemsetD8Async … cuLaunchKernel",
    ]
    assert run.stderr.count(": internal launch ") == 4
    assert "ctxtrace report " in run.stderr.splitlines()[-1]
    assert "(1 explained, 3 unexplained)" in run.text()


def test_graph_ids_are_kept_apart(fake):
    run = fake.steps("init context kernel memset sync instantiate replay replay launch")
    expected = {"internal": 1, "unattributed_ids": 3, "graphs": 2, "application": 1}
    assert expected.items() <= run.process["launches"].items()


def test_graph_ids_are_kept_apart_after_the_window(fake):
    run = fake.steps("init context memset memset instantiate memset", CTXTRACE_WINDOW=1)
    assert {"internal": 3, "unattributed_ids": 3}.items() <= run.process["launches"].items()


def test_graph_ids_among_threads_launches_make_the_count_inexact(fake):
    run = fake.steps(
        "init context threads:2 memset memset join instantiate memset", CTXTRACE_WINDOW=1
    )
    assert run.process["launches"]["internal"] is None
    assert "unattributed ids may be internal launches" in run.text()


def test_launches_after_the_window_are_counted_per_kernel(fake):
    run = fake.steps(
        "init context kernel:a threads:4 repeat:1000 launch join join kernel:b launch launch:2000"
    )
    counts = {k["name"]: (k["launched"], k["failed"]) for k in run.process["kernels"]}
    assert counts == {"a": (4000, 0), "b": (1, 1)}
    assert "window closed" in run.text()
    assert len(run.records("call")) < 4000


def test_a_known_kernel_keeps_its_outcomes_apart_after_the_window(fake):
    steps = "launch launch_ex launch:2000 memset capture launch end_capture"
    run = fake.steps(f"init context kernel stream launch repeat:3 {steps}", CTXTRACE_WINDOW=1)
    expected = {"application": 7, "failed": 3, "captured": 3, "internal": 3}
    assert expected.items() <= run.process["launches"].items()
    assert "work<<<(2,3,4),(2000,1,1)>>>" in run.findings["launch-failed"]["message"]


def test_a_timed_window_closes_on_its_own(fake):
    run = fake.steps("init context sleep:900", CTXTRACE_WINDOW="0.1s")
    assert run.process["window"]["reason"] == "0.1 s passed"


def test_an_unknown_signature_is_passed_through_and_not_counted_as_internal(fake):
    run = fake.steps("init context kernel launch_future launch")
    assert run.process["launches"]["internal"] is None
    assert run.process["launches"]["internal_at_least"] == 0
    assert "Not known in full (application launches)" in run.text()


def test_without_a_marker_the_count_is_unknown(fake):
    run = fake.steps("init context", FAKE_NO_MARKER_IMAGE=1, FAKE_CONTEXT_LAUNCHES=9)
    assert run.process["launches"]["internal"] is None
    assert run.process["contexts"][0]["internal_launches"] is None
    assert "Internal launches unknown" in run.text()
    assert "no marker image" in run.text()


def test_the_marker_works_where_a_page_cannot_be_pinned(fake):
    run = fake.steps("init context", FAKE_NO_PINNING=1, FAKE_CONTEXT_LAUNCHES=9)
    assert run.process["launches"]["internal"] == 9


def test_nothing_is_launched_or_flushed_while_a_kernel_waits(fake):
    steps = "stream kernel:spin launch stream sleep:700 repeat:9 memset join sleep:700 copy sync"
    run = fake.steps(f"init context cubin:{PRINTS} {steps} sleep:700", CTXTRACE_WINDOW=5)
    assert (run.truth["markers_on_busy_gpu"], run.truth["flushes_that_waited"]) == (0, 0)
    assert run.process["launches"]["internal"] == 9


def test_cupti_is_switched_off_between_calls_and_stays_attached(fake):
    run = fake.steps("init context kernel repeat:60 runtime_launch", CTXTRACE_WINDOW=5)
    assert [run.truth[key] for key in ("cupti_is_on", "exits_missed", "finalized")] == [0, 0, 0]


def test_a_capture_is_left_alone(fake):
    run = fake.steps(
        "init context kernel stream memset capture sleep:700 repeat:9 launch join end_capture",
        CTXTRACE_WINDOW=5,
    )
    assert run.truth["broken_captures"] == 0
    assert (run.process["launches"]["captured"], run.process["launches"]["internal"]) == (9, 1)


def test_a_kernel_that_never_ends_delays_no_exit_and_is_reported(fake):
    run = fake.steps("init context kernel:spin launch memset")
    assert run.process["launches"]["internal"] is None
    assert "not seen to finish" in run.text()
    assert run.truth["markers_on_busy_gpu"] == 0


@pytest.mark.parametrize("window", [1, 1000])
@pytest.mark.parametrize("ending", ["", "release"])
def test_exit_does_not_flush_behind_a_kernel_that_can_print(fake, ending, window):
    steps = f"init context cubin:{PRINTS} memset sync stream kernel:spin launch {ending}"
    run = fake.steps(steps, CTXTRACE_WINDOW=window)
    assert (run.truth["markers_on_busy_gpu"], run.truth["flushes_that_waited"]) == (0, 0)
    launches = run.process["launches"]
    # Once the context has gone, CUPTI can be asked for the last kernel's id.
    exact = 1 if (ending, window) == ("release", 1000) else None
    assert (launches["internal"], launches["internal_at_least"]) == (exact, 1)
    assert "ran for" not in run.text()


@pytest.mark.parametrize("variables", [{}, {"FAKE_CUPTI_VERSION": 1, "FAKE_NO_MARKER_IMAGE": 1}])
def test_more_calls_than_the_counter_keeps(fake, variables):
    steps = "init context kernel threads:8 repeat:9000 launch memset"
    run = fake.steps(steps, CTXTRACE_WINDOW="all", **variables)
    assert run.process["launches"]["application"] == 72000
    assert run.process["launches"]["internal"] == (None if variables else 72000)


def test_cupti_is_given_up_when_the_program_wants_it(fake):
    run = fake.steps("init context kernel launch subscribe launch memset")
    assert run.stdout == ""
    assert run.process["window"]["reason"] == "the program called cuptiSubscribe"
    assert run.process["launches"]["application"] == 2
    assert run.truth["markers"] == 1


@pytest.mark.parametrize(
    ("steps", "variables"),
    [
        ("subscribe init context", {}),
        ("init context", {"FAKE_CUPTI_TAKEN": 1}),
        ("init context", {"CUDA_INJECTION64_PATH": "/opt/profiler.so"}),
    ],
)
def test_no_marker_runs_beside_another_profiler(fake, steps, variables):
    run = fake.steps(steps, **variables)
    assert run.truth["markers"] == 0
    assert run.process["modules"] is None
    assert run.process["launches"]["internal"] is None


def test_racing_threads_leave_no_launch_outside_its_span_of_calls(fake):
    traced = fake.steps("init context kernel threads:16 repeat:30 launch memset")
    assert all(gap["first_call"] <= gap["last_call"] for gap in traced.records("internal"))
    launches = traced.process["launches"]
    assert launches["explained"] == launches["internal"] == 16 * 30
