"""GPU memory, from the requests that the fake driver makes of its kernel module."""

from test_counting import PRINTS


def rows(ledger):
    return {row["label"]: row["mib"] for row in ledger}


def test_a_context_is_itemised_without_what_it_freed(fake):
    traced = fake.steps("init context")
    (context,) = traced.process["contexts"]
    assert context["memory_mib"] == 256
    assert rows(context["memory"]) == {"thread stacks": 192, "the driver's other allocations": 64}
    assert {row["label"]: row["count"] for row in context["time"]}["allocating GPU memory"] == 3
    assert "first context pinned: 4 MiB" in traced.text("--ledger")


def test_the_programs_allocations_are_not_the_drivers(fake):
    process = fake.steps("init context alloc:5000000").process
    assert process["program_memory_mib"] == 6
    assert sum(rows(process["driver_memory"]).values()) == 256


def test_the_window_does_not_limit_the_drivers_memory(fake):
    steps = f"init context memset memset cubin:{PRINTS} kernel:deep launch"
    for window in 1, "all":
        traced = fake.steps(steps, CTXTRACE_WINDOW=window)
        ledger = rows(traced.process["driver_memory"])
        assert ledger["larger stacks for a kernel"] == 1024
        assert ledger["modules and their variables"] == 2
        assert "large-stack-frame" in traced.findings


def test_the_most_at_once_counts(fake):
    process = fake.steps("init create destroy create destroy context").process
    assert sum(rows(process["driver_memory"]).values()) == 256


def test_another_layout_is_unknown(fake):
    process = fake.steps("init context", FAKE_OTHER_LAYOUT=1).process
    assert process["contexts"][0]["memory_mib"] is process["driver_memory"] is None
    assert process["coverage"]["memory"]["reason"] == "unreadable_request"
