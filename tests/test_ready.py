"""--ready and --stop."""

import os
import pty
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support import APP, CTXTRACE, FAKE, Run, run
from test_startup import record, script, time_of

SERVER = """\
import socket, sys, time
time.sleep(0.5)
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
open("up", "w").close()
print("Now listening", file=sys.stderr)
time.sleep(100)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize("when", ["log:^Now l[a-z]+$", "file:up", "port:{}", "cmd:test -e up"])
def test_a_server_is_stopped_once_it_is_ready(tmp_path, when):
    port = free_port()
    traced = script(tmp_path, SERVER, port, options=["--ready", when.format(port), "--stop"])
    startup = traced.json()["startup"]
    assert (traced.status, startup["reached"], startup["last_seen"]) == (0, True, [])
    assert startup["ready"].startswith(when.split(":")[0])
    assert time_of(startup["parts"], text="sleeping", site="main.py:2") > 300
    assert traced.process["complete"]


@pytest.mark.parametrize("when", ["soon", "log:(", "log:", "port:http", "port:70000", "file:."])
def test_a_bad_condition_is_refused_before_the_program_starts(tmp_path, when):
    traced = record(tmp_path, "touch", "ran", options=["--ready", when])
    assert traced.status == 125
    assert "--ready" in traced.stderr
    assert not (tmp_path / "ran").exists()


def test_a_program_that_ends_first_is_explained_up_to_then(tmp_path):
    options = ["--ready", "log:never", "--stop"]
    traced = script(tmp_path, "import time\ntime.sleep(0.3)\nexit(3)\n", options=options)
    assert traced.status == 3
    assert "before it was ready (log:never)" in traced.text()
    assert time_of(traced.json()["startup"]["parts"], text="sleeping") > 200


def test_check_does_not_pass_a_program_that_was_never_ready(tmp_path):
    command = ["check", "--no-context", "--ready", "file:up", "--", "sleep", "0.1"]
    result = run(CTXTRACE, *command, cwd=tmp_path)
    assert result.returncode == 2
    assert "before it was ready" in result.stderr


def test_stopping_ends_a_tree_that_ignores_sigterm(tmp_path):
    source = "trap '' TERM; sleep 100 & echo $! > child; echo up; wait"
    assert record(tmp_path, "sh", "-c", source, options=["--ready=log:up", "--stop"]).status == 0
    stat = Path(f"/proc/{int((tmp_path / 'child').read_text())}/stat")
    assert not stat.exists() or " Z " in stat.read_text()


def test_memory_is_taken_at_ready(tmp_path):
    def held(*options):
        folder = tmp_path / str(len(options))
        folder.mkdir()
        source = (
            f"(sleep 1; touch up) & exec {APP} init context sleep:2500 alloc:{1 << 30} launch sync"
        )
        traced = record(folder, "sh", "-c", source, options=options, LD_LIBRARY_PATH=FAKE)
        return traced.process["memory"]["gpu_mib"]

    assert held() - held("--ready", "file:up") >= 1024


def test_a_watched_log_loses_and_reorders_nothing(tmp_path):
    source = "import os\nfor i in range(50000): os.write(1 + i % 2, b'%d\\xff\\n' % i)\n"
    command = [CTXTRACE, "run", "--ready=log:^25000", "--", sys.executable, "-c", source]
    output = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert output.stdout.startswith(b"".join(b"%d\xff\n" % i for i in range(50000)))
    assert Run(tmp_path / "ctxtrace-out").json()["startup"]["reached"]


def test_a_watched_terminal_stays_a_terminal(tmp_path):
    ours, its = pty.openpty()
    source = "import os; print('tty', os.isatty(1), os.isatty(2))"
    command = [CTXTRACE, "run", "--ready=log:tty", "--", sys.executable, "-c", source]
    with subprocess.Popen(command, cwd=tmp_path, stdout=its, stderr=its):
        assert os.fdopen(ours, "rb").readline() == b"tty True True\r\n"
    os.close(its)


def test_a_compilation_after_ready_is_listed_apart(tmp_path):
    (tmp_path / "a.cpp").write_text("#include <regex>\n")
    source = "echo up; sleep 0.2; g++ -c a.cpp"
    traced = record(tmp_path, "sh", "-c", source, options=["--ready", "log:up"])
    startup = traced.json()["startup"]
    assert time_of(startup["after_ready"], kind="compile", name="g") > 50
    assert time_of(startup["parts"], kind="compile") == 0
    assert "After ready" in traced.text()


def test_a_server_that_is_killed_at_work_was_ready_when_it_settled(tmp_path):
    steps = "sleep:300 init context kernel repeat:1000 launch sync sleep:20".split()
    command = ["timeout", "--foreground", "-sKILL", "3", APP, *steps]
    startup = record(tmp_path, *command, LD_LIBRARY_PATH=FAKE).json()["startup"]
    assert startup["ready"].endswith("settled, inferred")
    assert 300 < startup["ms"] < 2000


def test_a_file_made_at_the_last_moment_counts(tmp_path):
    traced = record(tmp_path, "sh", "-c", "sleep 0.05; : > up", options=["--ready", "file:up"])
    assert traced.json()["startup"]["reached"]
