reading_sources += files(
  'attribution.c', 'findings.c', 'launches.c', 'libraries.c', 'load.c', 'load_cuda.c',
  'load_host.c', 'model.c', 'modules.c', 'stacks.c', 'status.c', 'walk.c',
  'findings/header_zero_fill.c',
)
