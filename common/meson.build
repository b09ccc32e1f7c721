# Everything here needs glibc alone, because the shim links it.
common_sources = files(
  'buffer.c', 'command_line.c', 'cubin.c', 'internal_kernels.c', 'json_writer.c', 'launcher.c', 'procfs.c', 'python.c', 'reasons.c',
  'records.c', 'results.c', 'run_folder.c', 'run_socket.c',
  'settings.c', 'text.c', 'trace_file.c',
)
common = static_library('common', common_sources, include_directories: root,
                        gnu_symbol_visibility: 'hidden', pic: true)
