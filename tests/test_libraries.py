"""Host libraries: order, who asked, constructor time, and the phase in which CUDA starts."""

import sys

import pytest
from support import CTXTRACE, FAKE, Run, compile_c, loader_order, run

SHARED = ["-shared", "-fPIC", "-g"]
START_CUDA = """
#include <dlfcn.h>
static void start_cuda(void) { ((int (*)(int))dlsym(dlopen("libcuda.so.1", 2), "cuInit"))(0); }
"""


def test_order_equals_the_loaders_own(trace):
    order = loader_order([sys.executable, "-c", "import ssl, sqlite3, ctypes, decimal"], trace)
    assert len(order["glibc"][0]) > 5
    assert order["ctxtrace"] == order["glibc"]


def test_loaders_and_constructor_times(tmp_path):
    sleeper = (
        "#include <unistd.h>\n__attribute__((constructor)) static void f(void) { usleep(%d); %s }"
    )
    inner = compile_c(tmp_path, "libinner.so", sleeper % (300_000, ""), *SHARED)
    opens = f'extern void *dlopen(const char *, int); dlopen("{inner}", 2);'
    compile_c(tmp_path, "libmiddle.so", sleeper % (20_000, opens), *SHARED)
    linking = [f"-L{tmp_path}", "-Wl,--no-as-needed", "-lmiddle", f"-Wl,-rpath,{tmp_path}"]
    app = compile_c(tmp_path, "app", "int main(void) {}", *linking)
    assert run(CTXTRACE, "run", "--", app, cwd=tmp_path).returncode == 0

    recorded = Run(tmp_path / "ctxtrace-out")
    found = {lib["path"].split("/")[-1]: lib for lib in recorded.process["libraries"]}
    assert found["libmiddle.so"]["loaded_by"] == str(app)
    assert found["libinner.so"]["how"] == "dlopen in libmiddle.so"
    assert found["libinner.so"]["constructor_ms"] >= 300
    assert 20 <= found["libmiddle.so"]["constructor_ms"] < found["libinner.so"]["constructor_ms"]
    assert found["libc.so.6"]["constructor_ms"] is None
    assert "libctxtrace.so" not in found
    assert "dlopen in libmiddle.so" in recorded.text("--libraries")


@pytest.mark.parametrize(
    ("phase", "library", "main"),
    [
        ("constructor", "__attribute__((constructor)) void hook(void) { start_cuda(); }", ""),
        ("main", "void hook(void) { start_cuda(); }", "hook();"),
        ("exit", "void hook(void) { start_cuda(); }", "atexit(hook);"),
        ("exit", "__attribute__((destructor)) void hook(void) { start_cuda(); }", ""),
    ],
)
def test_phase_of_the_first_call(fake, tmp_path, phase, library, main):
    hook = compile_c(tmp_path, "libhook.so", START_CUDA + library, *SHARED)
    source = f"#include <stdlib.h>\nvoid hook(void); int main(void) {{ {main} }}"
    init = fake(compile_c(tmp_path, "app", source, "-Wl,--no-as-needed", hook)).process["cuda_init"]
    assert init["phase"] == phase
    assert [frame["function"] for frame in init["stack"][:2]] == ["start_cuda", "hook"]


def test_a_plug_in_linked_with_the_driver_is_seen(fake, tmp_path):
    source = "int cuInit(int); __attribute__((constructor)) void f(void) { cuInit(0); }"
    plug_in = compile_c(tmp_path, "libplug.so", source, *SHARED, FAKE / "libcuda.so.1")
    init = fake.steps(f"dlopen:{plug_in}").process["cuda_init"]
    assert (init["result"], init["phase"]) == (0, "constructor")
