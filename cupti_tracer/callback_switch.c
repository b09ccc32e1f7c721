#include "cupti_tracer/callback_switch.h"

#include <sched.h>

#include "shim/base/base.h"

// A thread that has made this many calls in a row is unlikely to be joined in the next microsecond.
enum { CALLS_ALONE = 32 };

static void (*_Atomic wanted)(bool on);
static _Atomic int calls_inside, last_caller, calls_in_a_row;
static _Atomic bool switching, is_off;

static void try_to_switch(void (*set)(bool on))
{
    if (is_off || calls_inside || atomic_exchange(&switching, true))
        return;
    set(false);
    is_off = !calls_inside;
    if (!is_off) // another thread came in meanwhile, and is waiting in its callback
        set(true);
    switching = false;
}

void callback_switch_note(CUpti_ApiCallbackSite site)
{
    static THREAD_LOCAL int depth;
    if (site == CUPTI_API_ENTER && !depth++) {
        calls_inside++;
        for (uint64_t end = switching ? now() + MILLISECONDS(5) : 0; switching && now() < end;)
            sched_yield();
    } else if (site == CUPTI_API_EXIT && depth && !--depth) {
        calls_inside--;
        if (!wanted || self.own)
            return;
        if (atomic_exchange(&last_caller, thread_id()) != thread_id())
            calls_in_a_row = 0;
        if (++calls_in_a_row >= CALLS_ALONE)
            try_to_switch(wanted);
    }
}

void callback_switch_off_soon(void (*set)(bool on))
{
    wanted = set;
}

void callback_switch_off_now(void (*set)(bool on))
{
    wanted = NULL;
    for (uint64_t end = now() + MILLISECONDS(20); !is_off && now() < end; sched_yield())
        try_to_switch(set);
    if (!is_off)
        set(false);
    is_off = false; // for a later subscription
}
