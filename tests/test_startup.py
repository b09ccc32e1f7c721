"""The account of the time to ready, on programs with planted costs."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from support import (
    APP,
    BUILD,
    CTXTRACE,
    FAKE,
    PROGRAMS,
    PYTHONS,
    Run,
    build_c,
    compile_c,
    python_id,
    run,
    succeed,
)

SPIN = """\
import time
def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end: pass
"""
PLANTED = """\
import fcntl, subprocess, sys, threading, time
import slow
from spinning import spin
time.sleep(0.5)
subprocess.run([sys.executable, "child.py"])
thread = threading.Thread(target=lambda: spin(0.5))
thread.start(); thread.join()
with open("lock", "w") as mine, open("lock", "w") as other:
    fcntl.flock(other, fcntl.LOCK_EX); threading.Timer(0.5, other.close).start()
    fcntl.flock(mine, fcntl.LOCK_EX)
"""
BUSY_CPP = """\
#include <chrono>
#include <thread>
#include <unistd.h>
namespace mesh {
__attribute__((noinline)) void refine() {
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(600);
    while (std::chrono::steady_clock::now() < end)
        for (volatile int i = 0; i < 100000; i = i + 1) {}
}
}
int main() {
    usleep(500000);
    mesh::refine();
    usleep(100000);
}
"""


def record(folder, *command, options=(), wrapper=(), ctxtrace=CTXTRACE, **variables):
    words = (*wrapper, ctxtrace, "run", "-o", folder / "out", *options, "--", *command)
    return Run(folder / "out", run(*words, cwd=folder, **variables))


def script(folder, source, *arguments, **options):
    (folder / "spinning.py").write_text(SPIN)
    (folder / "main.py").write_text(source)
    return record(folder, sys.executable, "main.py", *arguments, **options)


def time_of(parts, **wanted):
    fitting = (
        part
        for part in parts
        if all(re.search(pattern, str(part[key])) for key, pattern in wanted.items())
    )
    return sum(part["ms"] for part in fitting)


def found(ms):
    """A planted cost is a least time: a busy machine makes it longer, and samples sparser."""
    return pytest.approx(1.6 * ms, abs=ms)


def plant(folder):
    (folder / "spinning.py").write_text(SPIN)
    (folder / "slow.py").write_text("from spinning import spin\nspin(0.7)\n")
    (folder / "child.py").write_text("from spinning import spin\nspin(0.5)\n")
    (folder / "main.py").write_text(PLANTED)


def assert_planted_costs(startup):
    parts = startup["parts"]
    assert sum(part["ms"] for part in parts) == pytest.approx(startup["ms"], abs=1)
    assert time_of(parts, kind="import", name="slow", site="main.py:2") == found(700)
    assert time_of(parts, text="sleeping", site="main.py:4") == found(500)
    labels = {process["label"]: process["pid"] for process in startup["processes"]}
    (child,) = (pid for label, pid in labels.items() if label.endswith("child.py"))
    assert time_of(parts, kind="code", name="spin", pid=f"^{child}$") == found(500)
    assert time_of(parts, kind="code", name="spin", pid=f"^(?!{child}$)") == found(500)
    assert time_of(parts, text="file lock on .*/lock", site="main.py:10") == found(500)


@pytest.mark.parametrize("interpreter", PYTHONS, ids=python_id)
def test_planted_costs_are_found_in_every_python(tmp_path, interpreter):
    plant(tmp_path)
    traced = record(tmp_path, interpreter, "main.py")
    assert_planted_costs(traced.json()["startup"])
    assert "Ready in" in traced.stderr


@pytest.fixture(params=["with perf", "without perf"])
def as_user(request):
    """Records in a folder of its own, as a user who is not root."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(BUILD / "stage", folder / "stage")
        folder.chmod(0o777)
        wrapper = [] if request.param == "with perf" else [PROGRAMS / "without_perf"]
        if os.getuid() == 0:
            wrapper += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        ctxtrace = folder / "stage/bin/ctxtrace"
        yield folder, lambda *command: record(folder, *command, wrapper=wrapper, ctxtrace=ctxtrace)


def test_a_user_who_is_not_root_finds_them_too(as_user):
    folder, record_there = as_user
    plant(folder)
    assert_planted_costs(record_there("/usr/bin/python3", "main.py").json()["startup"])


def test_busy_native_code_is_named_or_placed(as_user, request):
    folder, record_there = as_user
    traced = record_there(compile_c(folder, "app", BUSY_CPP, "-g", "-O1", compiler="g++"))
    startup = traced.json()["startup"]
    assert time_of(startup["parts"], text="sleeping", site="app.c:12") == found(500)
    if any("perf_event_open" in caveat for caveat in startup["caveats"]):
        assert time_of(startup["parts"], name="between app.c:12 and app.c:14") == found(600)
    else:
        assert "without" not in request.node.name
        assert time_of(startup["parts"], kind="code", name="mesh::refine") == found(600)


