"""Independent counts to hold ctxtrace's against."""

import re
import sys
from pathlib import Path

from support import PROGRAMS, run

EAGER = {"CUDA_MODULE_LOADING": "EAGER"}


def workload(name):
    return sys.executable, Path(__file__).parent / "workloads" / f"with_{name}.py"


def internal_launches_by_cuda_gdb(*command, **variables):
    """Each as name<<<grid,block>>>, in order."""
    debugger = ["cuda-gdb", "-q", "-batch", "-ex", "set cuda kernel_events all", "-ex", "run"]
    output = run(*debugger, "--args", *command, **variables).stdout
    assert "exited normally" in output, output[-2000:]
    return re.findall(r"Launch of CUDA Kernel \d+ \((mem(?:set|cpy)\w+<<<\S+>>>)", output)


def kernels_by_cupti(*command, **variables):
    result = run(*command, CUDA_INJECTION64_PATH=PROGRAMS / "count_kernels.so", **variables)
    return int(re.search(r"CUPTI kernels: (\d+)", result.stderr)[1])
