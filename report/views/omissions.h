// What a report leaves out of its run.
#pragma once

#include "analysis/walk.h"
#include "report/document.h"

void add_omissions(json_t *document, const struct walk *walk);
