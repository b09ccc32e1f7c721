// The toolkit's link-time stub was loaded in place of the driver.
#include "analysis/driver_state.h"
#include "analysis/findings.h"

void find_stub_driver(struct process *process, struct findings *findings)
{
    if (uses_stub(process))
        report_finding(findings,
                       format("%s. That is the toolkit's stub, which is only for linking: every "
                              "call fails with error 34.",
                              driver_origin_text(process)),
                       "Take the stubs folder out of LD_LIBRARY_PATH, the run path and ld.so.conf.",
                       NULL);
}
