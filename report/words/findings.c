#include "report/words/findings.h"

#include "binary/symbol_names.h"
#include "common/results.h"
#include "report/words/jobs.h"
#include "report/words/launches.h"
#include "report/words/parts.h"
#include "report/words/process.h"
#include "report/words/stacks.h"
#include "report/words/units.h"

// Code that was built with a suffix, as in sm_90a, does not compile without one.
static const char *gencode_advice(const struct process *process, const text_list *targets)
{
    int architecture = process->program.architecture;
    const char *suffix = "";
    each(target, *targets) {
        if (ends_with(target, "f") && architecture >= 100)
            suffix = "f";
        else if ((ends_with(target, "a") || ends_with(target, "f")) && architecture >= 90 &&
                 !*suffix)
            suffix = "a";
    }
    return format("Build it with -gencode arch=compute_%d%s,code=sm_%d%s.", architecture, suffix,
                  architecture, suffix);
}

WORDS(no_driver)
{
    const char *path = variable_of(process, "LD_LIBRARY_PATH");
    return say(format("%s looked for the NVIDIA driver and found none (%s; LD_LIBRARY_PATH is %s). "
                      "The runtime reports this as error 35.",
                      trigger_text(process, facts->search),
                      facts->loader_error ?: "libcuda.so.1 did not load",
                      path && *path ? path : "not set"),
               "Install the driver. In a container, pass it in: docker run --gpus all, or "
               "apptainer exec --nv.");
}

WORDS(stub_driver)
{
    return say(format("%s. That is the toolkit's stub, which is only for linking: every call fails "
                      "with error 34.",
                      driver_origin_text(process)),
               "Take the stubs folder out of LD_LIBRARY_PATH, the run path and ld.so.conf.");
}

WORDS(init_failed)
{
    static const struct finding_words causes[] = {
        [DRIVER_TOO_OLD] = {"the driver is older than the program's runtime",
                            "Upgrade the driver, or build with an older toolkit."},
        [NO_FORWARD_COMPATIBILITY] =
            {"a forward-compatibility libcuda was loaded, and this GPU does not support that",
             "Take the cuda-compat folder off the library path."},
        [VERSIONS_DIFFER] =
            {"libcuda and the kernel module are from different drivers",
             "Reboot after a driver upgrade, or remove the stray libcuda from the library path."},
        [FABRIC_DOWN] = {"the NVLink fabric is not up",
                         "Start nvidia-fabricmanager, in the driver's own version."},
        [DEVICE_FILE_DENIED] = {"the driver could not open %s",
                                "Give this user, job or container access to that device file."},
        [UVM_MISSING] = {"the driver could not open %s",
                         "Load the nvidia_uvm module: nvidia-modprobe -u -c 0."},
        [DEVICE_FILE_MISSING] = {"the driver could not open %s",
                                 "Load the kernel module, or pass the GPU into the container."},
        [NONE_VISIBLE] = {"CUDA_VISIBLE_DEVICES is '%s', which selects no GPU here",
                          "Unset it, or list GPUs that nvidia-smi -L shows."},
        [NO_KERNEL_MODULE] = {"no NVIDIA kernel module is to be seen",
                              "Run on a machine with a GPU, or load the nvidia module."},
        [NO_GPU_OFFERED] = {"the kernel module offers this process no GPU",
                            "Check nvidia-smi, and that the job or container was given a GPU."},
        [BAD_STATE] = {"the kernel module is in a bad state",
                       "Look for NVRM lines in dmesg. After a suspend, reload nvidia_uvm."},
    };
    const struct open_failed_record *open = FIRST(process->failed_opens);
    const char *subject = open ? format("%s: %s", open->path, strerror((int)open->error))
                               : variable_of(process, "CUDA_VISIBLE_DEVICES");
    const char *what = facts->before_cuinit ? "The runtime gave up before cuInit"
                                            : format("cuInit failed with error %ld (%s)",
                                                     facts->result, result_meaning(facts->result));
    return say(format("%s: %s (inferred). %s, version %s; the kernel module is %s.", what,
                      format(causes[facts->cause].message, subject), driver_origin_text(process),
                      driver_version(process) ?: "unknown",
                      process->kernel_module ?: "not loaded, or hidden"),
               causes[facts->cause].fix);
}

WORDS(init_before_fork)
{
    const struct call *init = process->inherited_init;
    struct trigger fork =
        find_stack_trigger(process->forks.count ? FIRST(process->forks)->stack : NULL);
    return say(
        format("%s fails with error 3, because the parent had started CUDA before it forked in %s. "
               "The parent started it by %s.",
               trigger_text(process, facts->failure), site_text(&fork),
               join(trigger_text(process, init), ", while importing ", import_text(init->stack))),
        "Start CUDA only after the fork, ask NVML instead, or start children with spawn.");
}

