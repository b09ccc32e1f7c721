reading_sources = files(
  'json.c', 'pool.c', 'json_line.cpp',
)
