"""Jobs under real launchers, with the fake driver playing four GPUs; and other process trees."""

import os
import pty
import shutil
import subprocess
import sys

import pytest
from made_up_job import write_job
from support import (
    APP,
    BUILD,
    CTXTRACE,
    FAKE,
    PROGRAMS,
    SHIM,
    Run,
    build_c,
    run,
    succeed,
    unwrapped,
    wait_until,
)

GPUS = {"LD_LIBRARY_PATH": FAKE, "FAKE_GPUS": 4}
LAUNCHERS = {
    "openmpi": "mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader "
    "--mca oob_tcp_if_include lo -n",
    "mpich": "mpirun.mpich -launcher fork -iface lo -genv UCX_TLS self,sm -n",
}


def launch(folder, mpi, size, *command, **variables):
    return run(*LAUNCHERS[mpi].split(), size, *command, cwd=folder, **GPUS, **variables)


def as_rank(rank, size):
    return {
        "SLURM_JOB_ID": 7,
        "SLURM_STEP_ID": 0,
        "SLURM_PROCID": rank,
        "SLURM_STEP_NUM_TASKS": size,
    }


def run_ranks(fake, steps_of_ranks, size=None, folder="job", variables_of=lambda rank: {}):
    for rank, steps in enumerate(steps_of_ranks):
        variables = as_rank(rank, size or len(steps_of_ranks)) | variables_of(rank)
        fake(APP, *steps.split(), CTXTRACE_OUTPUT=fake.folder / folder, **variables)
    return Run(fake.folder / folder)


def ranks_and_pids(job):
    return sorted((process["rank"], process["pid"]) for process in job.json()["processes"])


def printed_ranks(result):
    assert result.returncode == 0, result.stderr
    return sorted(tuple(map(int, line.split())) for line in result.stdout.splitlines())


@pytest.mark.parametrize("mpi", LAUNCHERS)
@pytest.mark.parametrize("way", ["run", "preload", "wrapper", "outer run"])
def test_ranks_equal_mpis_own(tmp_path, mpi, way):
    app = PROGRAMS / f"mpi_app_{mpi}"
    inner = {
        "run": [CTXTRACE, "run", "--", app],
        "preload": [
            *(["-x", f"LD_PRELOAD={SHIM}"] if mpi == "openmpi" else ["-env", "LD_PRELOAD", SHIM]),
            app,
        ],
        "wrapper": [CTXTRACE, "run", "--", "sh", "-c", f"ls >/dev/null; {app} odd; :"],
    }
    if way == "outer run":
        result = run(CTXTRACE, "run", "--", *LAUNCHERS[mpi].split(), 6, app, cwd=tmp_path, **GPUS)
        assert "ranks 0-5: 1 internal launch" in result.stderr
    else:
        # As inside sbatch, where every rank has the shell's SLURM_PROCID.
        result = launch(tmp_path, mpi, 6, *inner[way], SLURM_PROCID=0)
        (line,) = result.stderr.splitlines()
        assert "the job's report: ctxtrace report " in line
    job = Run(tmp_path / "ctxtrace-out")
    assert ranks_and_pids(job) == printed_ranks(result)
    assert len(list(job.folder.iterdir())) == 1
    assert job.findings == {}
    assert [gpu["members"]["ranks"] for gpu in job.json()["job"]["gpus"]] == [
        [0, 4],
        [1, 5],
        [2],
        [3],
    ]


def test_the_odd_rank_is_singled_out(tmp_path):
    launch(
        tmp_path, "openmpi", 5, CTXTRACE, "run", "-o", "out", PROGRAMS / "mpi_app_openmpi", "odd"
    )
    job = Run(tmp_path / "out")
    assert (
        "ranks 0-3: 1 internal launch, 1 context, 0 modules rank 4: 3 internal launches"
        in job.text()
    )
    assert "+2 the program's memsets and copies" in job.text()
    assert "rank 4 on" in job.text("--rank", 4)
    assert run(CTXTRACE, "report", job.folder, "--rank", 9).returncode == 2
    assert run(CTXTRACE, "check", "--max-internal-launches", 3, job.folder).returncode == 0
    assert "rank 4" in run(CTXTRACE, "check", "--max-internal-launches", 2, job.folder).stdout


