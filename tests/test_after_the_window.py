"""The window limits the record of single launches, memsets and copies, and nothing else."""

import json

import pytest
from support import APP, CTXTRACE, embedded_modules, run, succeed, variant_of
from test_attribution import ARCHITECTURE, build_plug_in

PAST = "init context kernel repeat:1500 launch join"


@pytest.fixture(scope="module")
def plug_in(tmp_path_factory):
    return embedded_modules(build_plug_in(tmp_path_factory.mktemp("plug_in"), "-g"))


def test_modules_jit_causes_and_findings(fake, plug_in):
    traced = fake.steps(f"{PAST} eager:{plug_in} link link memset")
    process = traced.process
    assert (len(process["modules"]), process["coverage"].keys() & {"modules", "jit"}) == (3, set())
    assert [jit["operation"] for jit in process["jit"]].count("compile") == 2
    assert process["launches"]["internal"] == process["launches"]["explained"] == 3
    assert (
        "2 × memset32<<<(1,1,1),(512,1,1)>>>: zero-fill of `scratch` (12 KiB), "
        "declared at scratch.hpp:6" in traced.text()
    )
    assert "1 × memset8: the program's own memset" in traced.text()
    assert set(traced.findings) == {"header-zero-fill", "jit"}
    for rule in "--deny=header-zero-fill", "--deny=jit", "--no-jit", "--max-memory=259":
        assert run(CTXTRACE, "check", rule, traced.folder).returncode == 1
    before = fake.steps(PAST).folder
    assert run(CTXTRACE, "diff", "--fail-on-increase", before, traced.folder).returncode == 1


@pytest.mark.parametrize("start", ["init context sync", PAST])
def test_a_question_about_a_kernel_loads_its_module(fake, plug_in, start):
    (launch,) = fake.steps(f"{start} lazy:{plug_in} occupancy").process["internal_launches"]
    assert (launch["variable"], launch["call"]) == (
        "scratch",
        "cuOccupancyMaxActiveBlocksPerMultiprocessor",
    )


def test_dynamic_parallelism_takes_an_id_that_is_no_launch(fake, tmp_path):
    source = "__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }\n"
    (tmp_path / "nested.cu").write_text(source)
    library = build_plug_in(tmp_path, "-rdc=true", sources=[tmp_path / "nested.cu"])
    traced = fake.steps(f"{PAST} linked:{embedded_modules(library)} launch")
    launches = traced.process["launches"]
    assert (launches["internal"], launches["unattributed_ids"]) == (traced.truth["internal"], 1)


def test_only_the_modules_in_context_creation_are_said_to_be(fake, plug_in, tmp_path):
    def move_first(records):
        context = next(record for record in records if record["kind"] == "context")
        next(record for record in records if record["kind"] == "module")["call"] = context["call"]
        return records

    traced = fake.steps(f"init context eager:{plug_in}")
    assert (
        "1 of them in context creation"
        in variant_of(traced.folder, tmp_path / "moved", move_first).text()
    )


def test_a_named_launch_is_paired_with_the_variable_that_fits_it(fake, tmp_path):
    sizes = {"odd": 8195, "wide": 16392, "huge": (64 << 20) + 1}
    names = [("memset8", 8192), ("memset8", 1), ("memset32", 2)]
    source = "".join(f"__device__ char {name}[{size}];\n" for name, size in sizes.items())
    (tmp_path / "k.cu").write_text(
        source + "__global__ void k(int i) { odd[i] = wide[i] = huge[i]; }"
    )
    succeed("nvcc", "-cubin", f"-arch=sm_{ARCHITECTURE}", "k.cu", cwd=tmp_path)

    def name_them(records):
        (at,) = (index for index, record in enumerate(records) if record["kind"] == "gap")
        named = [
            {"internal": 1, "name": name, "grid": [n, 1, 1], "block": [512, 1, 1]}
            for name, n in names
        ]
        return [*records[:at], *(records[at] | each for each in named), *records[at + 1 :]]

    traced = fake.steps(f"init context cubin:{tmp_path / 'k.cubin'}")
    launches = variant_of(traced.folder, tmp_path / "named", name_them).process["internal_launches"]
    assert [launch["variable"] for launch in launches] == ["huge", "odd", "wide"]


@pytest.mark.parametrize(
    ("cache", "compiled", "status"), [(None, 2, 1), ("unreported", 2, 1), ("warm", 0, 0)]
)
def test_only_a_compilation_breaks_no_jit(fake, cache, compiled, status):
    traced = fake.steps("init context link link", FAKE_JIT_CACHE=cache)
    assert f"{compiled} compiled, {2 - compiled} from the cache" in traced.text()
    assert run(CTXTRACE, "check", "--no-jit", traced.folder).returncode == status
    assert "driver_app carries PTX alone" in traced.findings["jit"]["message"]


def test_what_was_launched_before_an_abort_is_known(fake):
    steps = "init context kernel repeat:10 launch join sync signal:9"
    assert "at least 10 application launches" in fake(APP, *steps.split()).text()
    early = fake(APP, *steps.replace(" sync", "").split())
    assert early.process["launches"]["application"] is None
    baseline = json.loads(succeed(CTXTRACE, "export", "--format", "baseline", early.folder))
    assert baseline["groups"][0]["profile"]["cut_off"]


def test_the_tracers_cost_says_what_it_leaves_out(fake):
    assert "not counting what CUPTI adds" in fake.steps("init context").text()
    assert "CUPTI adds" not in fake.steps("init context", CTXTRACE_WINDOW=0).text()


def test_a_driver_that_cannot_name_kernels(fake):
    (kernel,) = fake.steps("init context kernel:old launch", FAKE_VERSION=12020).process["kernels"]
    assert kernel["name"] == "old"
