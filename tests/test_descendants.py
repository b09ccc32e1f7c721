"""`check -- COMMAND` accounts for all that the command starts, or gives 2."""

import os
import re
import sys
import tempfile
from pathlib import Path

import pytest
from support import BUILD, CTXTRACE, FAKE, ROOT, Run, build_c, compile_c, run, succeed, toolkit
from test_check import check

STARTS = "int main(void) { return start_cuda(); }"
PLUG_IN = "int cuInit(int); __attribute__((constructor)) void start(void) { cuInit(0); }"


def no_init(folder, *command):
    return check(folder, "--no-init", "--", *command, LD_LIBRARY_PATH=FAKE)


def python(source):
    return sys.executable, "-c", f"import os, subprocess\n{source}"


@pytest.mark.parametrize(
    ("command", "status", "reason"),
    [
        (("sh", "-c", "(sleep 0.3; ./app) & :"), 1, "CUDA was started"),
        (("sh", "-c", "(setsid sh -c 'sleep 0.3; ./app' &); :"), 1, "CUDA was started"),
        (("sh", "-c", "sleep 12 >/dev/null 2>&1 & :"), 2, "still running 10 s after"),
        (("sh", "-c", "(ulimit -f 0; ./app); :"), 2, "could not write"),
        (("sh", "-c", "env -u CTXTRACE_RUN_FOLDER ./app; :"), 2, "CTXTRACE_RUN_FOLDER was removed"),
        (
            python("os.fork() or os.execve(os.open('app', 0), ['app'], {}); os.wait()"),
            2,
            "LD_PRELOAD was removed",
        ),
    ],
)
def test_children(tmp_path, command, status, reason):
    build_c(tmp_path, "app", STARTS)
    given, text = no_init(tmp_path, *command)
    assert (given, reason in text) == (status, True), text
    first_run = min(tmp_path.glob("ctxtrace-out/*/*.jsonl"), key=os.path.getmtime).parent
    assert check(tmp_path, "--no-init", first_run)[0] == status


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_child_of_another_user():
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        build_c(Path(name), "app", STARTS)
        status, text = no_init(name, *python("subprocess.run(['./app'], user=65534)"))
    assert (status, "was not traced" in text) == (2, True)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('dlmopen(LM_ID_NEWLM, "./plug.so", RTLD_NOW);', "dlmopen hides"),
        (
            'for (int i = 0; i < 20000; i++) dlopen("libc.so.6", 2);'
            'dlopen("./plug.so", RTLD_NOW | RTLD_DEEPBIND);',
            "RTLD_DEEPBIND hides",
        ),
        (
            "if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))"
            '    syscall(SYS_execve, "./app", (char *[]){"app", 0}, 0);'
            "syscall(SYS_wait4, -1, 0, 0, 0); syscall(SYS_exit_group, 0);",
            "without the C library",
        ),
    ],
    ids=["dlmopen", "deepbind", "as Go does"],
)
def test_ways_past_the_shim(tmp_path, body, reason):
    build_c(tmp_path, "app", STARTS)
    compile_c(tmp_path, "plug.so", PLUG_IN, "-shared", "-fPIC", FAKE / "libcuda.so.1")
    host = build_c(tmp_path, "host", f"#include <sys/syscall.h>\nint main(void) {{ {body} }}")
    status, text = no_init(tmp_path, host)
    assert (status, reason in text) == (2, True), text


def test_opencl_is_no_pass(tmp_path):
    library = compile_c(tmp_path, "libnvidia-opencl.so.1", "", "-shared")
    app = build_c(tmp_path, "app", f'int main(void) {{ dlopen("{library}", RTLD_NOW); }}')
    for rule in "--no-context", "--max-memory=1", "--no-init":
        status, text = check(tmp_path, rule, "--", app, LD_LIBRARY_PATH=FAKE)
        assert (status, "uses the GPU through OpenCL" in text) == (2, True)
    assert "uses the GPU through OpenCL" in Run(tmp_path / "ctxtrace-out").text()
    assert run(CTXTRACE, "check", "--deny=mixed-install", tmp_path / "ctxtrace-out").returncode == 0


def test_the_stand_in_has_every_function():
    def exports(library):
        return set(re.findall(r" T (cu\w+)", succeed("nm", "--dynamic", library)))

    wanted = set().union(*map(exports, toolkit().glob("lib*/stubs/libcuda.so")))
    for header in (ROOT / ".deps/latest-cuda/nvidia/cu13/include").glob("cuda*.h"):
        wanted |= set(re.findall(r"^CUresult CUDAAPI\s+(cu\w+)\(", header.read_text(), re.M))
    assert len(wanted) > 600
    assert wanted - exports(BUILD / "stage/lib/ctxtrace/stand-in/libcuda.so.1") == set()
