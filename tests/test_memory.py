"""GPU memory, from the requests that the fake driver makes of its kernel module."""

import os
import random
import re
import sys

import pytest
from support import APP, CTXTRACE, FAKE, SHIM, Run, build_c, compile_c, run
from test_counting import PRINTS
from test_jobs import as_rank, run_ranks

MIB, GIB = 1 << 20, 1 << 30
CONTEXT = 256 + 2  # with the marker's module
every_window = pytest.mark.parametrize("window", [0, 1000])


def kinds(owners):
    totals = {}
    for owner in owners:
        totals[owner["kind"]] = totals.get(owner["kind"], 0) + owner["mib"]
    return totals


def rows(ledger):
    return {row["label"]: row["mib"] for row in ledger}


def test_a_context_is_itemised_without_what_it_freed(fake):
    traced = fake.steps("init context")
    (context,) = traced.process["contexts"]
    assert context["memory_mib"] == 256
    assert rows(context["memory"]) == {"thread stacks": 192, "the driver's other allocations": 64}
    assert {row["label"]: row["count"] for row in context["time"]}["allocating GPU memory"] == 3
    assert traced.process["memory"]["pinned_mib"] == 4


def test_the_programs_allocations_are_not_the_drivers(fake):
    process = fake.steps("init context alloc:5000000").process
    assert process["program_memory_mib"] == 6
    assert sum(rows(process["driver_memory"]).values()) == 256


def test_the_window_does_not_limit_the_drivers_memory(fake):
    steps = f"init context memset memset cubin:{PRINTS} kernel:deep launch"
    for window in 1, "all":
        traced = fake.steps(steps, CTXTRACE_WINDOW=window)
        ledger = rows(traced.process["driver_memory"])
        assert ledger["thread stacks"] == 192 + 1024
        assert ledger["modules and their variables"] == 2
        assert "large-stack-frame" in traced.findings


def test_the_most_at_once_counts(fake):
    process = fake.steps("init create destroy create destroy context").process
    assert sum(rows(process["driver_memory"]).values()) == 256


def test_another_layout_is_unknown(fake):
    process = fake.steps("init context", FAKE_OTHER_LAYOUT=1, FAKE_NO_MARKER_IMAGE=1).process
    assert process["contexts"][0]["memory_mib"] is process["driver_memory"] is None
    assert process["coverage"]["memory"]["reason"] == "unreadable_request"
    assert (process["memory"]["gpu_mib"], process["memory"]["gpu_is"]) == (None, "unknown")


def test_an_unreadable_request_makes_the_total_a_lower_bound(fake):
    traced = fake.steps("init context setenv:FAKE_OTHER_LAYOUT=1 alloc:9000000")
    memory = traced.process["memory"]
    assert (memory["gpu_mib"], memory["gpu_is"]) == (CONTEXT, "at least")
    assert "at least 258 MiB of GPU memory" in traced.text()
    assert run(CTXTRACE, "check", "--max-memory=999", traced.folder).returncode == 2


@every_window
def test_what_is_allocated_after_the_window_has_its_line(fake, window):
    steps = f"init context kernel repeat:1100 launch join alloc:{4 * GIB} launch"
    traced = fake.steps(steps, CTXTRACE_WINDOW=window)
    memory = traced.process["memory"]
    assert memory["gpu_mib"] == traced.truth["gpu_mib"] == 4096 + CONTEXT
    largest = memory["owners"][0]
    assert (largest["name"], largest["call"], largest["mib"]) == ("the program", "cuMemAlloc", 4096)
    assert f"4 GiB the program, at {largest['site']}" in traced.text()
    assert largest["site"].startswith("driver_app.c:")


@every_window
def test_the_device_heap(fake, window):
    traced = fake.steps(f"init context heap_limit:{GIB} kernel:heap launch", CTXTRACE_WINDOW=window)
    assert kinds(traced.process["memory"]["owners"])["heap"] == 1026
    assert "modules and their variables" not in rows(traced.process["driver_memory"])
    assert "cudaLimitMallocHeapSize" in traced.findings["large-limit"]["fix"]
    assert fake.steps("init context kernel:heap launch").findings == {}


