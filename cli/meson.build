cli_sources = files(
  'command_report.c', 'command_run.c', 'install.c', 'main.c', 'options.c', 'process_json.c',
  'recording.c', 'render_json.c', 'render_parts.c', 'render_run.c', 'render_summary.c',
  'render_tables.c', 'terminal.c',
)

reading = static_library('reading', reading_sources, include_directories: root,
                         dependencies: reading_dependencies)

bindir_to_libdir = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'), check: true).stdout().strip()

executable('ctxtrace', cli_sources, include_directories: root,
  c_args: '-DBINDIR_TO_LIBDIR="@0@"'.format(bindir_to_libdir),
  link_with: [reading, trace_core], dependencies: reading_dependencies,
  install_rpath: '$ORIGIN' / bindir_to_libdir / 'ctxtrace/deps', install: true)
