// Renderers. They only lay out what analysis/ has worked out.
#pragma once

#include <stdio.h>

#include "analysis/findings.h"
#include "analysis/walk.h"

enum view {
    VIEW_SUMMARY = 1,
    VIEW_LAUNCHES = 2,
    VIEW_LIBRARIES = 4,
    VIEW_MODULES = 8,
    ALL_VIEWS = 31
};

// Each returns the number of processes that it found.
size_t render_run(struct walk *walk, unsigned views);
size_t render_json(struct walk *walk, FILE *out);

void render_title(const struct process *process);
void render_summary(struct process *process);
void render_launches(struct process *process);
void render_libraries(const struct process *process);
void render_modules(const struct process *process);

void render_kernel(const struct kernel *kernel);
void render_finding(const struct process *process, const struct finding *finding);
void render_stack(const struct process *process, struct stack *stack, size_t most);
