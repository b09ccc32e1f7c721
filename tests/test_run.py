"""`ctxtrace run`, and the files that a run leaves."""

import os
import re
import signal
import stat
import subprocess

import pytest
from support import APP, CTXTRACE, FAKE, SHIM, Run, compile_c, run, succeed, unwrapped, wait_until


def record(folder, *arguments, **variables):
    return run(CTXTRACE, "run", *arguments, cwd=folder, LD_LIBRARY_PATH=FAKE, **variables)


def test_print_lib():
    assert os.path.samefile(succeed(CTXTRACE, "--print-lib").strip(), SHIM)


def test_report_goes_to_stderr_and_status_is_passed_on(tmp_path):
    result = record(tmp_path, "--", APP, "init", "context", "say:hello", "exit:7")
    assert (result.returncode, result.stdout) == (7, "hello\n")
    assert "0 internal launches" in result.stderr
    command = result.stderr.splitlines()[-1].split("ctxtrace ")[1].split()
    assert "exited with status 7" in succeed(CTXTRACE, *command, cwd=tmp_path)


def test_a_fatal_signal_is_passed_on_and_reported(tmp_path):
    result = record(tmp_path, APP, "init", "context", "signal:9")
    assert result.returncode == -signal.SIGKILL
    assert "killed by signal 9" in result.stderr


def test_signals_are_forwarded(tmp_path):
    script = "trap 'exit 42' TERM; echo ready; while :; do sleep 0.05; done"
    child = subprocess.Popen(
        [CTXTRACE, "run", "sh", "-c", script], cwd=tmp_path, stdout=subprocess.PIPE
    )
    child.stdout.readline()
    child.terminate()
    assert child.wait(30) == 42


def test_as_pid_1(tmp_path):
    isolate = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    result = run(*isolate, CTXTRACE, "run", "sh", "-c", "(sleep 0 &); kill $$", cwd=tmp_path)
    assert result.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["no-such-program"], 127, "cannot run no-such-program"),
        (["/etc/passwd"], 126, "Permission denied"),
        ([], 125, "needs a command"),
        (["--window", "1.000", "true"], 125, "--window takes"),
        (["--windw=5", "true"], 125, "did you mean --window?"),
        (["-o", "/proc/none", "true"], 125, "cannot create"),
        (["-o", "%q{NOT_SET}", "true"], 125, "NOT_SET, which is not set"),
    ],
)
def test_own_failures(tmp_path, arguments, status, message):
    result = record(tmp_path, *arguments)
    assert result.returncode == status
    assert message in result.stderr


def test_a_static_program_is_not_taken_for_one_without_cuda(tmp_path):
    result = record(tmp_path, compile_c(tmp_path, "app", "int main(void) {}", "-static"))
    assert "left no trace" in result.stderr


def test_only_the_started_process_leaves_proof(tmp_path):
    result = record(tmp_path, "sh", "-c", "ls; ls; :")
    assert "CUDA was never started" in result.stderr
    assert len(Run(tmp_path).files) == 1


def test_a_process_without_cuda_leaves_nothing(trace, tmp_path):
    traced = trace("sh", "-c", "ls >/dev/null")
    assert (traced.status, traced.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_reruns_never_mix_and_the_newest_is_reported(tmp_path):
    for launches in (1, 2):
        record(tmp_path, "-o", "out", APP, "init", "context", FAKE_CONTEXT_LAUNCHES=launches)
    out = Run(tmp_path / "out")
    assert out.process["launches"]["internal"] == 2
    assert "holds several runs; this is the newest" in out.text()
    assert len(out.files) == 2


def test_output_patterns(fake, tmp_path):
    fake(APP, "init", CTXTRACE_OUTPUT="a b/%q{WHO}-%r-100%%/%h", WHO="me")
    assert len(Run(tmp_path / "a b/me-0-100%" / os.uname().nodename).files) == 1


def test_traces_are_private_and_hold_no_secrets(fake):
    traced = fake(
        APP, "init", "exit", "--api-key", "hunter2", MY_TOKEN="hunter2", CUDA_VISIBLE_DEVICES=0
    )
    (file,) = traced.files
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "hunter2" not in file.read_text()
    assert "CUDA_VISIBLE_DEVICES=0" in traced.records("process")[0]["environment"]


def test_quiet(fake):
    assert fake.steps("init context", CTXTRACE_QUIET=1).stderr == ""


def test_a_bad_variable_is_named_and_the_program_goes_on(fake):
    assert "CTXTRACE_WINDOW takes" in fake.steps("init", CTXTRACE_WINDOW="soon").stderr


@pytest.mark.parametrize("call", ["cuInit", "cuDevicePrimaryCtxRetain", "cuCtxSynchronize"])
def test_a_hung_or_killed_process_shows_where_it_is(fake, call):
    traced, child = fake.start(APP, "init", "context", "sync", FAKE_HANG=call)
    try:
        wait_until(lambda: traced.records("process") and f"waiting in {call}" in traced.text())
    finally:
        child.kill()
        child.wait()
    assert f"killed in {call}" in traced.text()
    assert traced.process["complete"] is False


def test_a_server_is_judged_on_its_first_seconds(fake):
    traced, child = fake.start(APP, *"init context kernel launch memset sleep:60000".split())
    try:
        wait_until(
            lambda: traced.records("process")
            and traced.json("--until", "0.3")["processes"][0]["complete"]
        )
        assert (traced.process["state"], traced.process["complete"]) == ("running", False)
        assert traced.process["launches"]["internal_at_least"] == 1
        assert traced.json("--until", "0.3")["processes"][0]["launches"]["internal"] == 1
    finally:
        child.kill()
        child.wait()


def test_a_mistyped_command_gets_a_suggestion():
    result = run(CTXTRACE, "reprot")
    assert (result.returncode, "did you mean report?" in unwrapped(result.stderr)) == (2, True)


@pytest.mark.parametrize("name", ["it's here", "a#b!$HOME", "plain"])
def test_the_suggested_command_works_in_a_shell(tmp_path, name):
    preloaded = {"LD_PRELOAD": SHIM, "CTXTRACE_OUTPUT": tmp_path / name}
    for prefix, variables in ([], preloaded), ([CTXTRACE, "run", "-o", name, "--"], {}):
        result = run(*prefix, APP, "init", cwd=tmp_path, LD_LIBRARY_PATH=FAKE, **variables)
        (arguments,) = re.findall(r"ctxtrace (report .*)", result.stderr)
        assert "CUDA started by" in succeed("bash", "-c", f"{CTXTRACE} {arguments}", cwd=tmp_path)
