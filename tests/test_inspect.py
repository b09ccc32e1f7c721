"""Predictions from binaries: inspect, and diff and check with no run."""

import json
import os
import re
import shutil
import struct
import zipfile

import pytest
from support import (
    CTXTRACE,
    EXAMPLES,
    RECORDED,
    Run,
    compile_c,
    named_launches,
    run,
    succeed,
    unwrapped,
)
from test_attribution import NINE, build_plug_in

APP = EXAMPLES / "nine_files_app"
STAGES = NINE / "stage1.cu", NINE / "stage2.cu"


def inspect(*arguments, **variables):
    return json.loads(succeed(CTXTRACE, "inspect", "--json", *arguments, **variables))


def text(*arguments):
    return unwrapped(succeed(CTXTRACE, "inspect", *arguments))


def findings(*arguments):
    return {finding["id"]: finding["message"] for finding in inspect(*arguments)["findings"]}


def compile_cuda(folder, name, source, *flags):
    return compile_c(folder, name, source, "-c", "-arch=sm_90", *flags, compiler="nvcc")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two of the example's files as objects, an archive, a library and a wheel."""
    folder = tmp_path_factory.mktemp("built")
    succeed("nvcc", "-c", "-g", "-arch=sm_90", *STAGES, cwd=folder)
    (folder / "notes.txt").write_text("odd length!")
    succeed("ar", "rc", "libstages.a", "stage1.o", "notes.txt", "stage2.o", cwd=folder)
    build_plug_in(folder, "-g")
    with zipfile.ZipFile(folder / "plug.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.writestr("plug/__init__.py", "")
        wheel.write(folder / "libplug.so", "plug/libplug.so")
    return folder


@pytest.mark.parametrize(
    ("binary", "recorded"),
    [
        ("nine_files_app", "nine-files-names"),
        ("nine_files_fixed", "nine-files-fixed"),
        ("one_malloc", "one-malloc-eager"),
        ("one_malloc_thrust", "thrust-eager"),
    ],
)
def test_it_predicts_what_a_real_gpu_did(tmp_path, binary, recorded):
    real = Run(shutil.copytree(RECORDED / recorded, tmp_path / "run")).process
    predicted = inspect(EXAMPLES / binary)
    assert predicted["launches"]["internal"] == real["launches"]["internal"]
    assert named_launches(predicted) == named_launches(real)
    assert len(predicted["modules"]) == len(real["modules"])


@pytest.mark.parametrize("names", ["stage1.o stage2.o", "libstages.a", "libplug.so", "plug.whl"])
def test_each_kind_of_file(built, tmp_path, names):
    before = sorted(built.iterdir())
    predicted = inspect(*(built / name for name in names.split()), TMPDIR=tmp_path)
    assert [
        (launch["name"], launch["variable"], launch["header"], launch["line"], launch["source"])
        for launch in predicted["internal_launches"]
    ] == [("memset32", "scratch", f"{NINE}/scratch.hpp", 6, str(stage)) for stage in STAGES]
    assert [finding["id"] for finding in predicted["findings"]] == ["header-zero-fill"]
    (duplicate,) = predicted["device_code"]["duplicates"]
    assert (duplicate["name"], duplicate["copies"]) == ("scratch", 2)
    assert (sorted(built.iterdir()), list(tmp_path.iterdir())) == (before, [])


def test_a_stripped_binary_claims_no_header(tmp_path):
    succeed("strip", APP, "-o", tmp_path / "app")
    predicted = inspect(tmp_path / "app")
    assert [(each["variable"], each["header"]) for each in predicted["internal_launches"]] == [
        ("scratch", None)
    ] * 9
    assert predicted["device_code"]["headers"] == []
    assert "Building with -g" in text(tmp_path / "app")


@pytest.mark.skipif(not shutil.which("cuobjdump"), reason="needs cuobjdump")
def test_sizes_equal_cuobjdumps(tmp_path):
    targets = "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90a,code=sm_90a"
    library = build_plug_in(tmp_path, "-Xfatbin=-compress-all", *targets)
    succeed("cuobjdump", "-xelf", "all", library, cwd=tmp_path)
    cubins = [each for each in inspect(library)["device_code"]["targets"] if "sm_" in each["name"]]
    assert len(cubins) == 3
    for target in cubins:
        sizes = [file.stat().st_size for file in tmp_path.glob(f"*.{target['name']}.cubin")]
        assert (target["count"], target["bytes"]) == (len(sizes), sum(sizes))


def test_it_follows_needed_libraries(built, tmp_path):
    (tmp_path / "lib").mkdir()
    library = shutil.copy(built / "libplug.so", tmp_path / "lib/libplug.so")
    flags = f"-L{tmp_path}/lib", "-Wl,--no-as-needed,-rpath,$ORIGIN/lib", "-lplug"
    app = compile_c(tmp_path, "app", "int main(void) {}", *flags)
    assert inspect(app)["launches"]["internal"] == 2
    assert inspect(app, library)["launches"]["internal"] == 2
    assert "no device code" in text("--no-needed", app)

    library.unlink()
    assert (inspect(app)["launches"]["internal"], inspect(app)["missing_libraries"]) == (
        None,
        ["libplug.so"],
    )
    result = run(CTXTRACE, "check", "--max-internal-launches=0", app)
    assert (result.returncode, "libplug.so is needed" in unwrapped(result.stdout)) == (2, True)
    assert inspect(app, LD_LIBRARY_PATH=built)["launches"]["internal"] == 2


@pytest.mark.parametrize(
    ("code", "gpu", "outcome"),
    [
        ("80,code=sm_80", "sm_86", None),
        ("86,code=sm_86", "sm_80", "no-code-for-gpu"),
        ("80,code=sm_80", "sm_90", "no-code-for-gpu"),
        ("80,code=compute_80", "sm_90", "jit"),
        ("90,code=compute_90", "sm_80", "no-code-for-gpu"),
        ("90a,code=[sm_90a,compute_90a]", "sm_100", "no-code-for-gpu"),
        ("100f,code=sm_100f", "sm_103", None),
    ],
)
def test_which_modules_would_run(tmp_path, code, gpu, outcome):
    succeed("nvcc", "-c", f"-gencode=arch=compute_{code}", STAGES[0], cwd=tmp_path)
    arguments = "--arch", gpu, tmp_path / "stage1.o"
    runs = outcome != "no-code-for-gpu"
    assert list(findings(*arguments)) == ([outcome] if outcome else [])
    assert inspect(*arguments)["launches"]["internal"] == runs
    assert len(inspect(*arguments)["modules_that_cannot_run"]) == (not runs)
    assert run(CTXTRACE, "check", "--deny=jit,no-code-for-gpu", *arguments).returncode == bool(
        outcome
    )


@pytest.mark.parametrize("typed", ["sm_90", "SM90", "90", "9.0", "sm_90a", "compute_90", " sm_90 "])
def test_an_architecture_as_people_type_it(typed):
    assert inspect("--arch", typed, APP)["architecture"] == "sm_90"


@pytest.mark.parametrize("typed", ["H100", "sm_", "9", "sm_80,sm_90", ""])
def test_what_is_no_architecture(typed):
    result = run(CTXTRACE, "inspect", "--arch", typed, APP)
    assert (result.returncode, "such as sm_90" in result.stderr) == (2, True)


def test_large_stack_frames_and_empty_kernels(tmp_path):
    source = """__global__ void deep(int *p) { int a[4000]; for (int &x : a) x = *p++; *p = a[*p]; }
        __global__ void shallow(int *p) { int a[40]; for (int &x : a) x = *p++; *p = a[*p]; }
        __global__ void forgets(int i) { i++; }"""
    found = findings(compile_cuda(tmp_path, "kernels.o", source, "-g"))
    assert list(found) == ["large-stack-frame", "empty-kernel"]
    assert found["large-stack-frame"].startswith(
        "deep (kernels.o.cu:1) has a stack frame of 16 KiB"
    )
    assert found["empty-kernel"].startswith("forgets (kernels.o.cu:3) has no instructions")


@pytest.mark.parametrize("flags", [["-g"], []])
def test_a_headers_tables(tmp_path, flags):
    (tmp_path / "tables.hpp").write_text("static __device__ int table[50000] = {1};\n")
    (tmp_path / "random.hpp").write_text('#include "tables.hpp"\n')
    source = '#include "random.hpp"\n__global__ void k{}(int *p) {{ *p = table[*p]++; }}'
    objects = [compile_cuda(tmp_path, f"{i}.o", source.format(i), *flags) for i in range(3)]
    message = findings(*objects)["header-data"]
    assert "195 KiB of device variables (`table`)" in message
    assert "take 391 KiB" in message
    assert message.startswith("random.hpp puts" if flags else "3 source files each have")
    assert findings(*objects[:2]) == {}


def test_diff_takes_binaries(tmp_path):
    fixed = EXAMPLES / "nine_files_fixed"
    result = run(CTXTRACE, "diff", "--fail-on-increase", fixed, APP)
    assert result.returncode == 1
    assert "+8 internal launches (1 → 9)" in result.stdout
    assert re.search(r"Predicted from the files, for sm_\d+", result.stdout)
    assert "(predicted)" in result.stderr
    assert "No differences." in succeed(CTXTRACE, "diff", APP, shutil.copy(APP, tmp_path / "copy"))

    succeed(CTXTRACE, "export", "--format=baseline", "-o", tmp_path / "base.json", APP)
    assert "-8 internal launches" in succeed(CTXTRACE, "diff", tmp_path / "base.json", fixed)
    assert run(CTXTRACE, "diff", "--fail-on-increase", tmp_path / "base.json", APP).returncode == 0


def test_a_build_that_drops_the_gpu_is_no_gain(built, tmp_path):
    succeed("nvcc", "-c", "-g", "-gencode=arch=compute_80,code=sm_80", STAGES[0], cwd=tmp_path)
    result = run(CTXTRACE, "diff", "--fail-on-increase", built / "stage1.o", tmp_path / "stage1.o")
    assert result.returncode == 1
    assert "stage1.cu failed" in result.stdout


def test_a_prediction_is_not_gated_against_a_run(tmp_path):
    recorded = shutil.copytree(RECORDED / "nine-files-eager", tmp_path / "run")
    assert run(CTXTRACE, "diff", "--fail-on-increase", recorded, APP).returncode == 2
    assert run(CTXTRACE, "check", "--deny=no-code-for-gpu", recorded).returncode == 2


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        ("--max-internal-launches=9", 0),
        ("--max-internal-launches=8", 1),
        ("--no-jit", 0),
        ("--deny=header-zero-fill", 1),
        *(
            (rule, 2)
            for rule in ("--no-init", "--no-errors", "--max-memory=9999", "--deny=stalled")
        ),
    ],
)
def test_check_takes_binaries(rule, status):
    result = run(CTXTRACE, "check", rule, APP)
    assert (result.returncode, "predicted for sm_" in unwrapped(result.stdout)) == (status, True)


