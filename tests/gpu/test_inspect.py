"""What `inspect` predicts, against a run under eager loading."""

import json

import pytest
from peers import EAGER
from support import CTXTRACE, EXAMPLES, PROGRAMS, named_launches, succeed

BINARIES = [path for path in sorted(EXAMPLES.glob("*")) if path.is_file() and not path.suffix]


@pytest.mark.parametrize(
    "command",
    [
        *([path] for path in BINARIES),
        [PROGRAMS / "variables"],
        [PROGRAMS / "faults_for_older_gpu", "healthy"],
    ],
    ids=lambda command: command[0].name,
)
def test_the_prediction_comes_true(trace, command):
    real = trace(*command, CUDA_CACHE_DISABLE=1, **EAGER).process
    architecture = succeed(
        "nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader", "-i", 0
    )
    arguments = "--json", "--no-needed", "--arch", architecture.strip(), command[0]
    predicted = json.loads(succeed(CTXTRACE, "inspect", *arguments))
    assert predicted["launches"]["internal"] == real["launches"]["internal"]
    assert named_launches(predicted) == named_launches(real)
    assert len(predicted["modules"]) == len(real["modules"])
    assert len(predicted["jit"]) == len(real["jit"])
