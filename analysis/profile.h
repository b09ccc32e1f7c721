// What a process did at start-up, by name and source alone: no address, pid, time or build folder.
// Two runs of one build have equal profiles. Baselines store them; diff and rank groups compare
// them.
#pragma once

#include "analysis/model.h"

// Each total with its name for one and for several, and whether --fail-on-increase gates on it.
#define PROFILE_TOTALS(X)                                                                     \
    X(internal_launches, "internal launch", "internal launches", true)                        \
    X(application_launches, "application launch", "application launches", false)              \
    X(graph_launches, "graph launch", "graph launches", false)                                \
    X(contexts, "context", "contexts", true)                                                  \
    X(modules, "module loaded", "modules loaded", true)                                       \
    X(modules_not_loaded, "module not loaded", "modules not loaded", false)                   \
    X(launches_if_loaded, "launch under EAGER (inferred)", "launches under EAGER (inferred)", \
      false)                                                                                  \
    X(device_variables, "device variable", "device variables", false)                         \
    X(device_kernels, "kernel compiled in", "kernels compiled in", false)                     \
    X(jit, "JIT compilation", "JIT compilations", true)                                       \
    X(memory_mib, "MiB of GPU memory", "MiB of GPU memory", false)                            \
    X(constructors, "static constructor", "static constructors", false)

// The caller owns the result. docs/trace-format.md gives its shape.
json_t *make_profile(struct process *process);

// Equal for processes that started up alike. How much work they then launched does not count.
char *behaviour_key(const json_t *profile);

// "9 internal launches, 1 context, 10 modules loaded"
const char *profile_summary(const json_t *profile);
