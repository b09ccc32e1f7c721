"""From a launch back to a header, on real nvcc output that the fake driver loads."""

import json
import re
import shutil

import pytest
from support import (
    APP,
    BUILD,
    CTXTRACE,
    EXAMPLES,
    PROGRAMS,
    ROOT,
    Run,
    embedded_modules,
    succeed,
    toolkit,
)

NINE = ROOT / "examples/nine_files"
OPTIONS = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
(ARCHITECTURE,) = (option["value"] for option in OPTIONS if option["name"] == "gpu_architecture")


def build_plug_in(folder, *flags, sources=(NINE / "stage1.cu", NINE / "stage2.cu")):
    library = folder / "libplug.so"
    common = ["-shared", "-Xcompiler=-fPIC", f"-arch=sm_{ARCHITECTURE}", f"-L{toolkit() / 'lib'}"]
    succeed("nvcc", *common, *flags, *sources, "-o", library)
    return library


def load(fake, library, step="eager"):
    return fake(APP, "init", "context", f"{step}:{embedded_modules(library)}")


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-O2"],
        ["-G"],
        ["-Xfatbin=-compress-all"],
        ["-Xfatbin=-compress-all", "--compress-mode=speed"],
    ],
    ids=str,
)
def test_header_and_line(fake, tmp_path, flags):
    traced = load(fake, build_plug_in(tmp_path, "-g", *flags))
    launches = traced.process["internal_launches"]
    assert [launch["source"] for launch in launches] == [f"{NINE}/stage{n}.cu" for n in (1, 2)]
    for launch in launches:
        assert (launch["variable"], launch["bytes"]) == ("scratch", 12000)
        assert (launch["header"], launch["line"]) == (f"{NINE}/scratch.hpp", 6)
        assert launch["library"].endswith("libplug.so")
    assert "scratch.hpp:6 defines `scratch`" in traced.findings["header-zero-fill"]["message"]
    assert (
        "scratch.hpp: 2 internal launches (inferred), 2 device variables of 23 KiB"
        in traced.text("--headers")
    )


def test_relocatable_device_code(fake, tmp_path):
    traced = load(fake, build_plug_in(tmp_path, "-g", "-rdc=true"), "linked")
    assert (
        "2 × memset32<<<(1,1,1),(512,1,1)>>>: zero-fill of `scratch` (12 KiB), "
        "declared at scratch.hpp:6, one copy in each of 2" in traced.text()
    )


def test_the_fix_leaves_one_launch(fake, tmp_path):
    sources = [NINE / name for name in ("stage1.cu", "stage2.cu", "scratch.cu")]
    traced = load(
        fake,
        build_plug_in(tmp_path, "-g", "-rdc=true", "-DSCRATCH_DEFINED_ONCE", sources=sources),
        "linked",
    )
    assert traced.process["launches"]["internal"] == 1
    assert "header-zero-fill" not in traced.findings


def test_without_debug_information(fake, tmp_path):
    library = build_plug_in(tmp_path)
    traced = load(fake, library)
    assert [launch["source"] for launch in traced.process["internal_launches"]] == [
        "stage1.cu",
        "stage2.cu",
    ]
    assert "-g would show whether one header defines them all" in traced.text()
    succeed("strip", library)
    assert "the module with add1" in load(fake, library).text("--modules")


def test_a_separate_debug_file(fake, tmp_path):
    library = build_plug_in(tmp_path, "-g")
    succeed("objcopy", "--only-keep-debug", library, tmp_path / "plug.debug")
    succeed("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/plug.debug", library)
    assert "declared at scratch.hpp:6" in load(fake, library).text()


@pytest.mark.parametrize("only_ptx", [False, True])
def test_modules_that_never_loaded(fake, tmp_path, only_ptx):
    flags = [f"-code=compute_{ARCHITECTURE}", f"-arch=compute_{ARCHITECTURE}"] if only_ptx else []
    traced = load(fake, build_plug_in(tmp_path, "-g", *flags), "lazy")
    assert "2 modules not loaded; 2 launches under EAGER, inferred" in traced.text()
    assert traced.process["launches"]["internal"] == 0


def test_a_module_made_at_run_time(fake, tmp_path):
    cubin = tmp_path / "made.cubin"
    succeed(
        "nvcc", "-cubin", "-lineinfo", f"-arch=sm_{ARCHITECTURE}", NINE / "stage3.cu", "-o", cubin
    )
    traced = fake.steps(f"init context cubin:{cubin}")
    cubin.unlink()
    (module,) = traced.process["modules"]
    assert (module["name"], module["made_at_run_time"], module["internal_launches"]) == (
        "stage3.cu",
        True,
        1,
    )


