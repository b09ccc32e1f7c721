reading_sources += files(
  'binary.c', 'call_sites.c', 'declarations.c', 'containers.c', 'depfile.c', 'device_code.c', 'duplicates.c', 'fatbin.c',
  'frames.c', 'gathering.c', 'headers.c', 'host_code.c', 'image.c', 'linkage.c', 'program.c', 'resolver.c', 'symbol_names.c',
  'umbrella.c',
)
