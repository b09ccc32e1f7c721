sampler_sources = files(
  'journal.c', 'mappings.c', 'native_stack.c', 'perf.c', 'python_stack.c', 'ready.c', 'relay.c',
  'remote.c', 'sampler.c', 'waits.c', 'watched.c',
)
