"""Each finding that one GPU can show, its healthy twin, and the ledgers."""

import sys

import pytest
from peers import EAGER, workload
from support import CTXTRACE, EXAMPLES, PROGRAMS, run, succeed, unwrapped, wait_until

FAULTS = PROGRAMS / "faults"


@pytest.mark.parametrize(
    ("scenario", "finding", "evidence"),
    [
        (
            "empty_kernel",
            "empty-kernel",
            "add_for_nothing<<<(1,1,1),(1024,1,1)>>> (faults.cu:4) was launched once",
        ),
        ("too_many_threads", "launch-failed", "a block has 2048 threads"),
        ("too_many_registers", "launch-failed", "registers a thread, a block can have"),
        ("large_frame", "large-stack-frame", "large_frame has a stack frame of 32 KiB"),
        ("memory_info", "unused-context", "cudaMemGetInfo in "),
        ("set_device", "unused-context", "cudaSetDevice in "),
        ("first_launch_waits", "stalled", "waited for the running kernel run_for"),
        ("late_variable", "env-set-too-late", "change_devices_late (faults.cu:"),
        ("global_buffer", "init-in-constructor", "cudaFree from Buffer::~Buffer"),
    ],
)
def test_reproducer(trace, scenario, finding, evidence):
    findings = trace(FAULTS, scenario).findings
    assert list(findings) == [finding]
    assert evidence in findings[finding]["message"]


@pytest.mark.parametrize("scenario", ["healthy", "second_launch_does_not"])
def test_healthy_twin(trace, scenario):
    traced = trace(FAULTS, scenario)
    assert (traced.findings, traced.process["failed_calls"]) == ({}, [])


def test_one_launch_shows_as_exactly_that(trace):
    assert "1 × store_one<<<(1,1,1),(1024,1,1)>>>: 1024 threads, ran for" in trace(
        FAULTS, "healthy"
    ).text("--launches")


@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
def test_no_image_for_this_gpu(trace, loading):
    traced = trace(PROGRAMS / "faults_without_image", "healthy", CUDA_MODULE_LOADING=loading)
    (finding,) = traced.json()["findings"]
    assert finding["message"].startswith("store_one<<<(1,1,1),(1024,1,1)>>>, launched in")
    assert "has code for sm_75, and this GPU is" in finding["message"]
    assert traced.process["launches"]["failed"] == 1


def test_jit_cache_states(trace, tmp_path):
    for variables, state in [
        ({"CUDA_CACHE_PATH": tmp_path / "cache"}, "was cold"),
        ({"CUDA_CACHE_PATH": tmp_path / "cache"}, "was warm"),
        ({"CUDA_CACHE_DISABLE": 1}, "is disabled"),
        ({"CUDA_CACHE_PATH": "/proc/none"}, "is unwritable"),
    ]:
        finding = trace(PROGRAMS / "faults_for_older_gpu", "healthy", **variables).findings["jit"]
        assert state in finding["message"]
        assert "-gencode arch=compute_" in finding["fix"]


@pytest.mark.parametrize(
    "child_calls",
    ["driver.cuInit(0)", f"ctypes.CDLL('{PROGRAMS}/libglobal_object.so')"],
    ids=["driver", "runtime"],
)
def test_init_before_fork(trace, tmp_path, child_calls):
    (tmp_path / "early.py").write_text(
        "import ctypes\ndriver = ctypes.CDLL('libcuda.so.1')\ndriver.cuInit(0)\n"
    )
    script = (
        f"from early import *\nimport os\nif os.fork():\n    os.wait()\nelse:\n    {child_calls}"
    )
    assert (
        "early.py:3" in trace(sys.executable, "-c", script).findings["init-before-fork"]["message"]
    )


def test_init_in_constructor(trace):
    traced = trace(
        sys.executable, "-c", f"import ctypes; ctypes.CDLL('{PROGRAMS}/libglobal_object.so')"
    )
    assert "Pool::Pool" in traced.findings["init-in-constructor"]["message"]


def test_no_visible_gpu(trace):
    findings = trace(EXAMPLES / "one_malloc", CUDA_VISIBLE_DEVICES="").findings
    assert "selects no GPU" in findings["init-failed"]["message"]


def test_the_header_fix_lowers_the_count(trace):
    before, after = (
        trace(EXAMPLES / name, **EAGER) for name in ("nine_files_app", "nine_files_fixed")
    )
    assert (list(before.findings), list(after.findings)) == (["header-zero-fill"], [])
    assert succeed(CTXTRACE, "diff", before.folder, after.folder).startswith(
        "-1 finding (1 → 0)\n  -1 header-zero-fill\n-8 internal launches (9 → 1)"
    )


@pytest.mark.parametrize("framework", ["torch", "cupy", "jax"])
def test_each_module_is_tied_to_its_library(trace, framework):
    modules = trace(*workload(framework), XLA_PYTHON_CLIENT_PREALLOCATE="false").process["modules"]
    print(len(modules), sorted({str(module["library"]).split("/")[-1] for module in modules}))
    assert len(modules) > 5
    assert all(module["library"] for module in modules)


@pytest.mark.alone
def test_the_ledgers_add_up(trace):
    traced, child = trace.start(FAULTS, "hold_context")
    try:
        child.stdout.readline()
        listing = succeed(
            "nvidia-smi", "--query-compute-apps=used_memory", "--format=csv,noheader,nounits"
        )
    finally:
        child.kill()
        child.wait()
    wait_until(lambda: traced.records("context"))
    (context,) = traced.process["contexts"]
    rows = traced.process["cuda_init"]["time"] + context["time"]
    total = traced.process["cuda_init"]["ms"] + context["ms"]
    named = sum(row["ms"] for row in rows if not row["remainder"])
    print(f"time {named:.0f} of {total:.0f} ms")
    print(f"memory {context['memory_mib']} of {listing.strip()} MiB")
    assert sum(row["ms"] for row in rows) == pytest.approx(total, abs=0.1)
    assert sum(row["mib"] for row in context["memory"]) == pytest.approx(int(listing), rel=0.05)
    assert context["memory"][0]["label"] == "thread stacks"


def test_doctor():
    result = run(CTXTRACE, "doctor")
    print(result.stdout)
    assert (result.returncode, "\nno " in result.stdout) == (0, False)
    assert "Debugger API" in unwrapped(result.stdout)
