"""Functions of later CUDA versions, known to the call table or not, and CUDA 11's CUPTI."""

import pytest
from support import FAKE, PROGRAMS, build_c, compile_c, same_both_ways

SHARED = ["-shared", "-fPIC"]


def test_recapture_is_left_alone(fake):
    traced = fake.steps("init context kernel stream memset recapture sleep:700 launch end_capture")
    assert traced.truth["broken_captures"] == 0
    assert (traced.process["launches"]["captured"], traced.process["launches"]["internal"]) == (
        1,
        1,
    )


@pytest.mark.parametrize("work", ["host_function", "free_async"])
def test_work_that_waits_keeps_the_marker_away(fake, work):
    traced = fake.steps(f"init context stream {work} stream memset sleep:700 copy sync")
    assert traced.truth["markers_on_busy_gpu"] == 0
    assert traced.process["launches"]["internal"] == 1


def test_a_copy_with_attributes_is_counted(fake):
    launches = fake.steps("init context copy_with_attributes").process["launches"]
    assert (launches["internal"], launches["explained"]) == (1, 1)


@pytest.mark.parametrize("route", ["proc", "dlsym"])
@pytest.mark.parametrize("window", [1, 1000])
@pytest.mark.parametrize("what", ["future_launch", "future_capture"])
def test_an_unknown_function_ends_all_use_of_the_gpu(fake, route, window, what):
    steps = f"init context kernel stream launch memset {what} launch sleep:600"
    traced = fake.steps(steps, APP_ROUTE=route, CTXTRACE_WINDOW=window)
    assert (traced.stdout, traced.process["launches"]["internal"]) == ("", None)
    assert (traced.truth["markers_on_busy_gpu"], traced.truth["broken_captures"]) == (0, 0)
    assert traced.process["launches"]["captured"] == (what == "future_capture")
    assert "the program uses cuFuture" in traced.text()


def test_one_that_is_only_looked_up_costs_nothing(fake):
    assert (
        fake.steps("init context look_up:cuFutureLaunch memset").process["launches"]["internal"]
        == 1
    )


def test_one_that_is_linked(fake, tmp_path):
    source = "int main(int count) { return start_cuda() || (count > 1 && cuFutureCapture(0L)); }"
    traced = same_both_ways(fake, build_c(tmp_path, "app", source, FAKE / "libcuda.so.1"))
    assert (traced.process["launches"]["internal"], traced.truth["markers"]) == (None, 0)


def with_cupti(folder, version):
    """Answers as the fake's does, so a shim that subscribed would take it from the program."""
    name = f"libcupti.so.{version}"
    (folder / "map").write_text(f"{name} {{ *; }};")
    flags = f"-Wl,-soname,{name},--version-script={folder / 'map'}", FAKE / "libcuda.so.1"
    library = compile_c(
        folder,
        name,
        "",
        *SHARED,
        "-Wl,--whole-archive",
        FAKE / "libfake_cupti.a",
        "-Wl,--no-whole-archive",
        *flags,
    )
    source = """int main(void) {
        void *memory;
        printf("%d ", start_cuda());
        printf("%d", cuptiSubscribe(&memory, sched_yield, 0L));
    }"""
    return build_c(folder, "app", source, library, f"-Wl,-rpath,{folder}:{FAKE}")


@pytest.mark.parametrize(("version", "internal"), [("11.8", 2), ("11.4", None), ("14", None)])
def test_a_program_keeps_a_cupti_that_ctxtrace_cannot_use(fake, tmp_path, version, internal):
    app = with_cupti(tmp_path, version)
    traced = same_both_ways(fake, app, FAKE_CUPTI_VERSION=18, FAKE_CONTEXT_LAUNCHES=2)
    assert traced.stdout == "0 0"
    assert (traced.process["launches"]["internal"], traced.process["modules"]) == (internal, None)
    assert traced.stderr.count("modules, JIT and GPU times are unknown") == 1


def test_cuda_11s_static_runtime_gets_no_other_cupti(fake):
    traced = fake(PROGRAMS / "driver_app", "init", "context", "memset", APP_ROUTE="cuda11")
    assert "the program uses CUDA 11" in traced.text()
    assert traced.process["launches"]["internal"] == 1
    assert not [path for path in traced.records("library") if "cupti" in path["path"]]
