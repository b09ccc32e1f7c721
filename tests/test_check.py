"""`ctxtrace check`, and the gate of `ctxtrace diff`."""

import json
import shutil
import sys

import pytest
from support import APP, CTXTRACE, FAKE, PROGRAMS, compile_c, run, succeed, unwrapped

without_driver = pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="has a driver")


def check(folder, *arguments, **variables):
    result = run(CTXTRACE, "check", *arguments, cwd=folder, **variables)
    return result.returncode, unwrapped(result.stdout + result.stderr)


def check_import(folder, library, *rules):
    (folder / "mylib.py").write_text(f"import ctypes\n\nctypes.CDLL('{PROGRAMS / library}')\n")
    return check(folder, *rules, "--", sys.executable, "-c", "import mylib")


@without_driver
def test_an_import_that_starts_cuda_fails_with_no_driver(tmp_path):
    status, text = check_import(tmp_path, "libglobal_object.so", "--no-init")
    assert status == 1
    assert "a stand-in records cuInit" in text
    assert "FAILED --no-init" in text
    assert "at cudaFree" in text
    assert "at Pool::Pool (global_object.cu:6)" in text
    assert "at <module> (mylib.py:3)" in text


def test_its_healthy_twin_passes(tmp_path):
    status, text = check_import(tmp_path, "libglobal_object_healthy.so", "--no-init")
    assert (status, "PASSED --no-init" in text) == (0, True)


@without_driver
def test_rules_that_need_a_gpu_cannot_pass_without_one(tmp_path):
    status, text = check_import(tmp_path, "libglobal_object_healthy.so", "--no-context")
    assert (status, "it needs a GPU" in text) == (2, True)


@without_driver
def test_the_stand_in_serves_a_program_linked_with_the_driver(tmp_path):
    source = """int cuInit(int), cuMemAlloc_v2();
    int main(int c) { return c > 1 ? cuMemAlloc_v2() : !cuInit(0); }"""
    app = compile_c(tmp_path, "app", source, "-Wl,-z,now", FAKE / "libcuda.so.1")
    assert check(tmp_path, "--no-init", "--", app)[0] == 1


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("exit 3", "exited with status 3"),
        ("kill -9 $$", "killed by signal 9"),
        ("env -i /bin/true; :", "LD_PRELOAD was removed"),
        ("./static; :", "statically linked"),
        ("exec ./static", "statically linked"),
        (
            f"{sys.executable} -c 'import subprocess; subprocess.run(\"true\", env={{}})'",
            "was not traced",
        ),
        (
            f"{sys.executable} -c 'import os; os.environ.clear(); os.system(\"true\")'",
            "was not traced",
        ),
        (
            f'{sys.executable} -c \'import os; os.posix_spawn("/bin/true", ["t"], {{}})\'',
            "was not traced",
        ),
    ],
)
def test_a_pass_is_proof(tmp_path, script, reason):
    compile_c(tmp_path, "static", "int main(void) {}", "-static")
    status, text = check(tmp_path, "--no-init", "--", "sh", "-c", script)
    assert (status, reason in text, "PASSED" in text) == (2, True, False)


def test_finding_a_library_by_name_is_no_gap(tmp_path):
    script = "import ctypes.util; ctypes.util.find_library('m')"
    assert check(tmp_path, "--no-init", "--", sys.executable, "-c", script)[0] == 0


@pytest.mark.parametrize(
    ("rule", "steps", "variables", "status"),
    [
        ("--no-context", "init", {}, 0),
        ("--no-context", "init context", {}, 1),
        ("--no-context", "init", {"FAKE_INIT_RESULT": 100}, 2),
        ("--max-contexts 2", "init context create", {}, 0),
        ("--max-contexts 1", "init context create", {}, 1),
        ("--no-errors", "init context alloc", {}, 0),
        ("--no-errors", "init context alloc:9999999999999", {}, 1),
        ("--no-errors", "init context kernel repeat:1001 launch", {}, 0),
        ("--no-errors", "init context kernel repeat:1001 launch join refused", {}, 1),
        ("--no-errors", "init context kernel launch launch refused", {"CTXTRACE_WINDOW": 1}, 2),
        ("--deny launch-failed", "init context kernel repeat:1001 launch join refused", {}, 1),
        ("--deny launch-failed", "init context refused", {"FAKE_CUPTI_TAKEN": 1}, 2),
        ("--deny jit", "init context memset memset kernel", {"CTXTRACE_WINDOW": 1}, 0),
        ("--deny jit", "init context memset subscribe", {}, 2),
        ("--no-jit", "init context kernel launch sync", {"FAKE_DROPPED_RECORDS": 3}, 2),
        ("--max-internal-launches 1", "init context memset", {}, 0),
        ("--max-internal-launches 0", "init context memset", {}, 1),
        ("--max-internal-launches 9", "init context", {"FAKE_NO_MARKER_IMAGE": 1}, 2),
        ("--max-memory 256", "init context", {}, 0),
        ("--max-memory 255", "init context", {}, 1),
        ("--max-memory 1GiB", "init context", {"FAKE_OTHER_LAYOUT": 1}, 2),
        ("--max-memory 1GiB", "init context repeat:1001 memset join kernel:deep launch", {}, 1),
        ("--deny unused-context", "init context", {"CTXTRACE_WINDOW": 0}, 1),
        ("--deny unused-context", "init context alloc", {"CTXTRACE_WINDOW": 0}, 0),
        ("--no-jit", "init context", {}, 0),
        ("--no-jit", "init context", {"FAKE_CUPTI_VERSION": 1}, 2),
        ("--deny unused-context", "init context kernel launch create", {"CTXTRACE_WINDOW": 0}, 2),
        ("--deny unused-context", "init context alloc", {}, 0),
        ("--deny jit,unused_context", "init context", {}, 1),
        ("--deny unused-contxt", "init", {}, 2),
    ],
)
def test_rules_on_a_command_and_on_its_folder(tmp_path, rule, steps, variables, status):
    command = [*rule.split(), "--", APP, *steps.split()]
    assert check(tmp_path, *command, LD_LIBRARY_PATH=FAKE, **variables)[0] == status
    assert check(tmp_path, *rule.split(), "ctxtrace-out")[0] == status