static struct finding_words refusal_words(const struct call *call, enum refusal cause,
                                          int64_t threads)
{
    switch (cause) {
    case BLOCK_TOO_LARGE:
        return say(
            format("a block has %ld threads, and the most is %d", threads, MAX_BLOCK_THREADS),
            "Use more blocks of fewer threads.");
    case TOO_MANY_REGISTERS:
        return say(format("with %ld registers a thread, a block can have %ld threads, not %ld",
                          call->registers, call->max_threads, threads),
                   "Use smaller blocks, or cap the registers with __launch_bounds__.");
    case NO_THREADS:
        return say("the grid or the block is empty", "Skip the launch when there is no work.");
    case TOO_MUCH_SHARED:
        return say(format("it asks for %s of shared memory", size_text(call->shared_bytes)),
                   "Ask for less, or raise cudaFuncAttributeMaxDynamicSharedMemorySize.");
    default:
        return say(NULL, "Check cudaGetLastError after the launch.");
    }
}

static struct finding_words missing_image_words(const struct process *process,
                                                const struct image *image)
{
    return say(format("%s has code for %s, and this GPU is sm_%d",
                      image && image->library ? library_name(image->library) : "its module",
                      image && image->targets.count ? join_some(&image->targets, 8) : "other GPUs",
                      process->program.architecture),
               gencode_advice(process, image ? &image->targets : &(text_list){0}));
}

WORDS(launch_failed)
{
    const struct call *call = facts->call;
    struct finding_words why = refusal_words(call, facts->cause, facts->block_threads);
    why.message = join(result_meaning(call->result), "; ", why.message);
    if (facts->cause == NO_IMAGE)
        why = missing_image_words(process, facts->image);
    const char *kernel = short_name(readable_name(call->symbol));
    if (call->kernel)
        kernel = format("%s%s", kernel_text(call->kernel), geometry_text(call->grid, call->block));
    struct trigger trigger = find_trigger(process, call);
    const char *what =
        call->kernel || facts->was_to_launch
            ? format("%s, launched in %s, never ran", kernel ?: "A kernel", site_text(&trigger))
            : format("%s could not load %s", trigger_text(process, call),
                     kernel ?: "a module's kernels");
    bool unnoticed = process->state == PROCESS_EXITED && !process->status;
    return say(format("%s: %s (error %ld).%s", what, why.message, call->result,
                      unnoticed ? " The program still exited with status 0." : ""),
               why.fix);
}

WORDS(no_code_for_gpu)
{
    return say(format("%s of %s%s could not run on sm_%d: there is code only for %s.",
                      plural(facts->modules, "module", "modules"), library_name(facts->library),
                      facts->sources.count ? format(" (%s)", join_some(&facts->sources, 3)) : "",
                      process->program.architecture, join_some(&facts->targets, 8)),
               gencode_advice(process, &facts->targets));
}

WORDS(stalled)
{
    const struct call *call = facts->call;
    const struct open_call *open = facts->open;
    if (open && process->state == PROCESS_KILLED)
        return say(
            format(
                "Thread %ld was in %s when the process was killed, and had been for at least %s.",
                open->tid, open->name, duration_text(open->ns)),
            NULL);
    if (open)
        return say(format("Thread %ld has been in %s for %s.", open->tid, open->name,
                          duration_text(open->ns)),
                   NULL);
    return say(format("Thread %ld spent %s in %s: loading its module waited for the running kernel "
                      "%s (inferred).",
                      call->tid, duration_text(call->ns),
                      join(call->name, " of ", call->kernel ? kernel_text(call->kernel) : NULL),
                      kernel_text(facts->ahead->kernel)),
               "Load it beforehand with cudaFuncGetAttributes, or set CUDA_MODULE_LOADING=EAGER.");
}

WORDS(init_in_constructor)
{
    const char *library = library_name(facts->frame->library) ?: "A library";
    const char *api = find_trigger(process, facts->call).api,
               *chain = import_text(facts->call->stack);
    if (facts->at_exit)
        return say(format("%s calls %s from %s after the driver has shut down, and the call fails "
                          "with error 4.",
                          library, api, frame_text(facts->frame)),
                   "Release it before main returns, or not at all.");
    return say(format("%s starts CUDA as it loads%s: its static constructor %s calls %s. That "
                      "settles the GPU and breaks fork before the program has a say.",
                      library, chain ? format(" (importing %s)", chain) : "",
                      frame_text(facts->frame), api),
               "Do that work on first use instead.");
}

