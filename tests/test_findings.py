"""Findings that need no GPU, each with a healthy twin. test_recorded.py and gpu/ have the rest."""

import shutil
import sys

import pytest
from support import APP, CTXTRACE, EXAMPLES, PROGRAMS, Run, compile_c, run, wait_until

START = "import ctypes\nctypes.CDLL('libcuda.so.1').cuInit(0)\n"


def python(tracer, source, **modules):
    for name, text in {"main": source, **modules}.items():
        (tracer.folder / f"{name}.py").write_text(text)
    return tracer(sys.executable, "main.py")


FORKING = """import multiprocessing, outer
def work():
    {work}
if __name__ == "__main__":
    child = multiprocessing.get_context("{method}").Process(target=work)
    child.start()
    child.join()
"""
USE_CUDA = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)"


def test_init_before_fork(fake):
    traced = python(
        fake, FORKING.format(work=USE_CUDA, method="fork"), outer="import inner", inner=START
    )
    message = traced.findings["init-before-fork"]["message"]
    assert "while importing main.py:1 > outer.py:1 > inner.py:2" in message
    assert "forked in _launch (popen_fork.py" in message
    assert "from main.py:6" in message
    assert "init-failed" not in traced.findings


@pytest.mark.parametrize(("work", "method"), [(USE_CUDA, "spawn"), ("pass", "fork")])
def test_no_fault_without_both_fork_and_cuda(fake, work, method):
    assert python(fake, FORKING.format(work=work, method=method), outer=START).findings == {}


def test_nvml_alone_is_not_cuda(fake, tmp_path):
    source = '#include <dlfcn.h>\nint nvmlInit_v2(void) { return !dlopen("libcuda.so.1", 2); }'
    nvml = compile_c(tmp_path, "libnvidia-ml.so.1", source, "-shared")
    outer = f"import ctypes\nctypes.CDLL('{nvml}').nvmlInit_v2()"
    traced = python(fake, FORKING.format(work=USE_CUDA, method="fork"), outer=outer)
    assert traced.findings == {}
    reached = {
        "libcuda_mapped": True,
        "nvml_initialised": True,
        "cuda_initialised": True,
        "context_created": False,
    }
    assert traced.process["reached"] == reached


@pytest.mark.parametrize(
    ("library", "found"), [("libglobal_object.so", True), ("libglobal_object_healthy.so", False)]
)
def test_init_in_constructor(fake, library, found):
    traced = fake(APP, f"dlopen:{PROGRAMS / library}", "init", FAKE_INIT_RESULT=100)
    assert ("init-in-constructor" in traced.findings) == found
    if found:
        assert (
            f"{library} starts CUDA as it loads: its static constructor Pool::Pool" in traced.text()
        )


def test_a_call_after_teardown(fake, tmp_path):
    source = """#include <dlfcn.h>
    #include <stdlib.h>
    int (*current)(void *);
    int cudaFree(void *memory) { return current(&memory); }
    void release(void) { cudaFree(0); }
    int main(void) {
        void *driver = dlopen("libcuda.so.1", 2);
        current = dlsym(driver, "cuCtxGetCurrent");
        atexit(release);
        return ((int (*)(int))dlsym(driver, "cuInit"))(0) || cudaFree(0);
    }"""
    message = fake(compile_c(tmp_path, "app", source, "-g")).findings["init-in-constructor"][
        "message"
    ]
    assert message.startswith(
        "app calls cudaFree from release (app.c:5) after the driver has shut down"
    )


def test_env_set_too_late(fake):
    setting = "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = '%s'\n"
    message = python(fake, setting % 0 + START + setting % 1).findings["env-set-too-late"][
        "message"
    ]
    assert "set to '1' in <module> (main.py:6)" in message
    assert "main.py:4" in message
    assert message.endswith("it stays '0'.")
    assert python(fake, setting % 1 + START + setting % 1).findings == {}


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="has a driver")
def test_no_driver(trace):
    (finding,) = trace(EXAMPLES / "one_malloc").findings.values()
    assert finding["id"] == "no-driver"
    assert "cudaMalloc in main (one_malloc.cu:15)" in finding["message"]
    assert "cannot open shared object file" in finding["message"]


@pytest.mark.parametrize(
    ("variables", "finding", "verdict"),
    [
        ({"FAKE_VERSION_RESULT": 34}, "stub-driver", "the toolkit's stub"),
        ({"FAKE_VERSION": 11040}, "init-failed", "older than the program's runtime"),
        (
            {"FAKE_INIT_RESULT": 100, "CUDA_VISIBLE_DEVICES": ""},
            "init-failed",
            "CUDA_VISIBLE_DEVICES is ''",
        ),
        ({"FAKE_INIT_RESULT": 802}, "init-failed", "NVLink fabric"),
        ({"FAKE_INIT_RESULT": 803}, "init-failed", "from different drivers"),
        ({"FAKE_INIT_RESULT": 804}, "init-failed", "forward-compatibility"),
        (
            {"FAKE_INIT_RESULT": 999, "FAKE_OPEN": "/dev/nvidia-uvm-none"},
            "init-failed",
            "could not open /dev/nvidia-uvm-none: No such file",
        ),
    ],
)
def test_a_driver_that_does_not_start(fake, variables, finding, verdict):
    findings = fake(EXAMPLES / "one_malloc", **variables).findings
    assert list(findings) == [finding]
    assert verdict in findings[finding]["message"]
    assert "(dlopen in one_malloc, found through LD_LIBRARY_PATH)" in findings[finding]["message"]


