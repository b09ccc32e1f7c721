#pragma once
// What each Python package costs to import, along the critical path.

#include "analysis/startup/path.h"

struct package_cost {
    const char *name;
    const struct frame *site;
    int64_t total_ns, self_ns, bytecode_ns;
    int64_t outermost_ns; // while no other import was under way
    int64_t repeated_ns;  // of that, in a process whose ancestor had imported it
    bool is_used;         // its code was seen to run outside any import
};

typedef LIST(struct package_cost) package_list;

// The largest total first.
package_list find_package_costs(const struct tree *tree, const critical_path *path);
