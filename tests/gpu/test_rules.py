"""The names and geometry that ctxtrace infers, against those that the observer sees."""

import re
from collections import Counter

import pytest
from peers import EAGER, workload
from support import CTXTRACE, EXAMPLES, PROGRAMS, named_launches, succeed


def kinds(process):
    return {launch["name_is"] for launch in process["internal_launches"]}


def names(process):
    """With those after the window, which are known only as totals."""
    counts = Counter()
    for total in process["internal_totals"]:
        counts[total["name"]] += total["count"]
    return counts


def test_the_nine_launches(trace):
    inferred = trace(EXAMPLES / "nine_files_app", **EAGER)
    observed = trace(EXAMPLES / "nine_files_app", CTXTRACE_NAMES=1, **EAGER).process
    logged = re.findall(r": (\w+<<<\S+>>>) for the zero-fill of \S*scratch \(inf", inferred.stderr)
    assert (kinds(inferred.process), kinds(observed)) == ({"inferred"}, {"observed"})
    assert named_launches(inferred.process) == named_launches(observed) == logged
    assert len(logged) == 9


@pytest.mark.parametrize("settings", [{}, EAGER])
def test_zero_fills_and_their_order(trace, settings):
    def launches(**variables):
        process = trace(PROGRAMS / "variables", **settings, **variables).process
        causes = [launch["variable"] for launch in process["internal_launches"]]
        return list(zip(named_launches(process), causes, strict=True))

    inferred = launches()
    assert inferred == launches(CTXTRACE_NAMES="all")
    assert ("memset8<<<(8,1,1),(512,1,1)>>>", "odd") in inferred
    assert len(inferred) == 5


@pytest.mark.parametrize("seed", [101, 102, 103, 104])
def test_random_operations(trace, seed):
    """The rules were made with other seeds, by another generator."""
    command = PROGRAMS / "operations", seed, 500
    observed = trace(*command, CTXTRACE_NAMES=1, CTXTRACE_WINDOW="all").process
    inferred = trace(*command, "with-kernels", CTXTRACE_WINDOW="all").process
    late = trace(*command, "with-kernels", CTXTRACE_WINDOW=1).process
    assert (kinds(inferred), kinds(observed)) == ({"inferred"}, {"observed"})
    assert named_launches(inferred) == named_launches(observed)
    assert names(late) == names(observed)
    assert len(names(observed)) >= 10


@pytest.mark.parametrize("framework", ["torch", "cupy", "jax"])
def test_a_framework(trace, framework):
    settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    inferred = trace(*workload(framework), **settings).process
    observed = trace(*workload(framework), CTXTRACE_NAMES="all", **settings).process
    print(names(inferred), inferred["internal_totals"])
    assert None not in names(inferred)
    assert named_launches(inferred) == named_launches(observed) != []


def test_doctor_confirms_them():
    assert re.search(r"ok  the rules .*all \d\d launches", succeed(CTXTRACE, "doctor"))
