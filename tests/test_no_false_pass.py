"""Generated programs on the fake driver. PROGRAM_COUNT sets how many.

What fails with the whole run recorded never passes with a shorter window or a cut trace, and each
figure that is called exact is the driver's own.
"""

import itertools
import os
import random
import re
import shutil

import pytest
from support import APP, CTXTRACE, Run, embedded_modules, run
from test_attribution import build_plug_in
from test_counting import PRINTS

FINDINGS = re.search(
    r"there are (.*)", run(CTXTRACE, "check", "--deny=zzzzzzzz", ".").stderr, re.S
)[1]
RULES = [
    *"--no-init --no-context --no-jit --no-errors".split(),
    *(f"--max-contexts={limit}" for limit in (1, 2)),
    *(f"--max-internal-launches={limit}" for limit in (0, 1, 3, 10)),
    *(f"--max-memory={limit}" for limit in (256, 258, 1000)),
    *(f"--deny={name}" for name in re.findall(r"[a-z-]+", FINDINGS)),
]


@pytest.fixture(scope="module")
def plug_in(tmp_path_factory):
    return embedded_modules(build_plug_in(tmp_path_factory.mktemp("plug_in"), "-g"))


def generate(randomness, plug_in):
    usual = ["launch", "memset", "copy", "alloc", "sync", "repeat:9 launch join", "stream"]
    rare = [
        *("launch:2000", "refused", "alloc:9999999999999", "link", "create", "context:1"),
        *("kernel:deep launch", "instantiate replay", "setenv:CUDA_VISIBLE_DEVICES=1"),
        *(
            f"eager:{plug_in}",
            f"lazy:{plug_in} launch",
            f"lazy:{plug_in} occupancy",
            f"cubin:{PRINTS}",
        ),
        *("threads:3 stream repeat:4 launch memset join join", "fork init join", "subscribe"),
        *("heap_limit:900000000 kernel:heap launch", "stack_limit:8192", "pin:3000000000"),
        *("device_copy:2000001", "managed:9 set_managed:5", "alloc:900000000 free"),
        *("create kernel launch destroy context", "future_launch copy"),
    ]
    pool = usual * 2 + randomness.sample(rare, 4)
    return " ".join(["init context kernel", *randomness.choices(pool, k=randomness.randint(0, 14))])


def verdicts(folder):
    text = run(CTXTRACE, "check", *RULES, folder).stdout
    found = re.findall(r"^(PASSED|FAILED) (--[a-z-]+(?: [a-z0-9-]+)?)", text, re.M)
    return {
        outcome: {rule for given, rule in found if given == outcome}
        for outcome in ("PASSED", "FAILED")
    }


def exact_figures(process):
    launches, gaps, memory = process["launches"], process["coverage"], process["memory"]
    figures = {
        "internal": launches["internal"],
        "application": launches["application"] if launches["application_is"] == "exact" else None,
        "gpu_peak_mib": memory["gpu_peak_mib"] if memory["gpu_is"] == "exact" else None,
        "contexts": None if "contexts" in gaps else len(process["contexts"]),
        "modules": None if "modules" in gaps else len(process["modules"]),
        "compiled": None
        if "jit" in gaps
        else sum(jit["operation"] == "compile" for jit in process["jit"]),
    }
    return {name: value for name, value in figures.items() if value is not None}


def cuts(traced, randomness, folder):
    """The first process's trace, cut short at some places."""
    first = min(traced.files, key=lambda file: int(file.name.split(".")[-2]))
    whole = first.read_bytes()
    for _ in range(3):
        shutil.copytree(first.parent, folder, dirs_exist_ok=True)
        end = randomness.randrange(whole.index(b"\n") + 1, whole.index(b'{"kind":"exit"'))
        (folder / first.name).write_bytes(whole[:end])
        yield Run(folder)
    shutil.rmtree(folder)


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROGRAM_COUNT", "60"))))
def test_generated_program(fake, plug_in, tmp_path, seed):
    randomness = random.Random(seed)
    steps = generate(randomness, plug_in)
    runs = [
        fake(APP, *steps.split(), CTXTRACE_WINDOW=window, FAKE_GPUS=2)
        for window in ("all", 0, 1, randomness.randint(2, 20))
    ]
    whole = verdicts(runs[0].folder)
    assert "--no-init" in whole["FAILED"]
    for traced in runs:
        for each in itertools.chain([traced], cuts(traced, randomness, tmp_path / "cut")):
            assert verdicts(each.folder)["PASSED"] & whole["FAILED"] == set(), steps
            for process in each.json()["processes"]:
                if process["reached"]["cuda_initialised"]:
                    assert exact_figures(process).items() <= traced.truth.items(), steps
    if not re.search("subscribe|future", steps):
        assert len(exact_figures(runs[0].json()["processes"][0])) >= 5, steps
