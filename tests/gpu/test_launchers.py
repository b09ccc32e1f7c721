"""Jobs whose ranks share the GPU."""

import sys

from peers import EAGER, workload
from support import CTXTRACE, EXAMPLES, SHIM, Run, named_launches, run, succeed

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n"]
NINE = EXAMPLES / "nine_files_app"


def groups_of(folder):
    return [
        (group["members"]["text"], group["changes"])
        for group in Run(folder).json()["job"]["groups"]
    ]


def test_mpirun_singles_out_the_rank_with_an_extra_module(tmp_path):
    script = f"{sys.executable} {workload('mpi4py')[1]} 5"
    output = succeed(*MPIRUN, 8, CTXTRACE, "run", "-o", tmp_path, "--", *script.split())
    print(succeed(CTXTRACE, "report", tmp_path))
    assert output == succeed(*MPIRUN, 8, *script.split())
    (usual, _), (odd, changes) = groups_of(tmp_path)
    assert (usual, odd) == ("ranks 0-4, 6-7", "rank 5")
    assert "+1 module loaded" in [change["text"].split(" (")[0] for change in changes]
    assert Run(tmp_path).findings == {}


def test_torchrun_singles_out_the_rank_with_an_extra_module(tmp_path):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=4",
        "--master-addr=127.0.0.1",
    ]
    result = run(*launcher, workload("ranks")[1], LD_PRELOAD=SHIM, CTXTRACE_OUTPUT=tmp_path)
    assert result.returncode == 0, result.stderr
    print(succeed(CTXTRACE, "report", tmp_path))
    (usual, _), (odd, changes), *launcher_itself = groups_of(tmp_path)
    assert (usual, odd) == ("ranks 0-1, 3", "rank 2")
    assert all(members.startswith("pid") for members, _ in launcher_itself)
    assert "modules" in [change["topic"] for change in changes]


def test_four_ranks_name_their_launches_at_once(tmp_path):
    succeed(*MPIRUN, 4, CTXTRACE, "run", "--names", "-o", tmp_path, NINE, **EAGER)
    names = [named_launches(process) for process in Run(tmp_path).json()["processes"]]
    assert names == [["memset32<<<(1,1,1),(512,1,1)>>>"] * 9] * 4
