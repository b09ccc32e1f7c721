cli_sources = files(
  'afterword.c',
  'command_check.c', 'command_diff.c', 'command_doctor.c', 'command_export.c', 'command_inspect.c',
  'command_report.c',
  'command_run.c', 'install.c', 'stopping.c', 'trial.c', 'machine.c', 'main.c', 'options.c', 'recording.c',
)

executable('ctxtrace', cli_sources, sampler_sources, include_directories: root,
  c_args: '-DBINDIR_TO_LIBDIR="@0@"'.format(bindir_to_libdir),
  link_with: [reading, common], dependencies: [cuda_headers, reading_dependencies, system_dependencies],
  install_rpath: '$ORIGIN' / bindir_to_libdir / 'ctxtrace/deps', install: true)
