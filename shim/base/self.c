#include "shim/base/self.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "shim/base/events.h"

THREAD_LOCAL struct self self;

int thread_id(void)
{
    if (!self.tid)
        self.tid = (int)syscall(SYS_gettid);
    return self.tid;
}

ON(forked_child)
{
    self.tid = 0;
}