@pytest.mark.parametrize(
    ("limit", "stacks", "findings"), [(16, 66, []), (8192, 1088, ["large-limit"])]
)
def test_stacks_shrink_and_grow(fake, limit, stacks, findings):
    traced = fake.steps(f"init context stack_limit:{limit} alloc")
    memory = traced.process["memory"]
    (owner,) = (owner for owner in memory["owners"] if owner["kind"] == "stacks")
    assert (owner["mib"], owner["call"]) == (stacks, "cuCtxSetLimit")
    assert memory["gpu_mib"] == sum(kinds(memory["owners"]).values()) == traced.truth["gpu_mib"]
    assert all(row["mib"] > 0 for row in traced.process["driver_memory"])
    assert list(traced.findings) == findings


@pytest.mark.parametrize(
    ("steps", "most"),
    [
        ("repeat:3000 alloc join repeat:3000 free join", 6000),
        (f"repeat:10 physical:{GIB} release_physical join", 1024),
        (f"repeat:10 cubin:{PRINTS} unload join", 2),
    ],
    ids=["many", "virtual", "reloaded"],
)
def test_what_was_freed_is_gone(fake, steps, most):
    memory = fake.steps(f"init context {steps} memset").process["memory"]
    assert (memory["gpu_mib"], memory["gpu_peak_mib"]) == (CONTEXT, CONTEXT + most)


def test_what_is_freed_after_the_last_work_was_held_at_ready(fake):
    memory = fake.steps(f"init context alloc:{GIB} memset free release").process["memory"]
    assert memory["gpu_mib"] == CONTEXT + 1024


def test_pinned_and_managed_memory_are_apart(fake):
    steps = f"init context pin:{3 * GIB} managed:{GIB} free_managed managed:{100 * MIB}"
    traced = fake.steps(steps)
    memory = traced.process["memory"]
    assert (memory["gpu_mib"], memory["pinned_mib"], memory["managed_mib"]) == (CONTEXT, 3076, 100)
    assert 1 < memory["host_peak_mib"] < 200
    assert "3 GiB pinned, 100 MiB managed" in traced.text()
    assert "pinned 3 GiB of host memory" in traced.findings["pinned-memory"]["message"]
    assert fake.steps(f"init context pin:{GIB}").findings == {}


def generate(randomness):
    def step():
        size = randomness.randint(1, 1 << randomness.randint(1, 30))
        return randomness.choice(
            [
                *[f"alloc:{size}", f"free:{size}"] * 4,
                f"repeat:{randomness.randint(1, 1500)} alloc:{size % (9 * MIB)} free:{size} join",
                f"threads:3 repeat:40 alloc:{size} free:{size} alloc join join",
                f"physical:{size} launch release_physical",
                f"cubin:{PRINTS} unload",
                f"stack_limit:{size % 9000}",
                "create destroy context",
                f"pin:{size}",
            ]
        )

    return " ".join(["init context kernel", *(step() for _ in range(40)), "launch"])


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROGRAM_COUNT", "40"))))
def test_generated_allocations(fake, seed):
    randomness = random.Random(seed)
    traced = fake.steps(generate(randomness), CTXTRACE_WINDOW=randomness.choice([0, 3, "all"]))
    memory = traced.process["memory"]
    for total, owners in ("gpu_mib", "owners"), ("gpu_peak_mib", "peak_owners"):
        assert memory[total] == sum(kinds(memory[owners]).values()) == traced.truth[total]
        assert "unknown" not in kinds(memory[owners])


def test_a_long_life_of_allocating_leaves_a_small_trace_and_a_flat_shim(fake):
    def after(pairs):
        traced = fake(APP, *f"init context repeat:{pairs} alloc free".split())
        return traced.files[0].stat().st_size, traced.process["memory"]

    (_, short), (size, long) = after(200_000), after(1_000_000)
    assert size < 2 * MIB
    assert (
        "(5000 allocations and frees)" in fake.steps("init context repeat:3000 alloc free").text()
    )
    assert long["gpu_peak_mib"] == CONTEXT + 2
    assert long["host_peak_mib"] < short["host_peak_mib"] + 6  # the fake's own table takes 4


def test_a_killed_process_has_what_it_held(fake):
    traced = fake(APP, *f"init context alloc:{GIB} signal:9".split())
    memory = traced.process["memory"]
    assert (memory["gpu_mib"], memory["gpu_is"]) == (CONTEXT + 1024, "at least")


