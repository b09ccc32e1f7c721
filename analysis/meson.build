reading_sources += files(
  'failures.c',
  'analyse.c', 'attribution.c', 'baseline.c', 'code_sizes.c', 'coverage.c', 'diff.c', 'driver_requests.c',
  'driver_state.c', 'job.c', 'job_summary.c', 'launch_groups.c', 'launches.c', 'ledger_items.c',
  'ledgers.c', 'libraries.c', 'memory.c', 'model.c', 'owners.c', 'modules.c', 'parts.c', 'prediction.c', 'profile.c', 'stacks.c',
  'status.c', 'walk.c', 'load/baseline_1.c', 'load/call_records.c', 'load/calls.c',
  'load/cuda_records.c', 'load/decoder.c', 'load/format_1.c', 'load/gaps.c', 'load/host_records.c',
  'load/format_1_memory.c', 'load/load.c', 'load/memory_records.c', 'load/reader.c', 'load/runs.c',
  'startup/account.c', 'startup/imports.c', 'startup/intervals.c', 'startup/path.c', 'startup/places.c', 'startup/ready.c',
  'startup/samples.c', 'startup/stretches.c',
)