def test_no_device_code():
    assert text("/bin/true") == "true: no device code. "
    assert inspect("/bin/true")["launches"]["internal"] == 0


def refusal(path):
    result = run(CTXTRACE, "inspect", path, timeout=20)
    assert (result.returncode, result.stdout) == (2, "")
    assert path.name in result.stderr
    return result.stderr


def test_what_is_no_binary(tmp_path):
    (tmp_path / "script").write_text("#!/bin/sh\n")
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    succeed("ar", "rcT", tmp_path / "thin.a", "/bin/true")
    assert "not an executable, library, object, archive or wheel" in refusal(tmp_path / "script")
    assert "not an executable" in refusal(tmp_path / "empty")
    assert "not a regular file" in refusal(tmp_path / "pipe")
    assert "thin archive" in refusal(tmp_path / "thin.a")
    assert "No such file" in refusal(tmp_path / "absent")
    assert "folder" in refusal(tmp_path)


@pytest.mark.parametrize("name", ["stage1.o", "libstages.a", "libplug.so", "plug.whl"])
@pytest.mark.parametrize("share", [0.001, 0.3, 0.7, 0.99])
def test_a_file_that_is_cut_short(built, tmp_path, name, share):
    whole = (built / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(len(whole) * share)])
    assert "damaged" in refusal(tmp_path / name)


