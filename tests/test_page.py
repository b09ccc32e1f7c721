"""The pages of report --html and diff --html, in Chromium."""

import json
import re

import pytest
from browsing import RECORDED_RUNS, browser, copy_of  # noqa: F401
from made_up_job import write_job
from support import APP, CTXTRACE, RECORDED, Run, succeed, variant_of, wait_until

HOSTILE = "</script><img src=x onerror=alert(1)><!--<script>\u2028\"'&amp;"

# Canvases hold no text to read back, so each one's last painting is noted.
NOTE_PAINTING = """
const canvas = CanvasRenderingContext2D.prototype, { fillText, fillRect, scale } = canvas;
canvas.scale = function (...factors) {
  Object.assign(this.canvas, { texts: [], boxes: [] });
  scale.apply(this, factors);
};
canvas.fillText = function (text, x, y, ...rest) {
  this.canvas.texts.push({ text, x, y });
  fillText.call(this, text, x, y, ...rest);
};
canvas.fillRect = function (x, y, width, height) {
  this.canvas.boxes.push({ colour: this.fillStyle, x, y, width, height });
  fillRect.call(this, x, y, width, height);
};
"""


class Page:
    def __init__(self, tab):
        self.tab = tab

    @property
    def text(self):
        """With the folded parts."""
        return self.tab.locator("main").text_content()

    @property
    def tiles(self):
        texts = self.tab.locator(".tile").all_inner_texts()
        return {label: value for value, label in (text.split("\n") for text in texts)}

    def painted(self, canvas, what):
        self.tab.wait_for_function(f"() => document.querySelector('.{canvas}').{what}")
        return self.tab.locator(f".{canvas}").evaluate(f"canvas => canvas.{what}")

    def labels(self, canvas="timeline"):
        return [label["text"] for label in self.painted(canvas, "texts")]

    def place_of(self, start):
        labels = self.painted("timeline", "texts")
        label = next(label for label in labels if label["text"].startswith(start))
        return {"x": label["x"], "y": label["y"]}

    def marks_under_ranks(self):
        return [box for box in self.painted("ranks", "boxes") if box["y"] > 200]

    def point_at_rank(self, x):
        self.tab.locator(".ranks").hover(position={"x": x, "y": 100})
        return self.tab.locator(".ranks ~ .picked").inner_text()


