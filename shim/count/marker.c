#include "shim/count/marker.h"

#include <sched.h>
#include <sys/mman.h>

#include "shim/cuda/driver.h"
#include "shim/output/coverage.h"

extern const char marker_image[] HIDDEN_SYMBOL;
__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        "marker_image: .incbin \"" MARKER_IMAGE "\"\n"
        ".popsection");

static _Atomic bool stopped;

void markers_stop(struct reason why)
{
    if (!atomic_exchange(&stopped, true))
        record_source(SOURCE_MARKER, false, why);
}

// The driver's own pinned memory comes 2 MiB at a time, which takes a millisecond. It is the second
// choice, for systems that cannot pin a page of ours.
static CUresult pin_word(struct marker *marker)
{
    size_t size = sizeof *marker->word;
    // Shared, so that a fork cannot leave the GPU writing to the child's copy.
    void *word = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    marker->page = word == MAP_FAILED ? NULL : word;
    CUresult result = CUDA_SUCCESS;
    if (!marker->page || driver.pin(word, size, CU_MEMHOSTREGISTER_DEVICEMAP) != CUDA_SUCCESS)
        result = driver.allocate_pinned(&word, size, CU_MEMHOSTALLOC_DEVICEMAP);
    marker->word = word;
    return result ?: driver.pinned_address(&marker->word_on_device, word, 0);
}

void marker_load(struct marker *marker, CUcontext context)
{
    *marker = (struct marker){.context = context};
    if (stopped)
        return;
    OWN_WORK;
    IN_CONTEXT(context);
    CUmodule module;
    CUfunction function;
    CUresult result =
        visit.entered ? driver.load_module(&module, marker_image) : CUDA_ERROR_INVALID_CONTEXT;
    result = result ?: driver.module_function(&function, module, MARKER_KERNEL);
    result = result ?: pin_word(marker);
    if (result == CUDA_SUCCESS)
        marker->function = function;
    else if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        record_source(SOURCE_MARKER, false, BECAUSE(NO_MARKER_IMAGE));
    else
        record_source(SOURCE_MARKER, false, BECAUSE(MARKER_FAILED, NUMBER_AS_DETAIL(result)));
}

void marker_forget(struct marker *marker)
{
    if (marker->page)
        munmap(marker->page, sizeof *marker->word);
    marker->page = NULL;
}

bool marker_can_run(const struct marker *marker)
{
    return !stopped && marker->function && (!marker->overdue || *marker->word);
}

bool marker_read(struct marker *marker, uint64_t patience, uint64_t *id)
{
    *id = 0;
    if (!marker_can_run(marker))
        return false;
    OWN_WORK;
    IN_CONTEXT(marker->context);
    if (!visit.entered)
        return false;
    *marker->word = 0;
    void *arguments[] = {&marker->word_on_device};
    // A stream of our own would slow the program's launches.
    if (driver.launch(marker->function, 1, 1, 1, 1, 1, 1, 0, CU_STREAM_LEGACY, arguments, NULL))
        return false;
    // Synchronising could not be bounded, so poll.
    for (uint64_t deadline = now() + patience; !(*id = *marker->word) && now() < deadline;)
        sched_yield();
    marker->overdue = !*id;
    return true;
}
