"""Other people's programs and tools give the same results under the preload."""

import glob
import shutil

import pytest
from peers import workload
from support import CTXTRACE, PROGRAMS, Run, run, succeed

NSYS = shutil.which("nsys") or max(
    glob.glob("/opt/nvidia/*/*/host/target-linux-x64/nsys"), default="nsys"
)


@pytest.mark.parametrize("name", ["compile", "numba", "triton", "nccl"])
def test_workload(trace, name):
    traced = trace(*workload(name), timeout=300)
    assert (traced.status, traced.stdout) == (0, succeed(*workload(name), timeout=300))
    launches = [process["launches"] for process in traced.json()["processes"]]
    print(
        launches,
        traced.findings,
        [module["name"] for module in traced.json()["processes"][0]["modules"]][:9],
    )
    assert sum(count["application"] for count in launches) > 0
    assert traced.findings == {}


@pytest.mark.alone
@pytest.mark.parametrize(
    "tool",
    [
        [NSYS, "profile", "-t", "cuda", "-s", "none"],
        ["ncu", "--clock-control", "none", "--metrics", "gpu__time_duration.sum"],
        ["compute-sanitizer"],
        ["cuda-gdb", "-q", "-batch", "-ex", "set cuda kernel_events all", "-ex", "run", "--args"],
    ],
    ids=["nsys", "ncu", "compute-sanitizer", "cuda-gdb"],
)
def test_under_another_tool(tmp_path, tool):
    command = [*tool, PROGRAMS / "counting", "launch_variants"]
    plain = run(*command, cwd=tmp_path)
    traced = run(CTXTRACE, "run", "-o", "out", "--", *command, cwd=tmp_path)
    assert traced.returncode == plain.returncode, traced.stdout + traced.stderr
    assert "19" in traced.stdout.splitlines()
    assert traced.stdout.count("count") == plain.stdout.count("count")
    assert "ctxtrace_marker" not in traced.stdout
    (process,) = (
        p
        for p in Run(tmp_path / "out").json()["processes"]
        if p["command"][0].endswith("counting") and p["contexts"]
    )
    assert (process["launches"]["application"], process["launches"]["internal"]) == (4, None)
