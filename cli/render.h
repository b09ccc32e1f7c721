// Renderers. They only lay out what analysis/ has worked out.
#pragma once

#include <stdio.h>

#include "analysis/findings.h"
#include "analysis/job.h"

enum view {
    VIEW_SUMMARY = 1,
    VIEW_LAUNCHES = 2,
    VIEW_LIBRARIES = 4,
    VIEW_MODULES = 8,
    VIEW_HEADERS = 16,
    VIEW_LEDGER = 32,
    ALL_VIEWS = 63
};

// Each returns the number of processes that it found.
size_t render_run(struct walk *walk, unsigned views);
size_t render_json(struct walk *walk, FILE *out);
size_t render_perfetto(struct walk *walk, FILE *out);
size_t render_html_report(struct walk *walk, FILE *out);

void render_html_diff(const json_t *diff, FILE *out);

void render_title(const struct process *process);
void render_summary(struct process *process);
void render_launches(struct process *process);
void render_libraries(const struct process *process);
void render_modules(const struct process *process);

void render_headers(const struct process *process);
void render_ledgers(const struct process *process);
void render_job(const struct job *job);
void render_diff(const json_t *diff);
void render_changes(const json_t *changes, int indent, size_t most);

void render_kernel(const struct kernel *kernel);
void render_finding(const struct process *process, const struct finding *finding);
void render_stack(const struct process *process, struct stack *stack, size_t most);
