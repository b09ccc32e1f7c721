// The toolkit's link-time stub was loaded in place of the driver.
#include "analysis/driver_state.h"
#include "analysis/libraries.h"
#include "findings/finding.h"

void find_stub_driver(const struct process *process, finding_list *findings)
{
    if (uses_stub(process))
        FOUND(findings, stub_driver, NULL, driver_library(process));
}
