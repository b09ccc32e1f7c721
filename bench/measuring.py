"""Runs variants of a program in turn, and reports medians and paired differences."""

import json
import os
import random
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTXTRACE_BUILD", ROOT / "build"))
CTXTRACE = str(BUILD / "stage/bin/ctxtrace")
PRELOAD = {"LD_PRELOAD": str(BUILD / "stage/lib/libctxtrace.so"), "CTXTRACE_QUIET": "1"}

Sample = dict[str, float]


@dataclass
class Variant:
    name: str
    prefix: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    rounds: int | None = None  # fewer than the others, for a slow one


def measure(variant: Variant, command: list[str]) -> Sample:
    """The wall time, and whatever the program prints as JSON."""
    start = time.perf_counter()
    result = subprocess.run(
        variant.prefix + command, env=os.environ | variant.variables, capture_output=True, text=True
    )
    sample = {"process_ms": (time.perf_counter() - start) * 1000}
    lines = [line for line in result.stdout.splitlines() if line.startswith('{"')]
    if result.returncode and not lines:
        raise SystemExit(f"{variant.name} failed:\n{result.stdout}{result.stderr}")
    for line in lines:
        sample |= json.loads(line)
    return sample


def median_with_interval(values: list[float]) -> str:
    """The median, and a 90% bootstrap interval for it."""
    medians = sorted(statistics.median(random.choices(values, k=len(values))) for _ in range(1000))
    return f"{statistics.median(values):+.2f} [{medians[50]:+.2f}, {medians[949]:+.2f}]"


def compare(title: str, command: list[str], variants: list[Variant], rounds: int) -> None:
    """The first variant is the baseline. Each round runs them all, in a fresh order."""
    samples: dict[str, list[Sample]] = {variant.name: [] for variant in variants}
    measure(variants[0], command)
    for number in range(rounds):
        for variant in random.sample(variants, len(variants)):
            if number < (variant.rounds or rounds):
                samples[variant.name].append(measure(variant, command))

    baseline = samples[variants[0].name]
    print(f"\n{title}: median, and the median added with its 90% interval")
    for key in baseline[0]:
        print(f"  {key}")
        for name, taken in samples.items():
            pairs = [(a[key], b[key]) for a, b in zip(taken, baseline, strict=False) if key in a]
            if pairs:
                added = "" if taken is baseline else median_with_interval([a - b for a, b in pairs])
                median = statistics.median(a for a, _ in pairs)
                print(f"    {name:22} {median:10.2f}  n={len(pairs):<4} {added}", flush=True)


def time_command(label: str, arguments: list[str], rounds: int = 9) -> None:
    """GNU time measures the memory: a child of this process would start with all of ours."""
    times, peak = [], ""
    for _ in range(rounds):
        start = time.perf_counter()
        command = ["/usr/bin/time", "-f", "%M", CTXTRACE, *arguments]
        peak = subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ).stderr
        times.append(time.perf_counter() - start)
    print(
        f"  {label:28} {statistics.median(times):8.3f} s {int(peak.split()[-1]) / 1024:7.1f} MiB",
        flush=True,
    )