@pytest.mark.parametrize(
    ("program", "header", "brings"),
    [
        ("boost_thread", "boost/thread.hpp", "libstdc++.so.6"),
        ("boost_mpi", "boost/mpi.hpp", "libstdc++.so.6"),
        ("thrust", "thrust/device_vector.h", None),
    ],
)
def test_costs_are_rolled_up_to_the_include_that_was_written(fake, program, header, brings):
    traced = fake(EXAMPLES / f"one_malloc_{program}", FAKE_INIT_RESULT=100)
    (cost,) = traced.process["headers"]
    assert (cost["name"], cost["evidence"]) == (header, "inferred from #include lines")
    if brings:
        assert (cost["constructors"], brings in cost["libraries"]) == (1, True)
    else:
        assert (cost["variables"] > 40, cost["kernels"]) == (True, 1)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_depfile_settles_it(fake, tmp_path, line_end):
    depfile = tmp_path / "app.d"
    rule = succeed("nvcc", "-M", "-DWITH_BOOST_THREAD", ROOT / "examples/one_malloc.cu")
    depfile.write_bytes(rule.replace("\n", line_end).encode())
    traced = fake(EXAMPLES / "one_malloc_boost_thread", FAKE_INIT_RESULT=100)
    assert "inferred from" in traced.text("--headers")
    assert re.search(
        r"boost/thread.hpp: .* from the depfile", traced.text("--headers", "--deps", depfile)
    )


def test_a_stripped_program_is_attributed_by_namespace(fake, tmp_path):
    succeed("strip", "-o", tmp_path / "app", EXAMPLES / "one_malloc_thrust")
    text = fake(tmp_path / "app", FAKE_INIT_RESULT=100).text("--headers")
    assert re.search(r"namespace thrust: .* inferred from names.*-g would give", text)


def test_diff_needs_no_binary(fake, tmp_path):
    old = load(fake, build_plug_in(tmp_path, "-g", sources=[NINE / "stage1.cu"]))
    old.text()
    new = load(fake, build_plug_in(tmp_path, "-g"))
    new.text()
    (tmp_path / "libplug.so").unlink()
    text = succeed(CTXTRACE, "diff", old.folder, new.folder)
    assert text.startswith(
        "+1 finding (0 → 1)\n  +1 header-zero-fill\n+1 internal launch (1 → 2)\n"
        "  +1 zero-fill of `scratch` (12 KiB), declared at scratch.hpp:6"
    )
    assert "~ libplug.so is another build" in text


def test_builds_in_two_folders_do_not_differ(fake, tmp_path):
    runs = []
    for name in "ab":
        folder = shutil.copytree(NINE, tmp_path / name)
        sources = [folder / "stage1.cu", folder / "stage2.cu"]
        runs.append(
            load(fake, build_plug_in(folder, "-g", "-rdc=true", sources=sources), "linked").folder
        )
    changes = re.findall(r'"topic": "(\w+)"', succeed(CTXTRACE, "diff", "--json", *runs))
    assert changes == ["libraries"]


def fatbin_holders():
    libraries = {path.resolve() for path in (toolkit() / "lib").glob("libcu[bfrs]*.so.*")}
    return [EXAMPLES / "nine_files_app", *sorted(libraries)]


@pytest.mark.skipif(not shutil.which("cuobjdump"), reason="needs cuobjdump")
@pytest.mark.parametrize("binary", fatbin_holders(), ids=lambda path: path.name)
def test_the_fatbin_reader_agrees_with_cuobjdump(binary):
    ours = succeed(PROGRAMS / "list_fatbins", binary).split()
    if not ours:
        assert ".nv_fatbin" not in succeed("readelf", "--sections", "--wide", binary)
        return
    for option, kind in [("--list-elf", "cubin"), ("--list-ptx", "ptx")]:
        listed = re.findall(rf"sm_(\d+)[a-z]?\.{kind}$", succeed("cuobjdump", option, binary), re.M)
        assert [entry for entry in ours if entry.startswith(kind)] == [
            f"{kind}_{n}" for n in listed
        ]


