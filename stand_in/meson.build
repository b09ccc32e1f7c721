other_functions = custom_target(output: 'other_functions.h', capture: true,
  depend_files: files('../shim/cuda/call_table.def', '../shim/cuda/harmless.def'),
  command: [find_program('list-functions'), cc.cmd_array(), cuda_includes])

stand_in = shared_module('libcuda', 'stand_in.c', other_functions, name_prefix: '', name_suffix: 'so.1',
  link_args: '-Wl,-soname,libcuda.so.1', gnu_symbol_visibility: 'hidden',
  install: true, install_dir: libdir / 'ctxtrace/stand-in')