def nvidia_library(folder, path, version, *flags):
    soname = "-Wl,-soname," + path.split("/")[-1]
    return compile_c(
        folder, path, f"int version = {version};", "-shared", soname, "-Wl,--no-as-needed", *flags
    )


def findings_without_cuda(folder, *libraries, **variables):
    steps = [f"dlopen:{library}" for library in libraries]
    shutil.rmtree(folder / "out", ignore_errors=True)
    assert run(CTXTRACE, "run", "-o", "out", APP, *steps, cwd=folder, **variables).stdout == ""
    return Run(folder / "out").findings


def test_library_shadowed(tmp_path):
    older = nvidia_library(tmp_path, "system/libcudnn.so.9", 1)
    newer = nvidia_library(tmp_path, "wheel/libcudnn.so.9", 2)
    user = nvidia_library(tmp_path, "app/libframework.so", 0, newer, "-Wl,-rpath,$ORIGIN/../wheel")
    message = findings_without_cuda(tmp_path, older, user)["library-shadowed"]["message"]
    assert message.startswith(
        f"libframework.so uses {older} (already loaded: dlopen in driver_app)"
    )
    assert message.endswith(f"{newer}.")
    assert "library-shadowed" in findings_without_cuda(tmp_path, user, LD_LIBRARY_PATH=older.parent)
    assert findings_without_cuda(tmp_path, user) == {}
    shutil.copy(newer, older)
    assert findings_without_cuda(tmp_path, older, user) == {}


def test_mixed_install(tmp_path):
    stray = nvidia_library(tmp_path, "a/libcublasLt.so.13", 1)
    partner = nvidia_library(tmp_path, "b/libcublasLt.so.13", 2)
    cublas = nvidia_library(tmp_path, "b/libcublas.so.13", 2, partner, "-Wl,-rpath,$ORIGIN")
    message = findings_without_cuda(tmp_path, stray, cublas)["mixed-install"]["message"]
    assert f"{cublas} (dlopen in driver_app) and {stray} (dlopen in driver_app)" in message
    assert findings_without_cuda(tmp_path, cublas) == {}


def test_launch_failed(fake):
    message = fake.steps("init context kernel launch:2048").findings["launch-failed"]["message"]
    assert message.startswith("work<<<(2,3,4),(2048,1,1)>>>, launched in launch (driver_app.c:")
    assert "a block has 2048 threads" in message
    assert message.endswith("still exited with status 0.")
    assert fake.steps("init context kernel launch:1024").findings == {}


def test_launches_that_the_runtime_refuses(fake):
    traced = fake.steps("init context repeat:300 refused")
    message = traced.findings["launch-failed"]["message"]
    assert message.startswith("too_wide<<<(2,1,1),(2048,1,1)>>>, launched in")
    assert "a block has 2048 threads" in message
    assert "300 × too_wide<<<(2,1,1),(2048,1,1)>>>" in traced.text("--launches")
    launches = traced.process["launches"]
    assert (launches["application"], launches["failed"], launches["internal"]) == (0, 300, 0)


def test_refused_launches_use_up_the_window(fake):
    traced = fake.steps("init context repeat:5000 refused join alloc", CTXTRACE_WINDOW=200)
    assert traced.process["launches"]["failed"] == 200
    assert "window closed" in traced.text()


def test_unused_context(fake):
    assert list(fake.steps("init context memory_info").findings) == ["unused-context"]
    assert fake.steps("init context memory_info alloc").findings == {}


def test_stalled_names_each_threads_call(fake):
    traced, child = fake.start(
        APP, "init", "context", "threads:3", "sync", FAKE_HANG="cuCtxSynchronize"
    )
    wait_until(lambda: len(traced.records("waiting")) == 3)
    child.kill()
    child.wait()
    messages = [finding["message"] for finding in traced.json()["findings"]]
    assert len(messages) == 3
    assert all(
        "was in cuCtxSynchronize when the process was killed" in message for message in messages
    )
    assert fake.steps("init context alloc sync signal:9").findings == {}


def test_a_cold_start_adds_up(fake, tmp_path):
    compile_c(tmp_path, "ptxas", "#include <unistd.h>\nint main(void) { return usleep(300000); }")
    nvrtc = "#include <unistd.h>\nint nvrtcCompileProgram(void) { return usleep(200000); }"
    nvrtc = compile_c(tmp_path, "libnvrtc.so", nvrtc, "-shared")
    source = START + (
        "import subprocess, time\nsubprocess.run('./ptxas')\ntime.sleep(0.1)\n"
        f"ctypes.CDLL('{nvrtc}').nvrtcCompileProgram()\n"
    )
    traced = python(fake, source)
    rows = {row["label"]: row["ms"] for row in traced.process["cold_start"]}
    assert (
        rows["compilers run as children"] >= 300,
        rows["NVRTC"] >= 200,
        rows["outside CUDA"] >= 100,
    ) == (True,) * 3
    last = traced.records("call")[-1]
    assert sum(rows.values()) == pytest.approx((last["t"] + last["ns"]) / 1e6, abs=0.01)
