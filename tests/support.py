"""What the tests share: where things were built, and running programs with and without the shim."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CTXTRACE_BUILD", ROOT / "build"))
CTXTRACE = BUILD / "stage/bin/ctxtrace"
SHIM = BUILD / "stage/lib/libctxtrace.so"
EXAMPLES = BUILD / "examples"
PROGRAMS = BUILD / "tests"
APP = PROGRAMS / "driver_app"
FAKE = PROGRAMS / "fake"
RECORDED = ROOT / "examples/recorded"
PYTHONS = [sys.executable, *sorted((ROOT / ".deps").glob("python-3.*/bin/python"))]


def python_id(path):
    return str(path).split("/")[-3]


def toolkit():
    return Path(shutil.which("nvcc")).resolve().parent.parent


def environment(**variables):
    merged = {**os.environ, **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*command, cwd=None, timeout=120, **variables):
    return subprocess.run(
        [word if isinstance(word, bytes) else str(word) for word in command],
        env=environment(**variables),
        cwd=cwd,
        timeout=timeout,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="backslashreplace",
    )


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def variant_of(folder, target, change):
    """A made-up copy of a recorded run: `change` takes and returns its list of records."""
    shutil.copytree(folder, target)
    (file,) = Run(target).files
    records = change([json.loads(line) for line in file.read_text().splitlines()])
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return Run(target)


def embedded_modules(library):
    """The argument of driver_app's `eager` and `lazy` steps."""
    sections = succeed("readelf", "--sections", "--wide", library)
    address, size = re.search(r"\.nvFatBinSegment +\w+ +(\w+) \w+ (\w+)", sections).groups()
    return f"{address},{size},{library}"


def unwrapped(text):
    return re.sub(r"\s+", " ", text)


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def compile_c(folder, name, source, *flags, compiler="gcc"):
    path = folder / f"{Path(name).name}.{'cu' if compiler == 'nvcc' else 'c'}"
    path.write_text(source)
    (folder / name).parent.mkdir(exist_ok=True)
    succeed(compiler, path, "-o", folder / name, *flags)
    return folder / name


class Run:
    """A run's folder and, if it was recorded just now, how the program ended."""

    def __init__(self, folder, result=None):
        self.folder = Path(folder)
        if result:
            self.status, self.stdout, self.stderr = result.returncode, result.stdout, result.stderr

    def json(self, *options):
        return json.loads(succeed(CTXTRACE, "report", "--json", self.folder, *options))

    def text(self, *options):
        return unwrapped(succeed(CTXTRACE, "report", self.folder, *options))

    @property
    def process(self):
        (process,) = self.json()["processes"]
        return process

    @property
    def findings(self):
        return {finding["id"]: finding for finding in self.json()["findings"]}

    @property
    def files(self):
        return sorted(self.folder.rglob("*.jsonl"))

    def records(self, kind):
        lines = (line for file in self.files for line in file.read_text().split("\n")[:-1])
        return [record for record in map(json.loads, lines) if record["kind"] == kind]

    @property
    def truth(self):
        """What the fake driver itself counted."""
        return json.loads(self.folder.with_suffix(".truth").read_text())


class Tracer:
    """Runs programs under the bare preload, each into a folder of its own."""

    def __init__(self, folder, **variables):
        self.folder, self.variables, self.count = folder, variables, 0

    def next_output(self, variables):
        self.count += 1
        output = self.folder / f"run{self.count}"
        own = {"LD_PRELOAD": SHIM, "CTXTRACE_OUTPUT": output, "FAKE_TRUTH": f"{output}.truth"}
        return output, {**self.variables, **own, **variables}

    def __call__(self, *command, **variables):
        output, variables = self.next_output(variables)
        return Run(output, run(*command, cwd=self.folder, **variables))

    def steps(self, steps, **variables):
        """Runs tests/programs/driver_app.c, which must behave as it does untraced."""
        traced = self(APP, *steps.split(), **variables)
        untraced = run(APP, *steps.split(), cwd=self.folder, **{**self.variables, **variables})
        assert (traced.status, traced.stdout) == (untraced.returncode, untraced.stdout)
        return traced

    def start(self, *command, **variables):
        output, variables = self.next_output(variables)
        child = subprocess.Popen(
            [str(word) for word in command],
            env=environment(**variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        return Run(output), child


def loader_order(command, tracer):
    """Library names in load order and constructor order, by glibc and by ctxtrace."""
    log = tracer.folder / "ld"
    succeed(*command, LD_DEBUG="files", LD_DEBUG_OUTPUT=log, **tracer.variables)
    text = min(tracer.folder.glob("ld.*"), key=lambda path: int(path.suffix[1:])).read_text()

    def names(paths):
        files = (Path(path).name for path in paths)
        return [name for name in files if not name.startswith(("libc.so", "ld-linux"))]

    result = run(CTXTRACE, "run", "-o", tracer.folder / "order", "--", *command, **tracer.variables)
    assert result.returncode == 0, result.stderr
    libraries = Run(tracer.folder / "order").process["libraries"]
    constructed = [library for library in libraries if library["constructor_order"]]
    constructed.sort(key=lambda library: library["constructor_order"])
    return {
        "glibc": (
            names(re.findall(r"file=(\S+) \[0\];\s+generating link map", text)),
            names(re.findall(r"calling init: (\S+)", text)),
        ),
        "ctxtrace": (
            names(library["path"] for library in libraries),
            names(library["path"] for library in constructed),
        ),
    }


def observers_of(pid):
    found = run("pgrep", "-f", f"ctxtrace/observer .* {pid}$").stdout
    return [int(observer) for observer in found.split()]


def named_launches(process):
    """Each internal launch as cuda-gdb prints it, or None if it has no name."""

    def triple(values):
        return ",".join(map(str, values))

    return [
        launch["name"]
        and f"{launch['name']}<<<({triple(launch['grid'])}),({triple(launch['block'])})>>>"
        for launch in process["internal_launches"]
    ]


HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in "dlfcn errno fcntl pthread stdio stdlib string sys/wait unistd".split()
)
PRELUDE = f"""#define _GNU_SOURCE
{HEADERS}
static int start_cuda(void) {{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context;
    return ((int (*)(int))dlsym(driver, "cuInit"))(0) ||
           ((int (*)(void **, int))dlsym(driver, "cuDevicePrimaryCtxRetain"))(&context, 0);
}}
"""


def build_c(folder, name, source, *flags):
    """A C program that may call start_cuda() and the usual C library."""
    return compile_c(folder, name, PRELUDE + source, "-pthread", "-w", *flags)


def same_both_ways(tracer, *command, preload="", **variables):
    plain = run(*command, cwd=tracer.folder, LD_PRELOAD=preload, **tracer.variables, **variables)
    traced = tracer(*command, LD_PRELOAD=f"{SHIM} {preload}", **variables)
    assert (traced.status, traced.stdout) == (plain.returncode, plain.stdout), traced.stderr
    return traced