WORDS(env_set_too_late)
{
    const struct variable_change *change = facts->change;
    struct trigger where = find_stack_trigger(change->event.stack);
    const char *in_force = variable_of(process, change->name);
    return say(format("%s was %s in %s, after %s had started CUDA. For this process it stays %s.",
                      change->name, change->value ? format("set to '%s'", change->value) : "unset",
                      where.user ? frame_text(where.user) : site_text(&where),
                      trigger_text(process, process->init),
                      in_force ? format("'%s'", in_force) : "unset"),
               "Set it before that first call, or outside the program.");
}

WORDS(library_shadowed)
{
    const char *why =
        facts->winner->loaded_by == facts->user
            ? "found first on the search path"
            : format("already loaded: %s", how_loaded(process, facts->winner) ?: "loader unknown");
    return say(format("%s uses %s (%s), and not the different build on its own run path, %s.",
                      library_name(facts->user), facts->winner->file.path, why, facts->own_copy),
               "Take the other copy off LD_LIBRARY_PATH, or load the library that needs the newer "
               "one first.");
}

static const char *path_and_loader(const struct process *process, const struct library *library)
{
    return format("%s (%s)", library->file.path, how_loaded(process, library) ?: "loader unknown");
}

WORDS(mixed_install)
{
    return say(format("%s and %s must come from one install, and come from two.",
                      path_and_loader(process, facts->first),
                      path_and_loader(process, facts->partner)),
               "Keep one install on the library path, and remove the other.");
}

WORDS(jit)
{
    static const char *const caches[] = {
        [CACHE_WARM] = "The cache was warm this time; a fresh machine or container will compile.",
        [CACHE_DISABLED] = "The cache is disabled (CUDA_CACHE_DISABLE=1), so every run pays this.",
        [CACHE_UNWRITABLE] = ("Nothing was stored in the cache, so %s is unwritable or too small "
                              "(inferred), and every run pays this."),
        [CACHE_COLD] = "The cache was cold, and now holds the result.",
    };
    if (process->is_predicted)
        return say(format("%s is built for %s, so on sm_%d the driver would compile %s from PTX.",
                          library_name(facts->library), join_some(&facts->targets, 8),
                          process->program.architecture,
                          plural(facts->modules, "module", "modules")),
                   gencode_advice(process, &facts->targets));
    const char *cache = format(caches[facts->cache],
                               variable_of(process, "CUDA_CACHE_PATH") ?: "~/.nv/ComputeCache");
    if (!facts->targets.count)
        return say(format("%s carries PTX alone, as OpenMP offloading does, so %s went through the "
                          "driver's JIT compiler, in %s. %s",
                          library_name(facts->library),
                          plural(facts->modules, "piece of it", "pieces of it"),
                          duration_text(facts->ns), cache),
                   "Keep the driver's cache enabled and on a disk that lasts, or use a compiler "
                   "that builds code for this GPU.");
    return say(format("%s is built for %s and this GPU is sm_%d, so %s went through the driver's "
                      "JIT compiler, in %s. %s",
                      library_name(facts->library), join_some(&facts->targets, 8),
                      process->program.architecture, plural(facts->modules, "module", "modules"),
                      duration_text(facts->ns), cache),
               gencode_advice(process, &facts->targets));
}

WORDS(header_zero_fill)
{
    const struct device_symbol *variable = facts->variable;
    if (!variable->file)
        return say(format("%ld source files each have a static __device__ variable `%s` (%s), and "
                          "each costs a launch when its module loads (inferred). Building with -g "
                          "would show whether one header defines them all.",
                          facts->copies, variable->name, size_text(variable->bytes)),
                   "If they are meant to be one, declare it extern, define it in one file, and "
                   "build with -rdc=true.");
    return say(format("%s defines `%s` (%s) as a static __device__ variable, so each of the %ld "
                      "source files that use it has a copy, and each copy costs a launch when its "
                      "module loads (inferred).",
                      place_text(variable->file, variable->line), variable->name,
                      size_text(variable->bytes), facts->copies),
               "Declare it extern, define it in one file, and build with -rdc=true.");
}

WORDS(header_data)
{
    text_list names = {0};
    int64_t copies = facts->variables.items[0]->copies;
    each(duplicate, facts->variables)
        APPEND(names, format("`%s`", duplicate->symbol->name));
    const char *what =
        format("%s of device variables (%s)", size_text(facts->bytes), join_some(&names, 2));
    const char *cost =
        format("All copies but one take %s in %s, and as much on the GPU once they load.",
               size_text(facts->spare),
               facts->library->is_object ? "the objects" : library_name(facts->library));
    if (facts->header)
        return say(format("%s puts %s into each of %ld source files. %s", facts->header, what,
                          copies, cost),
                   "Include it only in the files that need it, or in one file.");
    return say(format("%ld source files each have %s with the same names and sizes. %s%s", copies,
                      what, cost,
                      facts->library->has_dwarf
                          ? ""
                          : " Building with -g would show whether a header defines them."),
               "If a header does, include it only in the files that need it.");
}