def test_a_slow_constructor_is_named(tmp_path):
    source = "__attribute__((constructor)) static void slow(void) { usleep(600000); }"
    library = build_c(tmp_path, "libslow.so", source, "-shared", "-fPIC")
    app = build_c(tmp_path, "app", "int main() { start_cuda(); }", "-Wl,--no-as-needed", library)
    parts = record(tmp_path, app, LD_LIBRARY_PATH=FAKE).json()["startup"]["parts"]
    assert time_of(parts, kind="library", name="libslow.so") == found(600)


def test_a_child_compiler_is_counted_with_its_line(tmp_path):
    (tmp_path / "a.cpp").write_text("#include <map>\n#include <string>\n")
    source = "import subprocess\nfor _ in range(8):\n    subprocess.run('g++ -c a.cpp'.split())\n"
    parts = script(tmp_path, source).json()["startup"]["parts"]
    compiles = [part for part in parts if part["kind"] == "compile"]
    assert {(part["name"], part["site"]) for part in compiles} == {("g++", "main.py:3")}
    assert sum(part["count"] for part in compiles) == 8


def test_files_with_no_bytecode_are_a_finding(tmp_path):
    (tmp_path / "big.py").write_text(
        "".join(f"def f{i}(a): return a + {i}\n" for i in range(90000))
    )
    traced = script(tmp_path, "import big\n", PYTHONDONTWRITEBYTECODE=1)
    assert traced.json()["startup"]["parts"][0]["kind"] == "bytecode"
    assert re.search("big.*PYTHONDONTWRITEBYTECODE", traced.findings["no-bytecode"]["message"])
    assert run(CTXTRACE, "check", "--deny", "no-bytecode", traced.folder).returncode == 1
    assert run(CTXTRACE, "check", "--deny", "repeated-imports", traced.folder).returncode == 0


def test_a_rule_about_time_is_unproven_without_samples(fake):
    traced = fake.steps("init context")
    assert traced.json()["startup"] is None
    assert "no samples" in traced.text("--time")
    assert run(CTXTRACE, "check", "--deny", "no-bytecode", traced.folder).returncode == 2


def test_an_import_is_slow_only_if_it_goes_unused(tmp_path):
    for name in ("used", "idle"):
        (tmp_path / f"{name}.py").write_text(SPIN + "spin(0.9)\n")
    findings = script(tmp_path, "import used\nimport idle\nused.spin(0.3)\n").json()["findings"]
    (message,) = (finding["message"] for finding in findings if finding["id"] == "slow-import")
    assert "idle at main.py:2" in message


def test_spawned_workers_repeat_their_parents_imports(tmp_path):
    (tmp_path / "heavy.py").write_text(SPIN + "spin(0.9)\n")
    source = """\
import multiprocessing, heavy
if __name__ == "__main__":
    worker = multiprocessing.get_context("spawn").Process(target=heavy.spin, args=(0.1,))
    worker.start(); worker.join()
"""
    traced = script(tmp_path, source)
    assert "heavy" in traced.findings["repeated-imports"]["message"]
    assert re.search(r"worker of python\S* main.py", traced.text("--time"))


def test_a_compiler_is_known_by_the_table(tmp_path):
    """The package is made up, with the real one's paths."""
    package = tmp_path / "site-packages/triton/compiler"
    package.mkdir(parents=True)
    (package / "compiler.py").write_text(SPIN + "def compile(): spin(0.1)\n")
    source = """\
import time
from triton.compiler.compiler import compile
for _ in range(12): compile(); time.sleep(0.05)
"""
    traced = script(tmp_path, source, PYTHONPATH=tmp_path / "site-packages")
    assert "TRITON_CACHE_DIR" in traced.findings["cold-compile-cache"]["fix"]
    assert "Triton at main.py:3 compiled at least" in traced.findings["repeated-compile"]["message"]


def test_time_on_the_disk_is_a_finding(tmp_path):
    """Made up: a recorded sleep is turned into a read."""
    traced = script(tmp_path, "import time\ntime.sleep(0.9)\n")
    (samples,) = traced.folder.rglob("*.samples")
    read = '"state":"disk","subject":"/data/weights.bin","read_bytes":104857600'
    samples.write_text(samples.read_text().replace('"state":"sleep"', read))
    assert re.search(r"/data/weights.bin: .* MiB/s", traced.findings["slow-storage"]["message"])


