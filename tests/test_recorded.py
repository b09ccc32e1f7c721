"""What the commands say of runs that were recorded on a real GPU, whole or damaged."""

import json
import re
import shutil

import pytest
from support import (
    CTXTRACE,
    RECORDED,
    ROOT,
    Run,
    named_launches,
    run,
    succeed,
    unwrapped,
    variant_of,
)

FAULTY = ROOT / "tests/recorded"
NINE = RECORDED / "nine-files-eager"
every_run = pytest.mark.parametrize(
    "folder",
    sorted(path for parent in (RECORDED, FAULTY) for path in parent.iterdir() if path.is_dir()),
    ids=lambda path: path.name,
)
VIEWS = [[], ["--launches"], ["--libraries"], ["--modules"], ["--headers"], ["--ledger"]]
ZERO_FILL = "zero-fill of `scratch` (12 KiB), declared at scratch.hpp:6"


def diff(old, new, *options):
    return run(CTXTRACE, "diff", RECORDED / old, RECORDED / new, *options)


def rewritten(tmp_path, change):
    shutil.copytree(NINE, tmp_path / "copy", dirs_exist_ok=True)
    (file,) = Run(tmp_path / "copy").files
    file.write_bytes(change(file.read_bytes()))
    return Run(tmp_path / "copy")


def test_the_nine_launches_are_tied_to_their_header():
    text = Run(NINE).text()
    assert "CUDA started by cudaMalloc in main (app.cu:11)" in text
    assert "9 internal launches during context creation (9 explained)" in text
    assert ZERO_FILL in text


def test_names_and_geometry():
    process = Run(RECORDED / "nine-files-names").process
    assert named_launches(process) == ["memset32<<<(1,1,1),(512,1,1)>>>"] * 9


@pytest.mark.parametrize(
    ("old", "new", "first", "later"),
    [
        ("one-malloc-eager", "nine-files-eager", "+9 internal launches", [f"+9 {ZERO_FILL}"]),
        ("one-malloc-lazy", "nine-files-lazy", "No internal", ["+9 modules not loaded", ZERO_FILL]),
        ("nine-files-eager", "nine-files-fixed", "-8 internal launches (9 → 1)", []),
        (
            "one-malloc-eager",
            "boost-thread-eager",
            "No internal launch was added",
            ["+1 static constructor", "libstdc++.so.6, library 1: for calls from boost/thread.hpp"],
        ),
        ("one-malloc-eager", "boost-mpi-eager", "No internal", ["+1 from boost/mpi.hpp"]),
        (
            "one-malloc-eager",
            "thrust-eager",
            "No internal",
            ["+43 from thrust/device_vector.h", "+1 kernel compiled in"],
        ),
    ],
)
def test_diff_leads_with_the_answer(old, new, first, later):
    text = unwrapped(diff(old, new).stdout)
    assert re.sub(r"^[+-]1 finding \S+ → \S+ [+-]1 header-zero-fill ", "", text).startswith(first)
    assert [phrase for phrase in later if phrase not in text] == []


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("one-malloc-eager", "nine-files-eager", 1),
        ("nine-files-eager", "nine-files-fixed", 0),
        ("nine-files-eager", "nine-files-lazy", 2),
    ],
)
def test_the_gate(old, new, status):
    assert diff(old, new, "--fail-on-increase").returncode == status


@pytest.mark.parametrize(
    ("name", "findings"),
    [
        ("healthy", []),
        ("graph", []),
        ("contexts", []),
        ("empty_kernel", ["empty-kernel"]),
        ("first_launch_waits", ["stalled"]),
        ("global_buffer", ["init-in-constructor"]),
        ("jit_disabled", ["jit"]),
        ("large_frame", ["large-stack-frame"]),
        ("no_image", ["launch-failed"]),
        ("too_many_registers", ["launch-failed"]),
    ],
)
def test_findings(name, findings):
    assert list(Run(FAULTY / name).findings) == findings


def test_a_kernel_with_no_image_is_named_by_its_host_twin():
    run = Run(FAULTY / "no_image")
    assert "1 × store_one<<<(1,1,1),(1024,1,1)>>>: 1024 threads, failed: no kernel" in run.text()
    assert "has code for sm_75, and this GPU is sm_90" in run.findings["launch-failed"]["message"]


@every_run
def test_a_run_differs_in_nothing_from_itself_or_its_baseline(folder, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text(succeed(CTXTRACE, "export", "--format", "baseline", folder))
    for old in folder, baseline:
        differences = json.loads(succeed(CTXTRACE, "diff", "--json", old, folder))
        assert (differences["changes"], differences["not_comparable"]) == ([], [])


@every_run
def test_every_view_fits_80_columns_without_colour(folder):
    for view in VIEWS:
        text = succeed(CTXTRACE, "report", folder, *view)
        assert max(map(len, text.splitlines())) <= 80
        assert "\x1b" not in text


@pytest.mark.parametrize("no_color", [None, "1"])
def test_colour_on_a_terminal(no_color):
    on_terminal = "script", "-qec", f"{CTXTRACE} report {NINE}", "/dev/null"
    assert ("\x1b[" in succeed(*on_terminal, NO_COLOR=no_color, TERM="xterm")) == (not no_color)


def test_any_prefix_reads_and_is_marked_incomplete(tmp_path):
    whole = Run(NINE).files[0].read_bytes()
    line_ends = [match.end() for match in re.finditer(b"\n", whole)]
    before_exit = whole.index(b'{"kind":"exit"')
    cuts = {*line_ends, *range(line_ends[0], len(whole), 397)}
    for cut in sorted(cut for cut in cuts if cut <= before_exit):
        assert not rewritten(tmp_path, lambda text, cut=cut: text[:cut]).process["complete"]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: b"\n" + text.replace(b"\n", b"\n \n"),
        lambda text: text.rstrip(),
    ],
    ids=["CRLF", "BOM", "blank lines", "no last newline"],
)
def test_a_trace_that_went_through_an_editor(tmp_path, change):
    assert rewritten(tmp_path, change).text() == Run(NINE).text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: b"a shopping list\n", "does not start with a ctxtrace header"),
        (lambda text: re.sub(rb'"format":\d+', b'"format":99', text), "upgrade ctxtrace"),
        (lambda text: text + b"x" * (17 << 20), "16 MiB"),
    ],
    ids=["no trace", "newer format", "long line"],
)
def test_refusals_name_the_cause(tmp_path, change, cause):
    result = run(CTXTRACE, "report", rewritten(tmp_path, change).folder)
    assert result.returncode == 2
    assert cause in unwrapped(result.stdout + result.stderr)


def test_deep_nesting_is_a_damaged_line(tmp_path):
    damaged = rewritten(tmp_path, lambda text: text + b'{"kind":' + b"[" * 100000 + b"\n")
    assert "damaged" in damaged.text()
    assert damaged.process["launches"]["internal"] is None, "the lost line may have been a launch"


def test_names_never_reach_the_terminal_as_control_codes(tmp_path):
    def rename(records):
        text = json.dumps(records)
        for name in "nine_files_app", "libm.so", "scratch", "H100":
            text = text.replace(name, name + r"\u001b[2J\u009b\r\u0007\u202e")
        return json.loads(text)

    hostile = variant_of(NINE, tmp_path / "hostile", rename).folder
    commands = [["report", hostile, *view] for view in VIEWS] + [["diff", NINE, hostile]]
    for command in commands:
        text = succeed(CTXTRACE, *command)
        assert "[2J" in text or "--headers" in command or "--ledger" in command
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)
