reading_sources += files(
  'binary.c', 'declarations.c', 'device_code.c', 'fatbin.c', 'frames.c', 'image.c', 'names.c',
  'resolver.c',
)
