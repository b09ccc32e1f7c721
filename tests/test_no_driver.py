"""NVIDIA's real runtime, against a driver that is missing, a stub or failing."""

import shutil

import pytest
from support import EXAMPLES, FAKE, run, toolkit

without_driver = pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="has a driver")


@without_driver
@pytest.mark.parametrize("program", ["one_malloc", "one_malloc_shared_runtime"])
def test_missing_driver(trace, program):
    traced = trace(EXAMPLES / program, LD_LIBRARY_PATH=toolkit() / "lib")
    assert (traced.status, traced.stdout) == (1, "cudaMalloc: cudaErrorInsufficientDriver\n")
    assert traced.process["cuda_init"] is None
    assert "looked for by cudaMalloc in main (one_malloc.cu:15)" in traced.text()


@without_driver
def test_the_shared_runtimes_own_failure_is_recorded(trace):
    traced = trace(EXAMPLES / "one_malloc_shared_runtime", LD_LIBRARY_PATH=toolkit() / "lib")
    (failure,) = traced.process["failed_calls"]
    assert (failure["call"], failure["result"], failure["site"]["line"]) == ("cudaMalloc", 35, 15)


def test_stub_driver(fake):
    traced = fake(EXAMPLES / "one_malloc", FAKE_VERSION_RESULT=34)
    assert traced.stdout == "cudaMalloc: cudaErrorStubLibrary\n"
    assert traced.process["failed_calls"][0]["result"] == 34


@pytest.mark.parametrize("code", [3, 100, 802, 803, 804, 999])
def test_failing_driver(fake, code):
    untraced = run(EXAMPLES / "one_malloc", LD_LIBRARY_PATH=FAKE, FAKE_INIT_RESULT=code)
    traced = fake(EXAMPLES / "one_malloc", FAKE_INIT_RESULT=code)
    assert (traced.status, traced.stdout) == (1, untraced.stdout)
    init = traced.process["cuda_init"]
    assert (init["result"], init["phase"], init["api"]) == (code, "main", "cudaMalloc")
    assert [frame["function"] for frame in init["stack"]] == ["cudaMalloc", "main"]
    assert init["stack"][1]["file"].endswith("examples/one_malloc.cu")
