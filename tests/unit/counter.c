// The counter alone. What it would write to the trace is kept here instead.
#include "tests/unit/unit.h"

#include "shim/base/log.h"
#include "shim/count/counter.h"
#include "shim/output/coverage.h"
#include "shim/output/trace.h"

static struct gap gaps[8];
static size_t gap_count;
static enum reason_id doubt;
static int device = -1; // each test has its own

void record_gap(const struct gap *gap)
{
    if (gap->internal || gap->unattributed)
        gaps[gap_count++] = *gap;
}

void write_record(enum record_kind kind, uint64_t time, unsigned delivery, const void *fields)
{
    (void)time, (void)delivery;
    const struct count_record *count = fields;
    if (kind == RECORD_count && value_of(count->device) == device)
        doubt = count->doubt.id;
}

void record_source(enum source_name name, bool working, struct reason why)
{
    fail_msg("source %d, %d, %d", name, working, why.id);
}

void end_coverage(unsigned kinds, struct reason why)
{
    fail_msg("coverage %u, %d", kinds, why.id);
}

void log_line(const char *format, ...)
{
    fail_msg("%s", format);
}

static struct interval *begin(uint64_t id, bool is_launch)
{
    struct interval *call = counter_enter(
        &(struct counted_call){{id, "a call"}, device, .may_cause = true, .awaits_id = is_launch});
    if (is_launch)
        counter_note_correlation(call, 100UL * device + id);
    return call;
}

static void end_launch(struct interval *call, bool succeeded)
{
    counter_leave(call,
                  &(struct counted_call){.ids = 1, .may_cause = true, .awaits_id = succeeded});
}

static void memset_call(uint64_t id)
{
    counter_leave(begin(id, false), &(struct counted_call){.may_cause = true});
}

static void report_id(uint64_t call, uint64_t grid_id)
{
    counter_note_grid_id(100UL * device + call, grid_id);
}

static void marker(uint64_t grid_id)
{
    struct counted_call read = {.device = device, .ids = 1, .grid_id = grid_id};
    counter_leave(counter_enter(&read), &read);
}

static void start_at(uint64_t grid_id)
{
    device++;
    marker(grid_id);
    counter_settle(SO_FAR);
    gap_count = 0;
}

static void assert_only_gap(uint64_t internal, uint64_t first_call, uint64_t last_call)
{
    counter_settle(SO_FAR);
    assert_int_equal(gap_count, 1);
    assert_int_equal(gaps[0].internal, internal);
    assert_int_equal(gaps[0].first.call, first_call);
    assert_int_equal(gaps[0].last.call, last_call);
    assert_int_equal(doubt, REASON_NONE);
}

TEST(the_example_in_the_header)
{
    start_at(10);
    memset_call(5);
    end_launch(begin(6, true), false);
    end_launch(begin(7, true), true);
    end_launch(begin(8, true), true);
    report_id(7, 14);
    report_id(8, 15);
    assert_only_gap(2, 5, 7);
}

TEST(a_launch_beside_the_anchor_carries_the_gap_on)
{
    start_at(10);
    memset_call(5);
    struct interval *refused = begin(6, true);
    end_launch(begin(7, true), true);
    end_launch(refused, false);
    end_launch(begin(8, true), true);
    report_id(7, 14);
    report_id(8, 15);
    assert_only_gap(2, 5, 8);
}

TEST(it_waits_for_a_lower_id_that_may_still_come)
{
    start_at(1);
    end_launch(begin(1, true), true);
    end_launch(begin(2, true), true);
    report_id(2, 4);
    counter_settle(SO_FAR);
    assert_int_equal(gap_count, 0);
    report_id(1, 3);
    assert_only_gap(1, 1, 1);
}

TEST(calls_after_the_last_anchor_leave_a_doubt)
{
    start_at(1);
    memset_call(1);
    counter_settle(SO_FAR);
    assert_int_equal(doubt, REASON_COUNTER_UNREAD);
    marker(3);
    assert_only_gap(1, 1, 1);
}

TEST(ids_that_fall_short_break_the_count)
{
    start_at(10);
    end_launch(begin(1, true), false);
    marker(11);
    counter_settle(SO_FAR);
    assert_int_equal(gap_count, 0);
    assert_int_equal(doubt, REASON_IDS_NOT_CONSECUTIVE);
}

RUN_TESTS(cmocka_unit_test(the_example_in_the_header),
          cmocka_unit_test(a_launch_beside_the_anchor_carries_the_gap_on),
          cmocka_unit_test(it_waits_for_a_lower_id_that_may_still_come),
          cmocka_unit_test(calls_after_the_last_anchor_leave_a_doubt),
          cmocka_unit_test(ids_that_fall_short_break_the_count))
