"""Names that the rules give, and the count that checks them."""

import re

import pytest
from support import RECORDED, named_launches, variant_of
from test_attribution import build_plug_in, load

STEPS = "init context kernel memset:4096 memset:12000 launch memset:70001 device_copy:1048580"
LAUNCHES = [
    "memset32<<<(1,1,1),(512,1,1)>>>",
    "memset8<<<(8,1,1),(512,1,1)>>>",
    "memcpy128<<<(256,1,1),(256,1,1)>>>",
    "memcpy32_post<<<(1,1,1),(256,1,1)>>>",
]


def totals(process):
    return {(each["name"], each["cause"]): each["count"] for each in process["internal_totals"]}


def test_the_log_the_trace_and_the_report_agree(fake):
    traced = fake.steps(STEPS)
    assert named_launches(traced.process) == LAUNCHES
    assert {launch["name_is"] for launch in traced.process["internal_launches"]} == {"inferred"}
    assert re.findall(r": (\S+>>>) for cuMem\w+ \(inferred\)", traced.stderr) == LAUNCHES
    assert [name for gap in traced.records("gap") for name in gap["inferred"]] == LAUNCHES
    assert re.search(
        r"2 × memset32, memset8: the program's own memset at driver_app.c:\d+ "
        r"\(name and cause inferred\)",
        traced.text(),
    )


def test_a_zero_fill_is_named_in_the_live_log(fake, tmp_path):
    log = load(fake, build_plug_in(tmp_path)).stderr
    assert len(re.findall(rf"{re.escape(LAUNCHES[0])} for the zero-fill of \S*scratch", log)) == 2


@pytest.mark.parametrize("window", [0, 1, 3])
def test_after_the_window_there_are_totals(fake, window):
    whole = fake.steps(STEPS).process
    process = fake.steps(STEPS, CTXTRACE_WINDOW=window).process
    assert totals(process) == totals(whole)
    assert {each["site"] for each in process["internal_totals"]} == {
        each["site"] for each in whole["internal_launches"]
    }


def test_any_memset_of_managed_memory_takes_a_kernel(fake):
    process = fake.steps("init context memset:100 managed:4096 set_managed:100").process
    assert named_launches(process) == ["memset32<<<(1,1,1),(32,1,1)>>>"]


@pytest.mark.parametrize("window", [0, 1000])
@pytest.mark.parametrize("launches", [0, 2])
def test_a_count_against_the_rules_leaves_launches_unnamed(fake, launches, window):
    traced = fake.steps(
        "init context memset", FAKE_MEMSET_LAUNCHES=launches, CTXTRACE_WINDOW=window
    )
    counts = traced.process["launches"]
    assert (counts["internal"], counts["explained"], counts["against_the_rules"]) == (
        launches,
        0,
        1,
    )
    assert "memset8" not in traced.stderr + traced.text() + traced.text("--launches")
    assert "the driver did not launch what ctxtrace's rules expect" in traced.text()


def test_a_launch_with_no_cause_spoils_only_its_own_gap(fake):
    process = fake.steps(
        "init context kernel launch memset launch", FAKE_CONTEXT_LAUNCHES=1
    ).process
    assert totals(process) == {(None, None): 1, ("memset8", "memset"): 1}


def test_threads(fake):
    traced = fake.steps(
        "init context kernel threads:4 stream repeat:400 launch memset device_copy:999"
    )
    assert totals(traced.process) == {
        ("memset8", "memset"): 1600,
        ("memcpy_post", "copy on the GPU"): 1600,
    }


def test_a_report_says_where_the_rules_were_never_confirmed(tmp_path):
    def on_another_gpu(records):
        return [
            each | {"architecture": 120} if "architecture" in each else each for each in records
        ]

    recorded = RECORDED / "nine-files-eager"
    assert "never confirmed" not in variant_of(recorded, tmp_path / "same", list).text()
    assert "never confirmed" in variant_of(recorded, tmp_path / "other", on_another_gpu).text()
