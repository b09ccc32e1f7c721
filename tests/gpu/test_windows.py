"""The window changes no module, JIT compilation, internal launch, cause or finding."""

import json
import sys

import pytest
from peers import workload
from support import CTXTRACE, EXAMPLES, PROGRAMS, succeed

TOPICS = "failures", "findings", "internal_launches", "contexts", "modules", "jit"


@pytest.mark.parametrize(
    "command",
    [
        (EXAMPLES / "nine_files_app", "run"),
        (PROGRAMS / "counting", "transfers"),
        (PROGRAMS / "counting", "graph"),
        (PROGRAMS / "counting", "contexts"),
        (PROGRAMS / "faults", "large_frame"),
        (PROGRAMS / "faults_for_older_gpu", "healthy"),
        (PROGRAMS / "device_launch",),
        (sys.executable, workload("torch")[-1]),
    ],
    ids=lambda command: "-".join(str(word).split("/")[-1] for word in command),
)
@pytest.mark.parametrize("loading", ["LAZY", "EAGER"])
def test_same_with_any_window(trace, command, loading):
    def figures(window):
        run = trace(
            *command, CTXTRACE_WINDOW=window, CUDA_CACHE_DISABLE=1, CUDA_MODULE_LOADING=loading
        )
        baseline = json.loads(succeed(CTXTRACE, "export", "--format", "baseline", run.folder))
        profile = baseline["groups"][0]["profile"]
        return {topic: (profile["totals"][topic], profile["parts"].get(topic)) for topic in TOPICS}

    whole = figures("all")
    assert whole["internal_launches"][0] is not None
    assert figures(1) == whole
