#include "sampler/perf.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_BYTES = 16000, LARGE_RING = 64 << 10 };

// The kernel gives them in the order of their numbers.
#ifdef __aarch64__
#define REGISTERS                                                                         \
    (1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | 1ULL << PERF_REG_ARM64_SP | \
     1ULL << PERF_REG_ARM64_PC)
enum { FRAME_POINTER, LINK, SP, PC, REGISTER_COUNT };
#else
#define REGISTERS (1ULL << PERF_REG_X86_BP | 1ULL << PERF_REG_X86_SP | 1ULL << PERF_REG_X86_IP)
enum { FRAME_POINTER, SP, PC, REGISTER_COUNT, LINK = PC };
#endif

static bool open_ring(struct perf_ring *ring, pid_t tid, struct perf_event_attr event)
{
    size_t page = getpagesize(), size = ring->has_stack && page < LARGE_RING ? LARGE_RING : page;
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.exclude_kernel = 1; // which needs no privilege
    event.exclude_hv = 1;
    int fd = (int)syscall(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    void *memory =
        fd < 0 ? MAP_FAILED : mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED && fd >= 0)
        close(fd);
    *ring = (struct perf_ring){fd, memory == MAP_FAILED ? NULL : memory, size, event.sample_period,
                               ring->has_stack};
    return ring->page;
}

bool open_running_samples(struct perf_ring *ring, pid_t tid, uint64_t period, bool with_stack)
{
    ring->has_stack = with_stack;
    return open_ring(
        ring, tid,
        (struct perf_event_attr){.config = PERF_COUNT_SW_TASK_CLOCK,
                                 .sample_period = period,
                                 .sample_type = PERF_SAMPLE_REGS_USER |
                                                (with_stack ? PERF_SAMPLE_STACK_USER : 0),
                                 .sample_regs_user = REGISTERS,
                                 .sample_stack_user = with_stack ? STACK_BYTES : 0});
}

bool open_fault_samples(struct perf_ring *ring, pid_t tid)
{
    return open_ring(ring, tid,
                     (struct perf_event_attr){.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
                                              .sample_period = 1,
                                              .sample_type = PERF_SAMPLE_ADDR});
}

void close_perf_ring(struct perf_ring *ring)
{
    if (ring->page) {
        munmap(ring->page, getpagesize() + ring->size);
        close(ring->fd);
    }
    *ring = (struct perf_ring){0};
}

void set_perf_period(struct perf_ring *ring, uint64_t period)
{
    if (ring->page && (period > 2 * ring->period || period < ring->period / 2) &&
        ioctl(ring->fd, PERF_EVENT_IOC_PERIOD, &period) == 0)
        ring->period = period;
}

static void copy_out(const struct perf_ring *ring, uint64_t position, void *to, size_t size)
{
    const char *data = (const char *)ring->page + getpagesize();
    size_t offset = position % ring->size,
           first = size < ring->size - offset ? size : ring->size - offset;
    memcpy(to, data + offset, first);
    memcpy((char *)to + first, data, size - first);
}

// The words of the newest sample, or NULL.
static const uint64_t *take_newest(struct perf_ring *ring)
{
    static uint64_t words[STACK_BYTES / 8 + 16];
    const uint64_t *taken = NULL;
    if (!ring->page)
        return NULL;
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE), newest = 0, size = 0;
    struct perf_event_header header;
    for (uint64_t position = ring->page->data_tail; position < head; position += header.size) {
        copy_out(ring, position, &header, sizeof header);
        if (header.type == PERF_RECORD_SAMPLE && header.size <= sizeof words) {
            newest = position + sizeof header;
            size = header.size - sizeof header;
            taken = words;
        }
    }
    copy_out(ring, newest, words, size);
    __atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
    return taken;
}

bool take_running_sample(struct perf_ring *ring, struct registers *registers)
{
    const uint64_t *words = take_newest(ring);
    if (!words || words[0] != PERF_SAMPLE_REGS_ABI_64)
        return false;
    const uint64_t *values = words + 1,
                   *stack = values + REGISTER_COUNT; // its size, the bytes, and how many are real
    *registers = (struct registers){values[PC], values[SP], values[FRAME_POINTER], values[LINK],
                                    (const char *)(stack + 1)};
    if (ring->has_stack && stack[0])
        registers->stack_size = stack[1 + stack[0] / 8];
    return true;
}

uintptr_t take_fault_address(struct perf_ring *ring)
{
    const uint64_t *words = take_newest(ring);
    return words ? words[0] : 0;
}