def test_damaged_device_code(built, tmp_path):
    whole = bytearray((built / "stage1.o").read_bytes())
    struct.pack_into("<Q", whole, whole.index(b"\x50\xed\x55\xba") + 24, 1 << 40)
    (tmp_path / "stage1.o").write_bytes(whole)
    assert "its device code is damaged" in refusal(tmp_path / "stage1.o")


def test_a_wheel_with_a_damaged_member(built, tmp_path):
    whole = bytearray((built / "plug.whl").read_bytes())
    whole[len(whole) // 2] ^= 0xFF
    (tmp_path / "plug.whl").write_bytes(whole)
    assert "plug/libplug.so: it is damaged" in refusal(tmp_path / "plug.whl")


def test_wheels_past_the_limits(tmp_path):
    with zipfile.ZipFile(tmp_path / "many.whl", "w") as wheel:
        for number in range(100001):
            wheel.writestr(str(number), "")
    assert "more than 100000 members" in refusal(tmp_path / "many.whl")

    with zipfile.ZipFile(tmp_path / "bomb.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for number in range(6):
            wheel.writestr(f"{number}.so", b"\x7fELF" + bytes(1000))
    claims = re.sub(
        rb"(?s)(PK\x01\x02.{20}).{4}", rb"\1\0\0\0\300", (tmp_path / "bomb.whl").read_bytes()
    )
    claims = re.sub(rb"(?s)(PK\x03\x04.{18}).{4}", rb"\1\0\0\0\300", claims)
    (tmp_path / "bomb.whl").write_bytes(claims)
    assert "more than 16 GiB" in refusal(tmp_path / "bomb.whl")
