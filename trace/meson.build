# Everything here but the reader needs glibc alone, because the shim links it.
trace_core = static_library('trace_core',
  'cubin.c', 'encode.c', 'launcher.c', 'procfs.c', 'results.c', 'run_folder.c', 'settings.c',
  'text.c', 'writer.c',
  include_directories: root, gnu_symbol_visibility: 'hidden', pic: true)

reading_sources = files('reader.c', 'runs.c')
