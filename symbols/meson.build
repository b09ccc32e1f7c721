reading_sources += files(
  'binary.c', 'call_sites.c', 'declarations.c', 'depfile.c', 'device_code.c', 'fatbin.c',
  'frames.c', 'host_code.c', 'image.c', 'names.c', 'resolver.c', 'umbrella.c',
)
