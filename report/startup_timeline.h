#pragma once
// Start-up as spans, for the page and for Perfetto.

#include "analysis/startup/account.h"
#include "report/timeline.h"

// The critical path, and then a lane for each of the first `most_processes` that lived for
// `least_ns`. What is shorter than that is drawn as a part of what came before it.
span_list make_tree_timeline(const struct account *account, int64_t least_ns,
                             size_t most_processes);

// The critical path by stack, the largest first. Nothing narrower than `least_ns` is drawn.
span_list make_flame_graph(const struct account *account, int64_t least_ns);
