// Reads the dependency file that `nvcc -M` or `-MD` writes.
#pragma once

#include "util/pool.h"

// Each rule's prerequisites, the source file first. Rules with none are left out.
typedef LIST(text_list) rule_list;
rule_list parse_depfile(const char *text);