def test_a_failed_allocation_says_who_held_the_rest(fake):
    steps = f"init context alloc:{2 * GIB} alloc:{3 * GIB}"
    traced = fake.steps(steps, FAKE_GPU_MIB=8192, FAKE_OTHERS_MIB=4096)
    message = traced.findings["allocation-failed"]["message"]
    assert "asked for 3 GiB, and 1.7 GiB of the GPU's 8 GiB was free" in message
    assert "This process held 2.3 GiB: 2 GiB the program" in message
    assert "Other processes held 4 GiB (inferred)" in message
    assert fake.steps(steps, FAKE_GPU_MIB=8192).findings == {}


ALLOCATOR = """
#include <stddef.h>
int cuMemAlloc_v2(void *, size_t), cuMemFree_v2(long);
static long cached;
int allocate(size_t bytes) {
    long memory;
    if (cuMemAlloc_v2(&memory, bytes) && (cuMemFree_v2(cached), cuMemAlloc_v2(&memory, bytes)))
        return 1;
    cached = memory;
    return 0;
}"""


@pytest.fixture
def allocator(tmp_path):
    """Made up, under the name of PyTorch's: when it fails it empties its cache and tries again."""
    flags = "-shared", "-fPIC", FAKE / "libcuda.so.1"
    return compile_c(tmp_path, "libc10_cuda.so", ALLOCATOR, *flags)


KERNEL_MODULE = FAKE / "libfake_kernel_module.so"


@pytest.mark.parametrize(("second", "findings"), [(5, []), (9, ["allocation-failed"])])
def test_an_allocators_failure_is_an_error_only_if_it_gave_up(
    fake, tmp_path, allocator, second, findings
):
    source = f"""int allocate(size_t), cuCtxSetCurrent(void *);
        int cuDevicePrimaryCtxRetain(void *, int);
        int main(void) {{
            void *context;
            start_cuda(), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
            allocate(5L << 30), allocate({second}L << 30);
        }}"""
    libraries = "-Wl,--no-as-needed", allocator, FAKE / "libcuda.so.1", KERNEL_MODULE
    traced = fake(build_c(tmp_path, "app", source, *libraries), FAKE_GPU_MIB=8192)
    assert list(traced.findings) == findings
    assert run(CTXTRACE, "check", "--no-errors", traced.folder).returncode == len(findings)
    assert traced.process["memory"]["peak_owners"][0]["name"] == "PyTorch's allocator"


def test_each_python_line_has_its_own_share(fake, tmp_path, allocator):
    (tmp_path / "serve.py").write_text(
        f"""import ctypes
cu, framework, context = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("{allocator}"), ctypes.c_void_p()
cu.cuInit(0), cu.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), cu.cuCtxSetCurrent(context)
for _ in range(3):
    framework.allocate(ctypes.c_size_t(100 << 20))
    framework.allocate(ctypes.c_size_t(10 << 20))
"""
    )
    traced = fake(sys.executable, "serve.py", LD_PRELOAD=f"{SHIM} {KERNEL_MODULE}")
    owners = traced.process["memory"]["owners"]
    shares = {each["site"]: each["mib"] for each in owners if each["name"] == "PyTorch's allocator"}
    assert shares == {"serve.py:5": 300, "serve.py:6": 30}
    assert "330 MiB 56% PyTorch's allocator 300 MiB by cuMemAlloc at serve.py:5" in traced.text(
        "--memory"
    )


def test_a_job_counts_what_its_ranks_held_at_once(fake):
    folder = fake.folder / "together"
    steps = [f"init context alloc:{size} say:ready sleep:30000" for size in (GIB, GIB, 3 * GIB)]
    children = [
        fake.start(APP, *each.split(), CTXTRACE_OUTPUT=folder, **as_rank(rank, 3))[1]
        for rank, each in enumerate(steps)
    ]
    for child in children:
        child.stdout.readline()
    (gpu,) = Run(folder).json()["job"]["gpus"]
    for child in children:
        child.kill()
        child.communicate()
    assert (gpu["memory_mib"], gpu["memory_is"]) == (3 * CONTEXT + 5 * 1024, "at least")

    in_turn = run_ranks(fake, [each.split(" say")[0] for each in steps])
    (gpu,) = in_turn.json()["job"]["gpus"]
    assert (gpu["memory_mib"], gpu["memory_is"]) == (CONTEXT + 3 * 1024, "exact")
    finding = in_turn.findings["fat-rank"]
    assert finding["rank"] == 2
    assert "the median is 1.3 GiB. The most, 3 GiB, is for the program, by" in finding["message"]
    assert re.search(r"rank 2 \S+ 3.3 GiB 3.3 GiB rank 0", in_turn.text("--memory"))
