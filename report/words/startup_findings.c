// The words of the findings about start-up's time.

#include "findings/finding.h"
#include "report/words/finding_words.h"
#include "report/words/startup.h"
#include "report/words/units.h"

static const char *saving(const char *fix, const char *how_much, int64_t ns)
{
    return format("%s Saves %s %s.", fix, how_much, duration_text(ns));
}

static const char *with_line(const char *text, const struct frame *site)
{
    return join(text, " at ", own_line_text(site));
}

WORDS(no_bytecode)
{
    return say(format("Python compiled the files of %s for %s, because they had no .pyc%s.",
                      join_some(&facts->packages, 3), duration_text(facts->ns),
                      facts->writes_none ? ", and PYTHONDONTWRITEBYTECODE is set" : ""),
               saving(facts->writes_none
                          ? "Run python -m compileall on the packages when they are installed."
                          : "If the next start does so too, run python -m compileall on the "
                            "packages when they are installed.",
                      "about", facts->ns));
}

WORDS(cold_compile_cache)
{
    return say(format("%s compiled for %s what its cache did not have.", facts->compiler,
                      duration_text(facts->ns)),
               saving(format("Point %s at a folder that is kept from one start to the next.",
                             facts->variable),
                      "up to", facts->ns));
}

WORDS(repeated_compile)
{
    const struct cost *cost = facts->cost;
    return say(format("%s compiled %s, for %s in all.",
                      with_line(activity_name(&cost->activity), cost->activity.site),
                      cost_detail(cost), duration_text(cost->ns)),
               saving("Use fewer shapes or configurations there, or compile them ahead of time.",
                      "up to", cost->ns - cost->ns / cost->count));
}

WORDS(slow_import)
{
    const struct package_cost *package = facts->package;
    return say(format("Importing %s takes %s, and no sample found its code at work after that.",
                      with_line(package->name, package->site),
                      duration_text(package->outermost_ns)),
               saving("Import it in the function that needs it.", "up to", package->outermost_ns));
}

WORDS(repeated_imports)
{
    return say(
        format("Child processes spent %s importing %s, which their parent had imported before.",
               duration_text(facts->ns), join_some(&facts->packages, 3)),
        saving(
            "Start the workers before the parent's own imports, or fork them before CUDA starts.",
            "up to", facts->ns));
}

WORDS(slow_storage)
{
    const struct cost *largest = facts->largest;
    const char *file =
        largest->activity.name
            ? format(" The longest wait, %s, was for %s.", duration_text(largest->ns),
                     join(largest->activity.name, ": ", cost_detail(largest)))
            : "";
    return say(
        format("Start-up waited %s for storage.%s", duration_text(facts->ns), file),
        saving("Keep these files on a local disk, or read them into the page cache beforehand.",
               "up to", facts->ns));
}
