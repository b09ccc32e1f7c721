reading_sources += files(
  'attribution.c', 'diff.c', 'driver_state.c', 'findings.c', 'headers.c', 'job.c', 'job_json.c',
  'job_summary.c', 'launches.c', 'ledger.c', 'libraries.c', 'load.c', 'load_cuda.c',
  'load_host.c', 'model.c', 'modules.c', 'process_json.c', 'profile.c', 'rules.c', 'stacks.c',
  'status.c', 'system_call_names.c', 'timeline.c', 'walk.c', 'findings/empty_kernel.c',
  'findings/env_set_too_late.c', 'findings/header_zero_fill.c', 'findings/init_before_fork.c',
  'findings/init_failed.c', 'findings/init_in_constructor.c', 'findings/jit.c',
  'findings/large_stack_frame.c', 'findings/launch_failed.c', 'findings/library_shadowed.c',
  'findings/mixed_install.c', 'findings/no_driver.c', 'findings/slow_rank.c',
  'findings/stalled.c', 'findings/stray_context.c', 'findings/stub_driver.c',
  'findings/unused_context.c',
)
