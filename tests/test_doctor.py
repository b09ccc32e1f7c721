"""ctxtrace doctor, against drivers that work, fail, hang or are missing."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from support import (
    BUILD,
    CTXTRACE,
    FAKE,
    SHIM,
    compile_c,
    environment,
    run,
    toolkit,
    unwrapped,
    wait_until,
)

NAMES = "Debugger API (--names)"
needs_observer = pytest.mark.skipif(
    not (BUILD / "stage/lib/ctxtrace/observer").exists(), reason="built without cudadebugger.h"
)


def verdicts(output):
    """Each topic's "ok" or "no", with its detail and fix."""
    entries = re.findall(r"^(ok|no)  (.+?):(.*(?:\n .*)*)", output, re.MULTILINE)
    return {topic: f"{verdict}: {unwrapped(detail).strip()}" for verdict, topic, detail in entries}


@pytest.fixture
def doctor(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()

    def examine(status, program=CTXTRACE, **variables):
        variables = {"LD_LIBRARY_PATH": FAKE, "TMPDIR": scratch} | variables
        result = run(program, "doctor", cwd=scratch, **variables)
        assert (result.returncode, list(scratch.iterdir())) == (status, [])
        assert result.stderr == "" or program != CTXTRACE
        found = verdicts(result.stdout)
        assert all("Fix: " in text for text in found.values() if text.startswith("no"))
        return found

    return examine


def test_it_names_what_would_be_used(doctor):
    found = doctor(0)
    assert found["preload"] == f"ok: {SHIM}"
    assert found["driver"].startswith(f"ok: {FAKE}/libcuda.so.1")
    assert found["GPU"] == "ok: Made-up GPU (sm_90)"
    assert found["counting internal launches"].startswith("ok")
    assert found["CUPTI"].startswith(f"ok: {FAKE}/libcupti.so")
    # The fake makes no requests of a kernel module.
    assert found["GPU memory and time ledger"].startswith("no")


@needs_observer
def test_it_tries_the_debugger_api(doctor):
    assert re.fullmatch(r"ok: \S*libcudadebugger.so.1, through \S+/observer", doctor(0)[NAMES])


@needs_observer
def test_it_holds_the_rules_against_the_observer(doctor):
    rules = "the rules that name internal launches"
    assert doctor(0)[rules] == "ok: all 5 launches were as expected"
    other = doctor(0, FAKE_MEMSET_LAUNCHES=2)[rules]
    assert other.startswith("no: 5 launches were expected and 10 observed")


def test_the_users_settings_do_not_change_the_trial(doctor):
    settings = {"CTXTRACE_WINDOW": 0, "CTXTRACE_NAMES": "all", "CTXTRACE_OUTPUT": "elsewhere"}
    assert doctor(0, **settings) == doctor(0)


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="has a driver")
def test_no_driver(doctor):
    found = doctor(1, LD_LIBRARY_PATH=None)
    assert list(found) == ["preload", "driver"]
    assert re.match("no: there is no libcuda.so.1.* Fix: Install the driver", found["driver"])


def test_the_toolkits_own_stub(doctor, tmp_path):
    stub = next(toolkit().glob("lib*/stubs/libcuda.so"), None) or pytest.skip("has no stub")
    (tmp_path / "libcuda.so.1").symlink_to(stub)
    assert "That is the toolkit's stub" in doctor(1, LD_LIBRARY_PATH=tmp_path)["driver"]


def test_a_library_that_is_no_driver(doctor, tmp_path):
    compile_c(tmp_path, "libcuda.so.1", "int other;", "-shared")
    assert doctor(1, LD_LIBRARY_PATH=tmp_path)["driver"].startswith("no")


def test_a_driver_that_crashes(doctor, tmp_path):
    source = "#include <signal.h>\nint cuInit(unsigned flags) { return raise(SIGKILL); }"
    compile_c(tmp_path, "libcuda.so.1", source, "-shared", "-fPIC")
    assert "killed by signal 9 in cuInit" in doctor(1, LD_LIBRARY_PATH=tmp_path)["driver"]


@pytest.mark.parametrize(
    ("variables", "topic", "words"),
    [
        ({"FAKE_VERSION_RESULT": 34}, "driver", "Fix: Take the stubs folder out"),
        ({"FAKE_INIT_RESULT": 803}, "driver", "Fix: Reboot after a driver upgrade"),
        ({"FAKE_INIT_RESULT": 802}, "driver", "Fix: Start nvidia-fabricmanager"),
        ({"FAKE_INIT_RESULT": 100, "CUDA_VISIBLE_DEVICES": 7}, "driver", "selects no GPU"),
        ({"FAKE_GPUS": 0}, "GPU", "(error 101)"),
    ],
)
def test_it_stops_at_what_keeps_cuda_from_starting(doctor, variables, topic, words):
    last_topic, text = doctor(1, **variables).popitem()
    assert (last_topic, text[:2]) == (topic, "no")
    assert words in text


@pytest.mark.parametrize(
    ("variables", "topic", "fix"),
    [
        ({"FAKE_CUPTI_TAKEN": 1}, "CUPTI", "Run with no other profiler"),
        ({"FAKE_CUPTI_VERSION": 1}, "CUPTI", "Set CUDA_HOME"),
        ({"FAKE_NO_MARKER_IMAGE": 1}, "counting internal launches", "Build ctxtrace with"),
        pytest.param(
            {"CUDA_MPS_PIPE_DIRECTORY": "mps"}, NAMES, "Run outside MPS", marks=needs_observer
        ),
        pytest.param({"FAKE_DEBUGGER_MAJOR": 12}, NAMES, "Upgrade the", marks=needs_observer),
    ],
)
def test_a_missing_source_gets_its_own_fix(doctor, variables, topic, fix):
    assert re.match(f"no: .* Fix: {fix}", doctor(0, **variables)[topic])


@needs_observer
def test_a_damaged_install(doctor, tmp_path):
    stage = shutil.copytree(BUILD / "stage", tmp_path / "stage", symlinks=True)
    (stage / "lib/ctxtrace/observer").unlink(missing_ok=True)
    assert "Fix: Install cuda-gdb 13" in doctor(0, stage / "bin/ctxtrace")[NAMES]
    (stage / "lib/libctxtrace.so").write_text("")
    assert doctor(1, stage / "bin/ctxtrace")["preload"].startswith("no")


def test_a_driver_that_hangs(tmp_path):
    variables = environment(LD_LIBRARY_PATH=FAKE, FAKE_HANG="cuInit", TMPDIR=tmp_path)
    child = subprocess.Popen([CTXTRACE, "doctor"], env=variables, stdout=subprocess.PIPE, text=True)
    wait_until(lambda: any("cuInit" in file.read_text() for file in tmp_path.rglob("*.jsonl")))
    os.kill(child.pid, signal.SIGALRM)  # passed on to the trial, to spare the wait for its own
    assert "no: cuInit did not return" in verdicts(child.communicate(timeout=30)[0])["driver"]
    assert child.returncode == 1


def test_it_takes_no_arguments():
    result = run(CTXTRACE, "doctor", "./app")
    assert (result.returncode, result.stdout) == (2, "")