def test_a_context_made_inside_mpi_init_is_stray(tmp_path):
    launch(
        tmp_path, "openmpi", 4, CTXTRACE, "run", "-o", "out", PROGRAMS / "mpi_app_openmpi", "stray"
    )
    strays = [f for f in Run(tmp_path / "out").json()["findings"] if f["id"] == "stray-context"]
    assert [finding["rank"] for finding in strays] == [1, 2, 3]
    assert "on rank 0's GPU" in strays[0]["message"]
    assert "inside MPI_Init, on thread" in strays[0]["message"]
    assert run(CTXTRACE, "check", "--deny", "stray-context", tmp_path / "out").returncode == 1


def test_reruns_do_not_mix(tmp_path):
    for size in (3, 3, 2):
        result = launch(
            tmp_path, "openmpi", size, CTXTRACE, "run", "-o", "out", PROGRAMS / "mpi_app_openmpi"
        )
    assert ranks_and_pids(Run(tmp_path / "out")) == printed_ranks(result)
    assert len(Run(tmp_path / "out").files) == 8


def test_a_launcher_with_no_job_id_needs_a_fresh_folder(tmp_path):
    command = CTXTRACE, "run", "-o", "out", PROGRAMS / "mpi_app_mpich"
    first, second = (launch(tmp_path, "mpich", 2, *command) for _ in range(2))
    assert second.returncode != 0
    assert "choose a fresh folder with -o" in second.stderr
    assert ranks_and_pids(Run(tmp_path / "out")) == printed_ranks(first)


def test_an_inner_launcher_wins(tmp_path):
    workers = (
        "for i in 0 1; do TORCHELASTIC_RUN_ID=none WORLD_SIZE=4 LOCAL_RANK=$i "
        f"RANK=$((OMPI_COMM_WORLD_RANK * 2 + i)) {APP} init; done"
    )
    launch(tmp_path, "openmpi", 2, CTXTRACE, "run", "-o", "out", "sh", "-c", workers)
    assert [rank for rank, _ in ranks_and_pids(Run(tmp_path / "out"))] == [0, 1, 2, 3]


