cli_sources = files(
  'checking.c', 'command_check.c', 'command_diff.c', 'command_doctor.c', 'command_export.c',
  'command_report.c', 'command_run.c', 'install.c', 'machine.c', 'main.c', 'options.c',
  'recording.c', 'render_diff.c', 'render_html.c', 'render_job.c', 'render_json.c',
  'render_ledgers.c', 'render_parts.c', 'render_perfetto.c', 'render_run.c', 'render_summary.c',
  'render_tables.c', 'terminal.c',
)

reading = static_library('reading', reading_sources, include_directories: root,
                         dependencies: reading_dependencies)

# Named as a header so that it is built before render_html.c, which embeds it.
page = custom_target(input: ['page/page.html', 'page/page.css', 'page/dom.js', 'page/report.js', 'page/timeline.js', 'page/job.js', 'page/diff.js'], output: 'page.html.h', capture: true,
  command: ['sh', '-c', 'cat "$0"; echo "<style>"; cat "$1"; echo "</style><script>"; shift; cat "$@"; echo "</script>"', '@INPUT@'])

executable('ctxtrace', cli_sources, page, include_directories: root,
  c_args: ['-DBINDIR_TO_LIBDIR="@0@"'.format(bindir_to_libdir), '-DPAGE_FILE="@0@"'.format(page.full_path())],
  link_with: [reading, trace_core], dependencies: [reading_dependencies, system_dependencies],
  install_rpath: '$ORIGIN' / bindir_to_libdir / 'ctxtrace/deps', install: true)
