"""Which failed calls are errors, and how a process ended."""

import sys

import pytest
from support import APP, CTXTRACE, FAKE, Run, build_c, run, unwrapped

PROBE = """
void probe(int count) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *kernel;
    int (*get)(void **, void *, const char *) = dlsym(driver, "cuLibraryGetKernel");
    while (count--)
        get(&kernel, 0, "absent");
}
"""
MAIN = """
void probe(int);
int main(int argc, char **argv) {
    start_cuda();
    probe(5000);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *kernel;
    if (argc > 1)
        ((int (*)(void **, void *, const char *))dlsym(driver, "cuLibraryGetKernel"))(
            &kernel, 0, "absent");
}
"""


@pytest.mark.parametrize(
    "library", ["libcudnn_made_up.so", "libnccl.so", "libgomp-plugin-made-up.so"]
)
def test_a_librarys_probes_are_no_errors(fake, tmp_path, library):
    app = build_c(tmp_path, "app", MAIN, build_c(tmp_path, library, PROBE, "-shared", "-fPIC"))
    traced = fake(app)
    assert (traced.process["failed_calls"], "launch-failed" in traced.findings) == ([], False)
    assert {call["result"] for call in traced.process["probes"]} == {209}
    assert run(CTXTRACE, "check", "--no-errors", traced.folder).returncode == 0
    own = fake(app, "its own, after all those")
    assert [call["site"]["function"] for call in own.process["failed_calls"]] == ["main"]
    assert run(CTXTRACE, "check", "--no-errors", own.folder).returncode == 1


def recorded(folder, steps, **variables):
    run(CTXTRACE, "run", "-o", folder, APP, *steps.split(), LD_LIBRARY_PATH=FAKE, **variables)
    return Run(folder)


def test_an_exit_without_the_c_library_is_no_kill(tmp_path):
    traced = recorded(tmp_path / "out", "init context raw_exit:0")
    process = traced.process
    assert (process["state"], process["status"], process["complete"]) == ("exited", 0, True)
    assert process["launches"]["application_is"] == "unknown"
    assert run(CTXTRACE, "check", "--max-contexts", 1, traced.folder).returncode == 0
    assert run(CTXTRACE, "check", "--max-internal-launches", 0, traced.folder).returncode == 2


def test_a_call_that_has_returned_is_not_where_it_died(tmp_path):
    traced = recorded(tmp_path / "out", "init context alloc signal:6", FAKE_CONTEXT_MS=1200)
    assert "stalled" not in traced.findings
    assert "Process: killed by signal 6." in traced.text()


@pytest.mark.parametrize(
    ("function", "steps"),
    [("cuInit", "init"), ("cuLaunchKernel", "init context kernel:slow launch")],
)
def test_a_kill_inside_a_call_says_for_how_long(tmp_path, function, steps):
    alarm = "import os, signal, sys; signal.setitimer(0, 1.5); os.execv(sys.argv[1], sys.argv[1:])"
    variables = {"FAKE_HANG": "cuInit"} if function == "cuInit" else {"FAKE_SLOW_LAUNCH_MS": 60000}
    command = sys.executable, "-c", alarm, APP, *steps.split()
    result = run(CTXTRACE, "run", "-o", tmp_path, *command, LD_LIBRARY_PATH=FAKE, **variables)
    assert f"killed by signal 14 in {function}" in unwrapped(result.stderr)
    (call,) = Run(tmp_path).process["open_calls"]
    assert call["ms"] > 300


@pytest.mark.parametrize("name", ["CUDA_DISABLE_JIT", "CUDA_FORCE_PRELOAD_LIBRARIES"])
def test_these_are_read_once_too(fake, name):
    assert name in fake.steps(f"init setenv:{name}=1").findings["env-set-too-late"]["message"]
