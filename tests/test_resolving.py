"""From addresses to names, and keeping what was found."""

import json
import shutil

from support import APP, CTXTRACE, Run, build_c, run, succeed


def site(traced, *options):
    return traced.json(*options)["processes"][0]["cuda_init"]["site"]


def test_answers_outlive_the_binary(fake, tmp_path):
    app = shutil.copy(APP, tmp_path)
    traced = fake(app, "init")
    found = site(traced)
    assert found["file"].endswith("driver_app.c")
    shutil.copy("/bin/true", app)
    assert site(Run(shutil.move(traced.folder, tmp_path / "elsewhere"))) == found


def test_a_rebuilt_binary_is_not_used_and_a_miss_is_tried_again(fake, tmp_path):
    app = shutil.copy(APP, tmp_path)
    traced = fake(app, "init")
    shutil.copy("/bin/true", app)
    assert site(traced)["function"] is None
    shutil.copy(APP, app)
    assert site(traced)["function"] == "initialise"


def test_a_separate_debug_file_is_used_once_it_appears(fake, tmp_path):
    app, debug = tmp_path / "app", tmp_path / "app.debug"
    succeed("objcopy", "--only-keep-debug", APP, debug)
    succeed("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", APP, app)
    hidden = debug.rename(tmp_path / "hidden")
    traced = fake(app, "init")
    assert site(traced)["line"] is None
    hidden.rename(debug)
    assert site(traced)["line"] > 0


def test_a_read_only_folder_is_reported(fake):
    traced = fake(APP, "init")
    sandbox = ["bwrap", "--ro-bind", "/", "/"]
    report = json.loads(succeed(*sandbox, CTXTRACE, "report", "--json", traced.folder))
    assert report["processes"][0]["cuda_init"]["site"]["function"] == "initialise"
    assert not list(traced.folder.rglob("resolved*"))


def test_damaged_answers_are_found_again(fake):
    traced = fake(APP, "init")
    found = site(traced)
    next(traced.folder.rglob("resolved.json")).write_text('{"format": 1, "binaries": [')
    assert site(traced) == found


def test_a_folder_with_no_trace_is_an_error(tmp_path):
    result = run(CTXTRACE, "report", tmp_path)
    assert (result.returncode, result.stderr) == (2, f"ctxtrace: {tmp_path} holds no trace\n")


def test_one_report_resolves_every_stack(fake, tmp_path):
    source = (
        'static void late(void) { setenv("CUDA_CACHE_PATH", "x", 1); if (!fork()) _exit(0); }\n'
    )
    app = build_c(
        tmp_path,
        "app",
        source + 'int main(void) { start_cuda(); late(); dlopen("libcublas.so", 2); }',
        "-g",
    )
    traced = fake(app)
    traced.text("--libraries")
    succeed(CTXTRACE, "report", traced.folder, "--html", tmp_path / "before.html")
    answers = next(traced.folder.rglob("resolved.json"))
    answers.unlink()
    traced.text("--libraries")
    app.unlink()
    succeed(CTXTRACE, "report", traced.folder, "--html", tmp_path / "after.html")
    assert (tmp_path / "after.html").read_text() == (tmp_path / "before.html").read_text()


def test_stripping_changes_nothing(fake, tmp_path):
    app = build_c(tmp_path, "app", "int main(void) { return start_cuda(); }", "-g")
    old = fake(app)
    old.text()
    succeed("gcc", "-w", "-s", "-O1", f"{app}.c", "-o", app)
    text = succeed(CTXTRACE, "diff", "--fail-on-increase", old.folder, fake(app).folder)
    assert "No differences." in text
    assert "only totals are compared" in text