def test_the_rank_that_the_others_wait_for_is_named(tmp_path):
    source = """#include <mpi.h>
int main() {
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) sleep(2);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}"""
    flags = succeed("pkg-config", "--cflags", "--libs", "ompi-c").split()
    app = build_c(tmp_path, "app", source, "-g", *flags)
    launcher = (
        "mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader -n 2".split()
    )
    succeed(*launcher, CTXTRACE, "run", "-o", tmp_path / "out", "--", app)
    startup = Run(tmp_path / "out").json()["startup"]
    assert time_of(startup["parts"], text="sleeping", rank="1") == found(2000) or startup["caveats"]
    if not startup["caveats"]:  # a rank that spins is known only by its native stack
        assert startup["straggler"]["rank"] == 1
        assert re.search("waited .* for rank 1 .* sleeping at app.c", Run(tmp_path / "out").text())


@pytest.mark.parametrize("wrapper", [[], ["timeout", "--foreground", "-sKILL", "2"]])
def test_a_killed_process_gets_its_last_stack(tmp_path, wrapper):
    (tmp_path / "main.py").write_text(f"""\
import os, socket, threading
def fetch(listener):
    socket.create_connection(listener.getsockname()).recv(1)
{"" if wrapper else "threading.Timer(2, os.kill, (os.getpid(), 9)).start()"}
fetch(socket.create_server(("127.0.0.1", 0)))
""")
    traced = record(tmp_path, *wrapper, sys.executable, "main.py")
    startup = traced.json()["startup"]
    last = startup["last_seen"][0]
    assert not startup["reached"]
    assert last["text"].startswith("waiting for the network")
    assert last["ms"] > 1000
    assert [frame["text"] for frame in last["stack"]] == [
        "fetch (main.py:3)",
        "<module> (main.py:5)",
    ]
    assert "was last seen waiting for the network" in traced.text()


def test_ready_is_the_last_gpu_work(tmp_path):
    steps = "init context sleep:300 launch sync sleep:1500".split()
    startup = record(tmp_path, APP, *steps, LD_LIBRARY_PATH=FAKE).json()["startup"]
    (process,) = startup["processes"]
    assert startup["ready"] == "the last GPU work"
    assert 300 < startup["ms"] < process["end_ms"] - 1200
    assert time_of(startup["parts"], kind="cuda") > 0


def test_what_cannot_be_read_is_unknown_and_says_why(as_user):
    folder, record_there = as_user
    source = "#include <sys/prctl.h>\nint main() { prctl(PR_SET_DUMPABLE, 0); sleep(1); }"
    traced = record_there(build_c(folder, "app", source))
    assert time_of(traced.json()["startup"]["parts"], kind="unknown") == found(1000)
    assert "/proc does not show" in traced.text()


def test_samples_hold_no_data(tmp_path):
    traced = script(
        tmp_path, "import sys, time\nkey = sys.argv[2]\ntime.sleep(0.2)\n", "--key", "s3cret"
    )
    (samples,) = traced.folder.rglob("*.samples")
    assert "main.py" in samples.read_text()
    assert "s3cret" not in samples.read_text()


def test_the_page_and_perfetto_have_the_account(tmp_path):
    traced = script(tmp_path, "import time\ntime.sleep(1)\n")
    succeed(CTXTRACE, "report", traced.folder, "--html", tmp_path / "page.html")
    assert "Time to ready, by stack" in (tmp_path / "page.html").read_text()
    export = json.loads(succeed(CTXTRACE, "export", "--format", "perfetto", traced.folder))
    assert any(event["name"] == "sleeping" for event in export["traceEvents"])


@pytest.mark.parametrize("interpreter", PYTHONS, ids=python_id)
def test_a_torn_stack_is_not_shown(tmp_path, interpreter):
    (tmp_path / "main.py").write_text("""\
import time
def work(end):
    while time.monotonic() < end: sum(max(j for j in range(3)) for i in range(100))
work(time.monotonic() + 1)
""")
    succeed(CTXTRACE, "run", "-o", tmp_path / "out", "--", interpreter, "main.py", cwd=tmp_path)
    (samples,) = tmp_path.rglob("*.samples")
    records = [json.loads(line) for line in samples.read_text().splitlines()]
    names = {each["id"]: each.get("function") for each in records if each["kind"] == "location"}
    frames = [each for each in records if each["kind"] == "frame"]
    assert "<genexpr>" in names.values()
    assert "<genexpr>" not in [names[each["location"]] for each in frames if "caller" not in each]


def test_the_shims_own_time_is_not_put_down_to_the_programs_lines(tmp_path):
    steps = "init context kernel repeat:100000 launch".split()
    traced = record(tmp_path, APP, *steps, options=["--window=all"], LD_LIBRARY_PATH=FAKE)
    parts = traced.json()["startup"]["parts"]
    assert time_of(parts, kind="code|cuda") > 0
    assert time_of(parts, site="json_writer|buffer.c") == 0