WORDS(unused_context)
{
    const struct context *context = facts->context;
    return say(
        format(
            "%s created a context on GPU %ld that was never used. It cost %s and %s of GPU memory.",
            trigger_text(process, context->call), context->device, duration_text(context->call->ns),
            context->memory == UNKNOWN ? "an unknown amount" : size_text(context->memory)),
        "Ask NVML for memory figures, and choose GPUs with CUDA_VISIBLE_DEVICES; neither makes a "
        "context.");
}

WORDS(empty_kernel)
{
    const struct device_symbol *symbol = facts->symbol;
    const char *why = "The compiler may have removed work whose result is never stored (inferred).",
               *fix = "Store the result in global memory.";
    if (!facts->kernel)
        return say(
            format("%s has no instructions but its exit. %s", declared_kernel_text(symbol), why),
            fix);
    const struct launch_group *group = FIRST(facts->kernel->groups);
    int64_t launched = facts->kernel->all.launched;
    return say(format("%s%s%s was launched %s, and has no instructions but its exit. %s",
                      short_name(symbol->name),
                      group ? geometry_text(group->shape.grid, group->shape.block) : "",
                      symbol->file ? format(" (%s)", place_text(symbol->file, symbol->line)) : "",
                      launched == 1 ? "once" : format("%ld times", launched), why),
               fix);
}

static const char *creation_text(const struct process *process, const struct call *call)
{
    const char *inside = NULL;
    const frame_list *frames = stack_frames(call->stack);
    each(frame, *frames)
        inside = strstr(frame->function ?: "", "MPI_Init") ?: inside;
    return format(" It was made by %s, on thread %ld%s.",
                  join(trigger_text(process, call), ", inside ", inside), call->tid,
                  call->tid == process->pid ? " (the main thread)" : "");
}

WORDS(stray_context)
{
    const struct held_context *stray = facts->context;
    const struct call *call = process ? call_with_id(process, stray->call) : NULL;
    return say(
        format("Rank %ld holds a context on rank %ld's GPU (GPU-%.8s on %s) and works on another "
               "(inferred), which wastes %s there.%s",
               facts->member->rank, facts->owner->rank, stray->uuid, facts->member->host,
               stray->memory == UNKNOWN ? "an unknown amount of memory" : size_text(stray->memory),
               call ? creation_text(process, call) : ""),
        "Select the rank's GPU before any other CUDA call, in every thread and before MPI_Init; or "
        "show each rank one GPU with CUDA_VISIBLE_DEVICES.");
}

WORDS(slow_rank)
{
    static const char *const fixes[] = {
        [PHASE_BEFORE_CUDA] = ("See what it reads or imports first, and compare its host and file "
                               "system with the others."),
        [BETWEEN_CALLS] = "See what it does between the two calls: --rank N --html FILE.",
        [PHASE_CONSTRUCTORS] = "Compare its libraries' constructor times: --rank N --libraries.",
        [PHASE_INIT] =
            "Check persistence mode and other processes on its host, and see --rank N --ledger.",
        [PHASE_CONTEXTS] = "Check other processes on its GPU, and see --rank N --ledger.",
        [PHASE_MODULES] = "Check its host's JIT cache and file system, and see --rank N --modules.",
    };
    const struct member *member = facts->member;
    const char *where = facts->phase == BETWEEN_CALLS
                            ? "between two CUDA calls"
                            : join(facts->phase == PHASE_BEFORE_CUDA ? NULL : "in", " ",
                                   phase_labels[facts->phase]);
    return say(format("Rank %ld on %s spent %s %s; the median is %s.", member->rank, member->host,
                      duration_text(facts->ns), where, duration_text(facts->median)),
               fixes[facts->phase]);
}

struct finding_words word_finding(const struct process *process, const struct finding *finding)
{
#define X(name, ...)                     \
    if (finding->kind == FINDING_##name) \
        return name##_words(process, &finding->name);
    ALL_FINDINGS(X)
#undef X
    return say(NULL, NULL);
}

const char *severity_text(enum severity severity)
{
    static const char *const texts[] = {[ERROR] = "error", [WARNING] = "warning", [NOTE] = "note"};
    return texts[severity];
}
