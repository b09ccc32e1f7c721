// What a process did at start-up, by name and source alone: no address, pid, time or build folder.
// Two runs of one build have equal profiles. Baselines store them; diff and rank groups compare
// them.
#pragma once

#include "analysis/model.h"

// Each total, and whether --fail-on-increase gates on it. The most important come first.
// clang-format off
#define PROFILE_TOTALS(X) \
    X(failures, true) X(findings, false) \
    X(internal_launches, false) X(drivers_own_launches, true) \
    X(application_launches, false) X(template_launches, false) X(graph_launches, false) \
    X(contexts, true) X(modules, true) X(modules_not_loaded, false) X(launches_if_loaded, false) \
    X(device_code_kib, false) X(device_data_kib, false) \
    X(device_variables, false) X(device_kernels, false) \
    X(jit, true) X(memory_mib, false) X(constructors, false)
// clang-format on

#define PREDICTED_MODE "predicted"

// The caller owns the result. docs/trace-format.md gives its shape.
json_t *make_profile(const struct process *process);

void add_finding_to_profile(json_t *profile, const char *id);

// Equal for processes that started up alike. How much work they then launched does not count.
char *behaviour_key(const json_t *profile);
