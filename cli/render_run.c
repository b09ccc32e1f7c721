#include "cli/render.h"
#include "cli/terminal.h"

static void render_process(struct process *process, void *data)
{
    unsigned views = *(const unsigned *)data;
    render_title(process);
    if (views & VIEW_SUMMARY)
        render_summary(process);
    if (views & VIEW_LAUNCHES)
        render_launches(process);
    if (views & VIEW_MODULES)
        render_modules(process);
    if (views & VIEW_LIBRARIES)
        render_libraries(process);
}

size_t render_run(struct walk *walk, unsigned views)
{
    if (walk->run.note)
        styled(DIM, "%s", walk->run.note);
    size_t count = walk_run(walk, render_process, &views);
    each_element(skipped, walk->skipped) styled(YELLOW, "Skipped %s", json_string_value(skipped));
    return count;
}
