"""Stacks are taken on coroutines, greenlets, signal stacks and smashed stacks without harm."""

import re

import pytest
from support import PYTHONS, build_c, python_id, same_both_ways

INNERMOST = """
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
__attribute__((noinline)) void innermost(void) {
    start_cuda();
    puts("recorded");
}
"""
PROGRAMS = {
    "ucontext": """
        void outer(void) { innermost(); puts("back"); }
        int main(void) {
            static ucontext_t here, there;
            char *memory = mmap(0, 1 << 17, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
            mprotect(memory + (1 << 16), 1 << 16, PROT_NONE);
            getcontext(&there);
            there.uc_stack = (stack_t){memory, 0, 1 << 16}, there.uc_link = &here;
            makecontext(&there, outer, 0);
            return swapcontext(&here, &there);
        }""",
    "signal stack": """
        void outer(int signal) { innermost(); puts("back"); }
        int main(void) {
            sigaltstack(&(stack_t){malloc(1 << 15), 0, 1 << 15}, 0);
            sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer, .sa_flags = SA_ONSTACK}, 0);
            return raise(SIGUSR1) + !puts("done");
        }""",
    "realigned": """
        __attribute__((noinline)) void outer(int size) {
            volatile char aligned[64] __attribute__((aligned(64))), *more = alloca(size);
            aligned[0] = more[0] = 1, innermost(), puts("back");
        }
        int main(int count) { return outer(100 * count), !puts("done"); }""",
}


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("kind", PROGRAMS)
def test_the_frames_that_are_sound_are_found(fake, tmp_path, kind, optimisation):
    source = INNERMOST + PROGRAMS[kind]
    traced = same_both_ways(fake, build_c(tmp_path, "app", source, optimisation, "-g"))
    functions = [frame["function"] for frame in traced.process["cuda_init"]["stack"]]
    assert functions[:3] == ["start_cuda", "innermost", "outer"]
    assert ("main" in functions) == (kind != "ucontext")


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_a_smashed_stack(fake, tmp_path, optimisation):
    """The outer frames hold small numbers, noise, code addresses and pointers to guard pages."""
    source = """
        __attribute__((noinline)) void smash(char *end, unsigned seed) {
            char *guard = mmap(0, 1 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
            char **start = __builtin_frame_address(0), *code = __builtin_return_address(0);
            char *kinds[] = {0, guard + 64, code, (char *)start, (char *)start + (7 << 20), 0};
            for (char **word = start; (char *)word < end; word++) {
                kinds[5] = (char *)((long)rand_r(&seed) << rand_r(&seed) % 40);
                *word = kinds[rand_r(&seed) % 6];
            }
            innermost(), fflush(stdout), _exit(0);
        }
        __attribute__((noinline)) void descend(char *end, int depth, unsigned seed) {
            depth ? descend(end, depth - 1, seed) : smash(end, seed);
            puts("never");
        }
        int main(void) {
            for (int seed = 0, status; seed < 300; seed++) {
                if (fflush(stdout), !fork()) descend(__builtin_frame_address(0), 20, seed);
                if (wait(&status), status) return 1;
            }
        }"""
    flags = optimisation, "-fno-stack-protector"
    traced = same_both_ways(fake, build_c(tmp_path, "app", INNERMOST + source, *flags))
    assert (traced.status, traced.stdout, len(traced.files)) == (0, "recorded\n" * 300, 300)


def test_code_made_at_run_time(fake, tmp_path):
    source = """
        int main(void) {
        #ifdef __x86_64__
            unsigned char code[] = {0x50, 0xFF, 0xD7, 0x58, 0xC3}; // push, call *%rdi, pop, ret
        #else
            unsigned code[] = {0xA9BF7BFD, 0xD63F0000, 0xA8C17BFD, 0xD65F03C0};
        #endif
            char *made = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANON, -1, 0);
            memcpy(made, code, sizeof code), __builtin___clear_cache(made, made + 64);
            return ((int (*)(void *))made)(start_cuda);
        }"""
    traced = same_both_ways(fake, build_c(tmp_path, "app", INNERMOST + source))
    assert [frame["function"] for frame in traced.process["cuda_init"]["stack"]] == ["start_cuda"]


WITH_GREENLET = [path for path in PYTHONS if not re.search(r"\dt$", python_id(path))]
# A greenlet starts below C frames that then return, so its outer frames are overwritten.
GREENLETS = """\
import ctypes, json, os, greenlet
ctypes.CDLL("libcuda.so.1")
main = greenlet.getcurrent()
def work(depth):
    main.switch()
    if not (pid := os.fork()):
        os._exit(ctypes.CDLL("libcuda.so.1").cuInit(0))
    print(depth, os.waitpid(pid, 0)[1])
def descend(task, depth, left):
    return list(map(descend, [task], [depth], [left - 1])) if left else task.switch(depth)
for depth in range(40):
    task = greenlet.greenlet(work)
    descend(task, depth, depth)
    json.dumps([[[{"a": depth / 3}]]]), sorted(map(str, range(100)))
    task.switch()
"""


@pytest.mark.parametrize("python", WITH_GREENLET, ids=python_id)
def test_greenlets_at_every_depth(fake, tmp_path, python):
    (tmp_path / "tasks.py").write_text(GREENLETS)
    traced = same_both_ways(fake, python, "tasks.py")
    assert traced.stdout == "".join(f"{depth} 0\n" for depth in range(40))
    children = [p["cuda_init"] for p in traced.json()["processes"] if p["cuda_init"]]
    assert len(children) == 40
    assert all("work (tasks.py:7)" in [frame["text"] for frame in c["stack"]] for c in children)
    assert {child["phase"] for child in children} == {"main"}
