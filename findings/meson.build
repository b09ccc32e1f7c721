reading_sources += files(
  'allocation_failed.c', 'eager_loading.c', 'fat_rank.c', 'header_data.c', 'large_limit.c',
  'pinned_memory.c', 'detectors.c', 'empty_kernel.c', 'env_set_too_late.c', 'finding.c', 'header_zero_fill.c',
  'init_before_fork.c', 'init_failed.c', 'init_in_constructor.c', 'jit.c', 'large_stack_frame.c',
  'launch_failed.c', 'library_shadowed.c', 'mixed_install.c', 'no_code_for_gpu.c', 'no_driver.c', 'rules.c',
  'slow_rank.c', 'stalled.c', 'stray_context.c', 'stub_driver.c', 'unused_context.c',
  'cold_compile_cache.c', 'no_bytecode.c', 'repeated_compile.c', 'repeated_imports.c', 'slow_import.c', 'slow_storage.c',
)