@pytest.mark.parametrize("flags", [["-g"], []], ids=str)
def test_two_private_variables_of_one_name_are_no_headers(fake, tmp_path, flags):
    sources = [tmp_path / f"{name}.cu" for name in "ab"]
    for source in sources:
        source.write_text(
            "static __device__ float buf[4096];\n"
            f"__global__ void {source.stem}(int i) {{ buf[i]++; }}\n"
        )
    traced = load(fake, build_plug_in(tmp_path, *flags, sources=sources))
    assert ("header-zero-fill" in traced.findings) == (not flags)
    assert "defines `buf`" not in traced.text()
    assert "Fix: Declare it extern" not in traced.text()


def test_split_dwarf(fake, tmp_path):
    flags = "-c", "-g", f"-arch=sm_{ARCHITECTURE}", "-Xcompiler=-fPIC,-gsplit-dwarf"
    succeed("nvcc", *flags, NINE / "stage1.cu", NINE / "stage2.cu", cwd=tmp_path)
    library = build_plug_in(tmp_path, sources=sorted(tmp_path.glob("*.o")))
    assert "scratch.hpp:6 defines" in load(fake, library).findings["header-zero-fill"]["message"]
    (tmp_path / "main.cu").write_text(
        "int main() {\n    int *p;\n    return cudaMalloc(&p, 4);\n}\n"
    )
    succeed("nvcc", *flags, "-O2", "main.cu", cwd=tmp_path)
    succeed("nvcc", f"-L{toolkit() / 'lib'}", "main.o", "-o", "main", cwd=tmp_path)
    assert "cudaMalloc in main (main.cu:3)" in fake(tmp_path / "main", FAKE_INIT_RESULT=100).text()


def test_a_suffix_stays_with_its_architecture(fake, tmp_path):
    library = tmp_path / "libplug.so"
    targets = [f"-gencode=arch=compute_{name},code=sm_{name}" for name in ("90a", "100a", "120f")]
    succeed(
        "nvcc",
        "-shared",
        "-Xcompiler=-fPIC",
        f"-L{toolkit() / 'lib'}",
        *targets,
        NINE / "stage1.cu",
        "-o",
        library,
    )
    (image,) = load(fake, library, "lazy").process["modules_not_loaded"]
    assert image["targets"] == ["sm_90a", "sm_100a", "sm_120f"]


def test_the_advice_keeps_the_suffix(tmp_path):
    folder = shutil.copytree(ROOT / "tests/recorded/no_image", tmp_path / "run")
    answers = folder / "resolved.json"
    answers.write_text(answers.read_text().replace('"sm_75"', '"sm_100a"'))
    assert "arch=compute_90a,code=sm_90a" in Run(folder).findings["launch-failed"]["fix"]


def test_a_concatenated_fatbin(fake, tmp_path):
    architectures = 80, ARCHITECTURE, 120
    for number in architectures:
        succeed(
            "nvcc",
            "-cubin",
            f"-arch=sm_{number}",
            NINE / "stage1.cu",
            "-o",
            tmp_path / f"{number}.cubin",
        )
    images = [f"--image3=kind=elf,sm={number},file={number}.cubin" for number in architectures]
    fatbinary = ROOT / ".deps/latest-cuda/nvidia/cu13/bin/fatbinary"
    succeed(fatbinary, "--concat", "--create=all.fatbin", *images, cwd=tmp_path)
    assert b"\x00\x01\x01\x01" in (tmp_path / "all.fatbin").read_bytes()  # an entry of kind 256
    process = fake(APP, "init", "context", f"cubin:{tmp_path / 'all.fatbin'}").process
    (module,) = process["modules"]
    assert set(module["targets"]) == {f"sm_{number}" for number in architectures}
    assert [launch["variable"] for launch in process["internal_launches"]] == ["scratch"]


def test_an_umbrella_header_that_was_missing_is_looked_for_again(fake, tmp_path):
    shutil.copy(NINE / "scratch.hpp", tmp_path)
    umbrella = tmp_path / "all.hpp"
    umbrella.write_text('#include "scratch.hpp"\n')
    (tmp_path / "k.cu").write_text(
        '#include "all.hpp"\n__global__ void k(int i) { scratch[i]++; }\n'
    )
    traced = load(fake, build_plug_in(tmp_path, "-g", sources=[tmp_path / "k.cu"]))
    umbrella.rename(tmp_path / "away")
    assert "all.hpp" not in traced.text("--headers")
    (tmp_path / "away").rename(umbrella)
    assert "all.hpp: 1 internal launch" in traced.text("--headers")
