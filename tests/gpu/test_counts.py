"""Counts on a real driver, against cuda-gdb and CUPTI."""

import sys

import pytest
from peers import EAGER, internal_launches_by_cuda_gdb, kernels_by_cupti, workload
from support import EXAMPLES, PROGRAMS, loader_order, succeed

NINE = EXAMPLES / "nine_files_app"


def test_nine_files_eager(trace):
    run = trace(NINE, **EAGER)
    assert run.stderr.count("on GPU 0 during cuDevicePrimaryCtxRetain") == 9
    assert run.process["contexts"][0]["internal_launches"] == 9
    assert "started by cudaMalloc in main (app.cu:11)" in run.text()
    assert len(internal_launches_by_cuda_gdb(NINE, **EAGER)) == 9


def test_nine_files_lazy(trace):
    assert trace(NINE).process["launches"]["internal"] == 0
    assert internal_launches_by_cuda_gdb(NINE) == []
    launches = trace(NINE, "run").process["internal_launches"]
    assert [launch["source"].split("/")[-1] for launch in launches] == [
        f"stage{number}.cu" for number in range(1, 10)
    ]
    # CUDA 12's runtime loads the module itself, just before the launch.
    assert {launch["call"] for launch in launches} in ({"cuLaunchKernel"}, {"cuLibraryGetModule"})
    assert len(internal_launches_by_cuda_gdb(NINE, "run")) == 9


def test_shared_runtime(trace):
    (context,) = trace(EXAMPLES / "one_malloc_shared_runtime").process["contexts"]
    assert (context["api"], context["site"]["line"]) == ("cudaMalloc", 15)


@pytest.mark.parametrize(
    "scenario",
    [
        "transfers",
        "threads",
        "refused_launches",
        "contexts",
        "launch_variants",
        "graph",
        "past_the_window",
    ],
)
def test_scenario(trace, scenario):
    command = PROGRAMS / "counting", scenario
    run = trace(*command)
    assert (run.status, run.stdout) == (0, succeed(*command))
    assert run.process["launches"]["internal"] == len(internal_launches_by_cuda_gdb(*command))
    assert run.process["launches"]["application"] == kernels_by_cupti(*command)
    assert run.process["launches"]["graphs"] == (3 if scenario == "graph" else 0)


def test_dynamic_parallelism_is_not_taken_for_a_launch(trace):
    launches = trace(PROGRAMS / "device_launch").process["launches"]
    assert (launches["internal"], launches["unattributed_ids"]) == (0, 1)


@pytest.mark.parametrize("framework", ["torch", "cupy", "jax"])
def test_framework(trace, framework):
    command, settings = workload(framework), {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    untraced = succeed(*command, **settings)
    run = trace(*command, **settings)
    print(run.process["launches"])
    assert (run.status, run.stdout) == (0, untraced)
    assert run.process["launches"]["application"] == kernels_by_cupti(*command, **settings)
    assert run.findings == {}
    if framework != "jax":  # cuda-gdb prints no launches for it
        assert run.process["launches"]["internal"] == len(internal_launches_by_cuda_gdb(*command))


@pytest.mark.parametrize("launches_before", [1, 1500])
def test_torch_profiler_still_records(trace, launches_before):
    run = trace(*workload("profiler"), launches_before)
    assert run.stdout == "7\n"
    assert run.process["launches"]["application"] == launches_before + 8


@pytest.mark.parametrize("launches_before", [1, 1500])
def test_jax_profiler_still_records(trace, launches_before):
    run = trace(*workload("jax_profiler"), launches_before, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    assert run.stdout == "7\n", run.stderr


def test_library_order_of_import_torch(trace):
    order = loader_order([sys.executable, "-c", "import torch"], trace)
    print(*map(len, order["glibc"]))
    assert order["ctxtrace"] == order["glibc"]
