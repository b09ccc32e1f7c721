"""The benchmarks behind docs/performance.md. The first six suites need a GPU."""

import argparse
import glob
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from made_up_job import RECORDED, write_job
from measuring import (
    BUILD,
    CTXTRACE,
    PRELOAD,
    ROOT,
    Variant,
    compare,
    measure,
    median_with_interval,
    time_command,
)

UNTRACED = Variant("untraced")
SHIM = Variant("ctxtrace", variables=PRELOAD)
NAMES = Variant("ctxtrace --names", variables=PRELOAD | {"CTXTRACE_NAMES": "1"})
RUN = Variant("ctxtrace run", [CTXTRACE, "run", "--"])
FAKE_APP = [
    "env",
    f"LD_LIBRARY_PATH={BUILD}/tests/fake",
    f"{BUILD}/tests/driver_app",
    "init",
    "context",
    "kernel",
]


def nsight_systems(rounds: int) -> Variant:
    nsys = shutil.which("nsys") or max(glob.glob("/opt/nvidia/*/*/host/target-linux-x64/nsys"))
    return Variant("Nsight Systems", [nsys, "profile", "-t", "cuda", "-s", "none"], rounds=rounds)


def cuda_gdb(rounds: int) -> Variant:
    options = ["-q", "-batch", "-ex", "set cuda kernel_events all", "-ex", "run", "--args"]
    return Variant("cuda-gdb", ["cuda-gdb", *options], rounds=rounds)


def cupti_sample() -> Variant:
    """Built from the toolkit's own copy, in the scratch folder."""
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    shutil.copytree(f"{toolkit}/extras/CUPTI/samples", "samples", dirs_exist_ok=True)
    folder = Path("samples/cupti_trace_injection").resolve()
    subprocess.run(["make", "-sC", folder, f"CUDA_INSTALL_PATH={toolkit}"], check=True)
    return Variant(
        "CUPTI sample", variables={"CUDA_INJECTION64_PATH": str(next(folder.glob("*.so")))}
    )