@pytest.fixture
def show(browser, tmp_path):  # noqa: F811
    """Opens a command's page. Any request, dialog or console message fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1160, "height": 2000})
    context.add_init_script(NOTE_PAINTING)
    file, problems = tmp_path / "page.html", []

    def open_page(*command):
        succeed(CTXTRACE, *command, "--html", file)
        tab = context.new_page()
        for event in ("console", "pageerror", "dialog", "request"):
            tab.on(event, lambda what: problems.append(what))
        tab.goto(file.as_uri())
        return Page(tab)

    yield open_page
    context.close()
    assert [each for each in problems if getattr(each, "url", None) != file.as_uri()] == []


@pytest.mark.parametrize("name", sorted(RECORDED_RUNS))
def test_each_recorded_run_agrees_with_its_json(show, tmp_path, name):
    run = Run(copy_of(name, tmp_path))
    page, launches = show("report", run.folder), run.process["launches"]
    assert page.tiles["internal launches"].removeprefix("at least ") == str(
        launches["internal_at_least"]
    )
    assert page.tiles["application launches"] == str(launches["application"])
    assert set(page.tab.locator(".finding h2").all_inner_texts()) == set(run.findings)
    assert any(label.startswith("cuInit") for label in page.labels())
    for slip in ("undefined", "null", "NaN", "[object"):
        assert slip not in page.text + "".join(page.labels())


@pytest.mark.parametrize("name", sorted(RECORDED_RUNS))
def test_the_page_says_all_that_the_terminal_does(show, tmp_path, name):
    def letters(text):
        return re.sub(r"[\s`!:]|(?<=^    )at ", "", text)

    run = Run(copy_of(name, tmp_path))
    page = letters(show("report", run.folder).text)
    for view in [], ["--ledger"], ["--launches"], ["--headers"]:
        lines = succeed(CTXTRACE, "report", run.folder, *view).splitlines()
        assert [
            line for line in lines if "more frame" not in line and letters(line) not in page
        ] == []


def test_the_nine_launches_are_named_and_explained(show, tmp_path):
    page = show("report", copy_of("nine-files-names", tmp_path))
    assert "CUDA started by cudaMalloc in main (app.cu:11)" in page.text
    assert "9 × memset32<<<(1,1,1),(512,1,1)>>>: zero-fill of scratch (12 KiB)" in page.text
    assert re.search(r"414 MiB\d\d%thread stacks \(inferred\)", page.text)
    assert {"libraries", "main thread", "modules", "internal launches", "×9"} <= set(page.labels())


def test_lazy_loading_says_what_it_spared(show, tmp_path):
    page = show("report", copy_of("nine-files-lazy", tmp_path))
    assert "9 launches under EAGER, inferred" in page.text


def test_compilation_has_a_lane(show, tmp_path):
    assert "compilers" in show("report", copy_of("jit_disabled", tmp_path)).labels()


def test_a_click_or_a_key_shows_a_spans_stack(show, tmp_path):
    page = show("report", copy_of("nine-files-names", tmp_path))
    name = page.tab.locator(".picked b")
    assert name.inner_text() == "cuInit"
    page.tab.locator(".timeline").click(position=page.place_of("cuDevicePrimaryCtxRetain"))
    assert name.inner_text() == "cuDevicePrimaryCtxRetain"
    assert "main (app.cu:11)" in page.tab.locator(".picked .stack").inner_text()
    page.tab.keyboard.press("ArrowRight")
    assert name.inner_text() != "cuDevicePrimaryCtxRetain"


def test_a_drag_zooms_and_a_double_click_resets(show, tmp_path):
    page = show("report", copy_of("nine-files-names", tmp_path))
    whole, canvas = page.labels(), page.tab.locator(".timeline")
    start = page.place_of("cuInit")
    canvas.drag_to(canvas, source_position=start, target_position=start | {"x": start["x"] + 60})
    assert [label.split()[0] for label in page.labels() if label.startswith("cu")] == ["cuInit"]
    canvas.dblclick()
    assert page.labels() == whole


def test_the_page_fits_a_narrow_screen(show, tmp_path):
    page = show("report", copy_of("nine-files-names", tmp_path))
    page.tab.set_viewport_size({"width": 420, "height": 800})
    assert page.tab.evaluate("document.documentElement.scrollWidth") == 420


def test_names_stay_text(show, tmp_path):
    def rename(records):
        text = json.dumps(records)
        for name in ("memset32", "NVIDIA H100", "nine_files_app", "libstdc++", '"vm"'):
            renamed = json.dumps(HOSTILE.replace("/", "") + name if "app" in name else HOSTILE)
            text = text.replace(name, renamed if name[0] == '"' else renamed[1:-1])
        return json.loads(text)

    usual = copy_of("nine-files-names", tmp_path)
    renamed = variant_of(usual, tmp_path / HOSTILE.replace("/", ""), rename).folder
    write_job(tmp_path / "job", 3, renamed)
    for command in (["report", renamed], ["report", tmp_path / "job"], ["diff", usual, renamed]):
        page = show(*command)
        assert HOSTILE in page.text or command[0] == "diff"
        assert "<img src=x onerror=alert(1)>" in page.text
        assert page.tab.locator("img, main script").count() == 0


def test_unknown_is_not_zero(show, fake):
    traced = fake.steps(
        "init context", FAKE_NO_MARKER_IMAGE=1, FAKE_CUPTI_TAKEN=1, FAKE_OTHER_LAYOUT=1
    )
    page = show("report", traced.folder)
    assert page.tiles["internal launches"] == page.tiles["GPU memory"] == "unknown"
    assert "another tool holds" in page.text


def test_a_failed_start_opens_on_the_failure(show, fake):
    page = show("report", fake.steps("init", FAKE_INIT_RESULT=803).folder)
    assert "CUDA asked for by cuInit" in page.text
    assert page.tab.locator(".error h2").inner_text() == "init-failed"
    assert "(803)" in page.tab.locator(".picked").inner_text()


def test_a_program_without_cuda(show, tmp_path):
    succeed(CTXTRACE, "run", "-o", tmp_path / "out", "true")
    page = show("report", tmp_path / "out")
    assert "CUDA was never started" in page.text
    assert page.tiles == {}


def test_a_hung_process_shows_where_it_waits(show, fake):
    traced, child = fake.start(APP, "init", FAKE_HANG="cuInit")
    try:
        wait_until(lambda: any("cuInit" in file.read_text() for file in traced.files))
        page = show("report", traced.folder)
    finally:
        child.kill()
        child.communicate()
    assert "waiting in cuInit" in page.text
    assert page.tiles["in cuInit"] == "unknown"


def test_a_long_window_keeps_the_start_of_every_lane(show, fake, tmp_path):
    traced = fake.steps(
        "init context memset kernel repeat:40000 launch join sync", CTXTRACE_WINDOW="all"
    )
    page = show("report", traced.folder)
    assert {"main thread", "internal launches", "GPU 0"} <= set(page.labels())
    assert "later spans are left out" in page.text
    assert (tmp_path / "page.html").stat().st_size < 5 << 20


def test_diff(show, tmp_path):
    fixed, eager = (copy_of(f"nine-files-{name}", tmp_path) for name in ("fixed", "eager"))
    page = show("diff", fixed, eager)
    assert page.tiles["internal launches"] == "1 → 9"
    assert "declared at scratch.hpp:6" in page.tab.locator(".warning").nth(1).inner_text()
    assert (
        "-8 internal launches"
        in show("diff", eager, fixed).tab.locator(".good").nth(1).inner_text()
    )
    assert "No differences." in show("diff", eager, eager).text


def test_diff_does_not_call_unknown_counts_equal(show, fake):
    blind = fake.steps("init context", FAKE_NO_MARKER_IMAGE=1, FAKE_CUPTI_TAKEN=1).folder
    page = show("diff", blind, blind)
    assert page.tiles["internal launches"] == "unknown → unknown"
    assert "No differences in what is known." in page.text


def test_a_job_shows_its_odd_rank(show, tmp_path):
    files = write_job(tmp_path / "job", 16)
    files[3].unlink()
    page = show("report", tmp_path / "job")
    assert "rank 3: no trace" in page.text
    (mark,) = page.marks_under_ranks()
    assert page.point_at_rank(mark["x"] + 2).startswith("rank 15 on node1: before CUDA")
    assert page.tiles["internal launches"] == "9"
    page.tab.get_by_label("Process").select_option("rank 15")
    assert page.tiles["internal launches"] == "1"


def test_a_job_has_the_findings_that_take_several_ranks(show, fake):
    for rank in range(8):
        place = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 8}
        delay = {"SLURM_PROCID": rank, "FAKE_CONTEXT_MS": 1500 if rank == 5 else 0}
        fake(APP, "init", "context", CTXTRACE_OUTPUT=fake.folder / "job", **place, **delay)
    assert "slow-rank (rank 5)" in show("report", fake.folder / "job").text


def test_a_rank_without_a_time_is_marked(show, tmp_path):
    files = write_job(tmp_path / "job", 8)
    files[2].write_text(files[2].read_text().splitlines(keepends=True)[0])
    page = show("report", tmp_path / "job")
    figures = page.point_at_rank(page.marks_under_ranks()[0]["x"] + 2)
    assert figures.startswith("rank 2 ")
    assert "cuInit unknown" in figures
    assert "a time is unknown" in page.text


def test_4096_ranks_make_a_small_page_that_keeps_the_odd_one(show, tmp_path):
    write_job(tmp_path / "job", 4096, RECORDED / "one-malloc-lazy")
    page = show("report", tmp_path / "job")
    assert "4096 ranks on 512 hosts" in page.text
    (mark,) = page.marks_under_ranks()
    assert page.point_at_rank(mark["x"] + 5).startswith("rank 4095 ")
    assert len(page.painted("ranks", "boxes")) < 4096
    assert page.tab.locator("*").count() < 5000
    assert (tmp_path / "page.html").stat().st_size < 2 << 20


def test_memory_over_time_by_owner(show, fake):
    traced = fake.steps(
        "init context sleep:50 alloc:3000000000 sleep:50 free kernel launch sleep:50"
    )
    page = show("report", traced.folder)
    assert {"0 GiB", "3 GiB"} <= set(page.labels("memory"))
    legend = page.tab.locator(".memory + .legend span").all_inner_texts()
    assert legend[:2] == ["the program", "thread stacks"]
    (program,) = (box for box in page.painted("memory", "boxes") if box["height"] > 100)
    page.tab.locator(".memory").hover(position={"x": program["x"] + program["width"] / 2, "y": 50})
    assert "2.8 GiB the program, 192 MiB thread stacks" in page.text


def test_the_account_of_time_leads_and_is_drawn(show, tmp_path):
    succeed(CTXTRACE, "run", "-o", tmp_path / "out", "--", "sleep", "1")
    page = show("report", tmp_path / "out")
    assert page.text.index("Ready in") < page.text.index("CUDA was never started")
    for canvas in page.tab.locator("canvas").all()[:2]:
        wait_until(lambda each=canvas: "sleeping" in str(each.evaluate("canvas => canvas.texts")))
