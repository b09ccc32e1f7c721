"""GPU memory against NVML's figure for the same process."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest
from peers import workload
from support import PROGRAMS, Run, environment

pynvml = pytest.importorskip("pynvml")
AND_WAIT = Path(__file__).parent / "workloads/and_wait.py"
every_window = pytest.mark.parametrize("window", [1000, 0])


def nvml_mib(pid):
    pynvml.nvmlInit()
    processes = pynvml.nvmlDeviceGetComputeRunningProcesses(pynvml.nvmlDeviceGetHandleByIndex(0))
    return sum(each.usedGpuMemory or 0 for each in processes if each.pid == pid) / 2**20


def held_against_nvml(trace, command, **settings):
    """Gives the run, what the program said after "ready", and the most that NVML showed."""
    output, variables = trace.next_output(settings)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    readings, done = [0], threading.Event()
    with subprocess.Popen(command, env=environment(**variables), text=True, **pipes) as child:

        def poll():
            while not done.wait(0.02):
                readings.append(nvml_mib(child.pid))

        poller = threading.Thread(target=poll)
        poller.start()
        said = next((line for line in child.stdout if line.startswith("ready")), None)
        done.set()
        poller.join()
        at_ready = nvml_mib(child.pid)
    assert said
    memory = Run(output).process["memory"]
    print(at_ready, max(readings), memory)
    assert memory["gpu_is"] == "exact"
    assert memory["gpu_mib"] == pytest.approx(at_ready, abs=2)
    assert memory["gpu_peak_mib"] >= max(*readings, at_ready) - 2  # polling can miss the peak
    assert share(memory, kind="unknown") <= 0.05 * memory["gpu_mib"]
    return Run(output), said.split()[1:], max(*readings, at_ready)


def share(memory, **wanted):
    return sum(owner["mib"] for owner in memory["owners"] if wanted.items() <= owner.items())


@every_window
@pytest.mark.parametrize(
    ("scenario", "kind", "least", "findings"),
    [
        ("plain", "requested", 100, []),
        ("heap", "heap", 1024, ["large-limit"]),
        ("smaller_stacks", "stacks", 100, []),
        ("larger_stacks", "stacks", 1024, ["large-limit"]),
        ("pool", "requested", 1024, []),
        ("streams", "other", 50, []),
        ("reset", "context", 50, []),
        ("too_much", "context", 50, ["allocation-failed"]),
        ("virtual_memory", "requested", 400, []),
        ("graph", "graphs", 300, []),
        ("array", "requested", 256, []),
        ("churn", "context", 50, []),
    ],
)
def test_a_program(trace, scenario, kind, least, findings, window):
    run, _, peak = held_against_nvml(
        trace, [PROGRAMS / "holders", scenario], CTXTRACE_WINDOW=window
    )
    memory = run.process["memory"]
    assert memory["gpu_peak_mib"] >= peak - 16
    # That one is at its peak only between two calls, which polling can miss.
    assert memory["gpu_peak_mib"] <= peak + 16 or scenario == "smaller_stacks"
    assert share(memory, kind=kind) >= least
    assert list(run.findings) == findings


def test_pinned_and_managed_memory_are_apart(trace):
    memory = held_against_nvml(trace, [PROGRAMS / "holders", "on_the_host"])[0].process["memory"]
    pinned = [owner["mib"] for owner in memory["pinned_owners"] if owner["kind"] == "requested"]
    assert (pinned, memory["managed_mib"]) == ([100, 50], 70)


@every_window
@pytest.mark.parametrize(
    ("name", "owner", "allocator"),
    [
        ("torch", "PyTorch's allocator", ""),
        ("torch", "PyTorch's allocator", "expandable_segments:True"),
        ("torch", "PyTorch's allocator", "backend:cudaMallocAsync"),
        ("nccl", "NCCL", ""),
        ("cupy", "CuPy", ""),
        ("jax", "XLA", ""),
    ],
)
def test_a_framework(trace, name, owner, allocator, window):
    run, said, _ = held_against_nvml(
        trace,
        [sys.executable, AND_WAIT, workload(name)[-1]],
        CTXTRACE_WINDOW=window,
        PYTORCH_CUDA_ALLOC_CONF=allocator or None,
        XLA_PYTHON_CLIENT_MEM_FRACTION=0.05,
    )
    memory = run.process["memory"]
    assert owner in {each["name"] for each in memory["peak_owners"]}
    if name == "torch":
        assert share(memory, name=owner) == pytest.approx(float(said[0]), rel=0.01)
        assert "with_torch.py:4" in {each["site"] for each in memory["owners"]}