def test_gpus_are_told_apart_by_uuid_not_ordinal(fake):
    job = run_ranks(
        fake,
        ["init context alloc"] * 4,
        variables_of=lambda rank: {"CUDA_VISIBLE_DEVICES": rank // 2},
    )
    assert [gpu["members"]["ranks"] for gpu in job.json()["job"]["gpus"]] == [[0, 1], [2, 3]]


def test_missing_killed_and_stuck_ranks(fake):
    job = run_ranks(fake, ["init context alloc", "init context alloc signal:9"], size=5)
    _, stuck = fake.start(
        APP,
        "init",
        "context",
        FAKE_HANG="cuDevicePrimaryCtxRetain",
        CTXTRACE_OUTPUT=job.folder,
        **as_rank(2, 5),
    )
    try:
        wait_until(lambda: "rank 2: waiting in cuDevicePrimaryCtxRetain" in job.text())
        assert "rank 1: killed" in job.text()
        assert "ranks 3-4: no trace" in job.text()
        assert run(CTXTRACE, "check", "--max-contexts", 1, job.folder).returncode == 2
    finally:
        stuck.kill()
        stuck.wait()


def test_node_local_folders_are_read_together(fake, tmp_path):
    run_ranks(fake, ["init context alloc"] * 4, folder="node%r")
    nodes = sorted(tmp_path.glob("node?"))
    assert "ranks 0-3: " in succeed(CTXTRACE, "report", *nodes)
    other = fake.steps("init").folder
    assert "are different runs" in run(CTXTRACE, "report", nodes[0], other).stderr


def test_a_slow_rank_is_named_and_a_slow_file_system_is_not(fake):
    slow_disk = {"LD_PRELOAD": f"{SHIM}:{PROGRAMS / 'slow_writes.so'}"}
    special = {1: {"FAKE_CONTEXT_MS": 1500}, 2: slow_disk}
    steps = f"init context cubin:{FAKE / 'system_kernels.cubin'} alloc"
    job = run_ranks(fake, [steps] * 4, variables_of=lambda rank: special.get(rank, {}))
    assert [f["rank"] for f in job.json()["findings"] if f["id"] == "slow-rank"] == [1]
    assert job.json("--rank", 2)["processes"][0]["write_ms"] > 1000
    phases = {phase["name"]: phase for phase in job.json()["job"]["phases"]}
    assert phases["writing the trace"]["slowest"] == "rank 2"
    assert phases["modules and JIT"]["max_ms"] < 150


def test_jobs_of_different_sizes_are_compared(fake):
    usual = "init context alloc"
    small = run_ranks(fake, [usual] * 2, folder="small").folder
    large = run_ranks(fake, [usual] * 5, folder="large").folder
    odd = run_ranks(fake, [usual] * 3 + [usual + " create alloc"], folder="odd").folder
    assert "No differences" in succeed(CTXTRACE, "diff", small, large, "--fail-on-increase")
    result = run(CTXTRACE, "diff", large, odd, "--fail-on-increase")
    assert (result.returncode, "rank 3 stood out" in result.stdout) == (1, True)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_children_share_the_run(fake, tmp_path, method):
    script = tmp_path / "pool.py"
    script.write_text(
        "import ctypes, multiprocessing, os\n"
        "def work(): ctypes.CDLL('libcuda.so.1').cuInit(0); print(os.getpid())\n"
        "if __name__ == '__main__':\n"
        "    for _ in range(2):\n"
        f"        child = multiprocessing.get_context('{method}').Process(target=work)\n"
        "        child.start(); child.join()\n"
    )
    traced = fake(sys.executable, script)
    processes = traced.json()["processes"]
    assert sorted(process["pid"] for process in processes) == sorted(
        map(int, traced.stdout.split())
    )
    assert all(process["complete"] and process["parent"] for process in processes)
    assert len(traced.files) == 2


def test_a_child_that_lost_the_preload_is_named(tmp_path):
    result = run(CTXTRACE, "run", "sh", "-c", f"env -i {APP}; :", cwd=tmp_path)
    assert f"{APP} (pid" in unwrapped(result.stderr)
    assert "was not traced: LD_PRELOAD was removed" in unwrapped(result.stderr)


def test_a_job_in_a_container_is_reported_from_outside(tmp_path):
    root = tmp_path / "root"
    (root / "opt/release").mkdir(parents=True)
    shutil.copy(PROGRAMS / "mpi_app_mpich", root / "opt/release/app")
    (root / "opt/app").symlink_to("/opt/release/app")
    shared = [
        word
        for path in ("/usr", "/lib", "/lib64", "/bin", "/etc", "/sys", BUILD)
        for word in ("--ro-bind-try", path, path)
    ]
    container = [
        "bwrap",
        "--bind",
        root,
        "/",
        "--tmpfs",
        "/tmp",
        *shared,
        "--proc",
        "/proc",
        "--dev",
        "/dev",
    ]
    inside = [*LAUNCHERS["mpich"].split(), 2, CTXTRACE, "run", "-o", "/out", "/opt/app"]
    ranks = printed_ranks(run(*container, *inside, **GPUS))
    job = Run(root / "out")
    assert ranks_and_pids(job) == ranks
    assert "CUDA started by cuInit in the program" in job.text()
    assert "CUDA started by cuInit in call" in job.text("--sysroot", root)
    assert len(list(job.folder.rglob("resolved.json"))) == 1


def test_a_container_that_hides_the_preload_is_named(tmp_path):
    hide = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--tmpfs",
        SHIM.parent,
        "--tmpfs",
        tmp_path,
        "--chdir",
        "/",
    ]
    result = run(CTXTRACE, "run", *hide, APP, "init", cwd=tmp_path, **GPUS)
    assert "where the preload is missing" in unwrapped(result.stderr)


