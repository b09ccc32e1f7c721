reading_sources += files(
  'json.c', 'pool.c', 'units.c',
)
