# Everything here but the reader needs glibc alone, because the shim links it.
trace_core_sources = files(
  'cubin.c', 'encode.c', 'launcher.c', 'procfs.c', 'results.c', 'run_folder.c', 'settings.c',
  'text.c', 'writer.c',
)
trace_core = static_library('trace_core', trace_core_sources,
  include_directories: root, gnu_symbol_visibility: 'hidden', pic: true)

reading_sources = files('reader.c', 'runs.c')