def small_program(rounds: int) -> None:
    program, sample, few = str(BUILD / "bench/small_program"), cupti_sample(), max(rounds // 4, 3)
    compare(
        "One kernel",
        [program],
        [UNTRACED, SHIM, RUN, NAMES, sample, nsight_systems(few), cuda_gdb(few)],
        rounds,
    )
    sample.rounds = few
    compare(
        "21,000 launches",
        [program, "launches"],
        [UNTRACED, SHIM, sample, nsight_systems(3)],
        rounds,
    )


def without_cupti(rounds: int) -> None:
    """Splits the cost between CUPTI and the shim, which with no window works alone."""
    alone = Variant("ctxtrace, no window", variables=PRELOAD | {"CTXTRACE_WINDOW": "0"})
    command = [str(BUILD / "bench/small_program"), "launches"]
    compare("21,000 launches", command, [UNTRACED, SHIM, alone], rounds)


def wrapper(rounds: int) -> None:
    samples = [measure(SHIM, [str(BUILD / "bench/wrapper_cost")]) for _ in range(rounds)]
    print("\nA launch after the window: median of the runs, with its 90% interval")
    for key in samples[0]:
        print(f"  {key:24} {median_with_interval([sample[key] for sample in samples])}")


def allocations(rounds: int) -> None:
    program = str(BUILD / "bench/allocation_cost")
    compare("cudaMalloc and cudaFree", [program], [UNTRACED, SHIM], rounds)


def pytorch(rounds: int) -> None:
    script = str(ROOT / "tests/gpu/workloads/with_torch.py")
    profiled = (
        "import runpy, sys, torch\nwith torch.profiler.profile(): runpy.run_path(sys.argv[2])"
    )
    profiler = Variant("torch.profiler", [sys.executable, "-c", profiled])
    compare("PyTorch script", [sys.executable, script], [UNTRACED, SHIM, NAMES], rounds)
    subprocess.run([CTXTRACE, "run", "-o", "torch", sys.executable, script], capture_output=True)
    next(Path("torch").glob("*/resolved.json")).unlink()
    time_command("first report on it", ["report", "torch"], 1)
    time_command("later reports", ["report", "torch"])
    for peer in profiler, cuda_gdb(1):
        compare("PyTorch script, once", [sys.executable, script], [UNTRACED, peer], 1)


def sampling(rounds: int) -> None:
    """SCRIPT names a Python script to take in place of the PyTorch one."""
    script = os.environ.get("SCRIPT", str(ROOT / "tests/gpu/workloads/with_torch.py"))
    command = [sys.executable, str(ROOT / "bench/time_to_ready.py"), script]
    compare("Sampling", command, [SHIM, RUN], rounds)


def inspection(rounds: int) -> None:
    """INSPECT names the files, with colons between them. cubloaty is from PyPI."""
    for path in os.environ["INSPECT"].split(":"):
        ours = Variant("ctxtrace inspect", [CTXTRACE, "inspect", "--no-needed"])
        compare(
            Path(path).name,
            ["--arch", "sm_90", path],
            [ours, Variant("cubloaty", ["cubloaty"])],
            rounds,
        )


def import_torch(rounds: int) -> None:
    compare("import torch", [sys.executable, "-c", "import torch"], [UNTRACED, SHIM], rounds)


def host(rounds: int) -> None:
    compare("A process without CUDA", ["/bin/true"], [UNTRACED, SHIM], 30 * rounds)
    for threads in (1, 16):
        steps = f"repeat:1000 launch join threads:{threads} stream time_launches:1000000"
        compare(
            f"Fake driver, after the window, {threads} threads",
            FAKE_APP + steps.split(),
            [UNTRACED, SHIM],
            rounds,
        )
    print("\nTrace size and peak memory, fake driver")
    for launches in (10**4, 10**6, 10**7):
        variables = os.environ | PRELOAD | {"CTXTRACE_OUTPUT": f"size{launches}"}
        command = [*FAKE_APP, f"time_launches:{launches}", "system:grep VmHWM /proc/$PPID/status"]
        peak = subprocess.run(
            command, env=variables, capture_output=True, text=True
        ).stdout.split()[1]
        size = sum(path.stat().st_size for path in Path(f"size{launches}").rglob("*.jsonl"))
        print(f"  {launches:>10} launches: trace {size // 1024} KiB, process {peak} KiB")


def commands(rounds: int) -> None:
    runs = {"one process": str(shutil.copytree(RECORDED / "nine-files-eager", "small"))}
    for calls in (10**6, 10**7):
        steps = f"repeat:{calls // 2} launch memset".split()
        record = [CTXTRACE, "run", "-o", f"calls{calls}", "--window=all", *FAKE_APP, *steps]
        subprocess.run(record, capture_output=True)
        runs[f"{calls:,} recorded calls"] = f"calls{calls}"
    for size in (512, 4096, 5120):
        write_job(Path(f"job{size}"), size)
        runs[f"{size} ranks"] = f"job{size}"
    for name, run in runs.items():
        print(f"\n{name}")
        for command in (
            "report {}",
            "report --json {}",
            "report --html page.html {}",
            "diff {} {}",
            "check --max-contexts 1 {}",
            "export --format baseline {}",
            "export --format perfetto {}",
        ):
            arguments = command.replace("{}", run).split()
            time_command(command.replace(" {}", ""), arguments, max(rounds // 10, 1))


SUITES: dict[str, Callable[[int], None]] = {
    suite.__name__.replace("_", "-"): suite
    for suite in (
        small_program,
        without_cupti,
        wrapper,
        allocations,
        pytorch,
        sampling,
        import_torch,
        inspection,
        host,
        commands,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("suites", nargs="+", choices=SUITES)
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for suite in arguments.suites:
            SUITES[suite](arguments.rounds)


if __name__ == "__main__":
    main()