@pytest.mark.parametrize(
    ("steps", "variables", "status", "message"),
    [
        ("init context kernel launch launch", {}, 0, "+2 application launches"),
        ("init context memset", {}, 0, "+1 the program's memsets and copies"),
        ("init context", {"FAKE_CONTEXT_LAUNCHES": 1}, 1, "memsets and copies rose from 0 to 1"),
        ("init context kernel launch:2000", {}, 1, "+1 work failed"),
        ("init context create", {}, 1, "contexts rose from 1 to 2"),
        ("init context", {"FAKE_GPU_NAME": "Other"}, 2, "not comparable: GPU"),
        ("init context", {"CUDA_MODULE_LOADING": "EAGER"}, 2, "module loading: LAZY → EAGER"),
        ("init context", {"CTXTRACE_WINDOW": 5}, 2, "window: 1000 → 5"),
        ("init context", {"FAKE_NO_MARKER_IMAGE": 1}, 2, "is not known"),
        ("init context signal:9", {}, 2, "incomplete"),
    ],
)
def test_the_diff_gate(fake, tmp_path, steps, variables, status, message):
    old, new = fake.steps("init context").folder, fake.steps(steps, **variables).folder
    baseline = tmp_path / "baseline.json"
    baseline.write_text(succeed(CTXTRACE, "export", "--format", "baseline", old))
    for reference in (old, baseline):
        result = run(CTXTRACE, "diff", reference, new, "--fail-on-increase")
        assert (result.returncode, message in unwrapped(result.stdout + result.stderr)) == (
            status,
            True,
        )
        assert run(CTXTRACE, "diff", reference, new).returncode == 0


def test_two_runs_of_one_build_give_one_baseline(fake):
    runs = [fake.steps("init context kernel threads:4 launch memset").folder for _ in range(2)]
    first, second = (succeed(CTXTRACE, "export", "--format", "baseline", folder) for folder in runs)
    assert first == second
    assert str(fake.folder) not in first
    assert succeed(CTXTRACE, "diff", *runs).startswith("No differences.")


def test_library_changes(fake, tmp_path):
    a, b, c = (compile_c(tmp_path, f"lib{name}.so", f"int {name};", "-shared") for name in "abc")
    old = fake.steps(f"dlopen:{a} dlopen:{b} init")
    new = fake.steps(f"init dlopen:{a} dlopen:{c}")
    (change,) = json.loads(succeed(CTXTRACE, "diff", "--json", old.folder, new.folder))["changes"]
    assert {(part["name"], part["change"]) for part in change["parts"]} >= {
        ("libb.so", "removed"),
        ("libc.so", "added"),
    }
    assert [part["change"] for part in change["parts"]].count("reordered") == 1


def test_diff_leads_with_a_failure_and_not_with_what_it_spared(fake):
    old = fake.steps("init context kernel memset launch").folder
    new = fake.steps("init context kernel launch:2000").folder
    assert succeed(CTXTRACE, "diff", old, new).startswith(
        "+1 kind of failure (0 → 1)\n  +1 work failed"
    )


def test_diff_tells_a_templates_instances_apart(fake):
    flux, eos = "kernel:_Z3runI4FluxEvv launch", "kernel:_Z3runI3EosEvv launch"
    old, new = (fake.steps(f"init context {flux} {second}").folder for second in (eos, flux))
    assert "+1 run<Flux> -1 run<Eos>" in unwrapped(succeed(CTXTRACE, "diff", old, new))