def test_a_large_job_with_bad_traces_among_its_ranks(tmp_path):
    files = write_job(tmp_path, 300)
    files[17].write_text("")
    files[18].write_bytes(os.urandom(500))
    report = Run(tmp_path).json()
    assert [group["members"]["text"] for group in report["job"]["groups"]] == [
        "ranks 0-16, 19-298",
        "rank 299",
    ]
    assert [line.split(": ")[0] for line in report["skipped"]] == [str(files[17]), str(files[18])]

    terminal, its_end = pty.openpty()
    subprocess.run(
        [CTXTRACE, "report", tmp_path], stdout=subprocess.DEVNULL, stderr=its_end, timeout=60
    )
    assert b" of 300 traces" in os.read(terminal, 4096)
    assert report["job"]["missing"] == "ranks 17-18"


def test_diff_shows_a_rank_that_takes_more_memory(fake):
    usual = "init context kernel:work launch"
    old = run_ranks(fake, [usual] * 4, folder="old").folder
    new = run_ranks(fake, [usual] * 3 + [usual.replace("work", "deep")], folder="new").folder
    text = unwrapped(succeed(CTXTRACE, "diff", old, new))
    assert "rank 3 stood out" in text
    assert "+1024 MiB of GPU memory" in text


@pytest.mark.parametrize(
    ("odd", "usual", "status", "message"),
    [
        ("sleep:1300 init context alloc", "init context alloc", 1, "before CUDA"),
        ("init context sleep:1300 alloc", "init context alloc", 1, "between two CUDA calls"),
        (
            "init context sleep:1100 alloc",
            "init context sleep:1100 alloc",
            2,
            "waiting for another",
        ),
        ("init context alloc", "init context alloc", 0, "PASSED"),
    ],
)
def test_a_rank_that_is_slow_outside_cuda(fake, odd, usual, status, message):
    result = run(CTXTRACE, "check", "--deny=slow-rank", run_ranks(fake, [usual, odd, usual]).folder)
    assert (result.returncode, message in unwrapped(result.stdout)) == (status, True)


@pytest.mark.parametrize(
    ("variables", "steps", "rank", "size"),
    [
        (as_rank(0, 2) | {"RANK": 5, "LOCAL_RANK": 5, "WORLD_SIZE": 16}, "", 5, 16),
        (as_rank(3, 8) | {"RANK": 0, "WORLD_SIZE": 2}, "", 3, 8),
        (as_rank(3, 8) | {"PALS_RANKID": 3, "PALS_APID": "a"}, "", 3, 8),
        ({"PALS_RANKID": 3, "PALS_APID": "a", "PMI_SIZE": 4, "SLURM_PROCID": 0}, "", 3, 4),
        ({}, "dlopen:libcuda.so.1 setenv:RANK=2 setenv:WORLD_SIZE=4", 2, 4),
    ],
    ids=["DeepSpeed in srun", "srun in a pod", "srun on a Cray", "PALS", "set by the script"],
)
def test_the_rank_that_the_program_has(fake, variables, steps, rank, size):
    report = fake(APP, *steps.split(), "init", **variables).json("--rank", rank)
    assert (report["processes"][0]["rank"], report["job"]["size"]) == (rank, size)


def test_the_job_table_has_only_the_contexts_that_were_held(fake):
    job = run_ranks(fake, ["init context repeat:4 create destroy join alloc"] * 2).json()["job"]
    # They ran one after the other, and each had two contexts for a moment.
    assert [(gpu["contexts"], gpu["memory_mib"]) for gpu in job["gpus"]] == [(2, 522)]


def test_a_forked_worker_did_not_run_its_parents_constructors(fake, tmp_path):
    source = """__attribute__((constructor)) static void slow(void) { usleep(300000); }
        int main(void) {
            for (int i = 0; i < 4; i++) fork() ? wait(0) : (exit(start_cuda()), 0);
        }"""
    job = fake(build_c(tmp_path, "app", source)).json()["job"]
    assert {phase["name"]: phase["max_ms"] for phase in job["phases"]}["constructors"] < 300
