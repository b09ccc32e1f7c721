reading_sources += files(
  'failures.c',
  'analyse.c', 'attribution.c', 'baseline.c', 'coverage.c', 'diff.c', 'driver_requests.c',
  'driver_state.c', 'job.c', 'job_summary.c', 'launch_groups.c', 'launches.c', 'ledger_items.c',
  'ledgers.c', 'libraries.c', 'model.c', 'modules.c', 'parts.c', 'profile.c', 'stacks.c',
  'status.c', 'walk.c', 'load/baseline_1.c', 'load/call_records.c', 'load/calls.c',
  'load/cuda_records.c', 'load/decoder.c', 'load/format_1.c', 'load/gaps.c', 'load/host_records.c',
  'load/load.c', 'load/reader.c', 'load/runs.c',
)
