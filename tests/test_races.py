"""The shim under ThreadSanitizer. RACE_ROUNDS repeats each program."""

import os

import pytest
from support import PROGRAMS, ROOT
from test_counting import PRINTS, SCENARIOS

CHECKED = PROGRAMS / "checked"
BUSY = "threads:8 stream repeat:60 launch memset"
RACES = {
    **SCENARIOS,
    "first_calls": "threads:8 look_up:cuInit dlopen:libm.so.6 join "
    "init threads:8 context kernel launch",
    "contexts_come_and_go": "init threads:4 repeat:20 create kernel launch memset sync destroy",
    "watcher": f"init context cubin:{PRINTS} kernel "
    "threads:8 stream repeat:12 launch sleep:50 memset sync",
    "new_kernels_late": "init context threads:8 repeat:12 kernel repeat:20 launch join sleep:50",
    "hand_over": f"init context kernel {BUSY} subscribe",
    "unknown_function": f"init context kernel {BUSY} future_capture end_capture",
    "failures_and_children": "init context kernel threads:4 repeat:10 launch:2000 system:true",
    "exit_while_launching": f"init context kernel threads:2 {BUSY} join join _exit",
}


@pytest.mark.parametrize("window", [100, "all"])
@pytest.mark.parametrize("race", RACES)
def test_no_race(fake, race, window):
    fixed_layout = "setarch", os.uname().machine, "-R"  # older sanitizers need it on newer kernels
    preload = "env", f"LD_PRELOAD={CHECKED / 'libctxtrace.so'}"
    for _ in range(int(os.environ.get("RACE_ROUNDS", "1"))):
        traced = fake(
            *(*fixed_layout, *preload, CHECKED / "driver_app", *RACES[race].split()),
            LD_PRELOAD=None,
            FAKE_GPUS=2,
            CTXTRACE_WINDOW=window,
            TSAN_OPTIONS=f"atexit_sleep_ms=0 report_thread_leaks=0 "
            f"suppressions={ROOT / 'tests/checked/ignored'}",
        )
        assert (traced.status, "ThreadSanitizer" in traced.stderr) == (0, False), traced.stderr
        assert traced.process["launches"]["application"] or traced.process["contexts"]
