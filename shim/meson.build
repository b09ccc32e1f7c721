# A cubin runs on every GPU of its major version. PTX would cost a JIT compilation at start-up.
marker_nvcc = get_option('marker_nvcc') == '' ? nvcc : find_program(get_option('marker_nvcc'))
marker_targets = []
supported = run_command(marker_nvcc, '--list-gpu-code', check: true).stdout().split()
foreach target : ['70', '75', '80', '90', '100', '110', '120']
  if 'sm_' + target in supported
    marker_targets += '-gencode=arch=compute_@0@,code=sm_@0@'.format(target)
  endif
endforeach
# Named as a header so that it is built before marker.c, which embeds it.
marker = custom_target(input: 'marker.cu', output: 'marker.fatbin.h',
  command: [marker_nvcc, '-fatbin', '-Wno-deprecated-gpu-targets', marker_targets,
            '@INPUT@', '-o', '@OUTPUT@'])

shim_sources = files(
  'arrival.c', 'base.c', 'calls.c', 'children.c', 'config.c', 'contexts.c', 'counter.c',
  'describe.c', 'dispatch.c', 'driver.c', 'gaps.c', 'header.c', 'helper.c', 'idle.c', 'images.c',
  'kernels.c', 'loader.c', 'log.c', 'lookup.c', 'marker.c', 'names.c', 'objects.c', 'process.c',
  'python_stack.c', 'reach.c', 'record.c', 'addresses.c', 'command_line.c', 'descriptors.c', 'sandbox.c', 'unfollowed.c', 'stack.c', 'system_calls.c', 'threads.c',
  'frame_rules.c', 'readable.c', 'unwind.c', 'variables.c', 'watcher.c', 'window.c', 'entry.S', '../cupti_tracer/activity.c',
  '../cupti_tracer/callback_switch.c', '../cupti_tracer/head_start.c', '../cupti_tracer/library.c', '../cupti_tracer/runtime_calls.c',
  '../cupti_tracer/tracer.c',
)
shim_recipe = {
  'sources': [shim_sources, marker], 'include_directories': root,
  'dependencies': [cuda_headers, system_dependencies], 'gnu_symbol_visibility': 'hidden',
  'link_depends': files('exports.map'),
}
# Without -U, glibc's headers would turn our open into open64, or into a fortified inline.
shim_c_args = ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE', '-DMARKER_IMAGE="@0@"'.format(marker.full_path()),
               '-DCUDA_TOOLKIT="@0@"'.format(get_option('portable') ? '' : toolkit)]
# Binding at load keeps the lazy resolver, with its large frame and its lock, out of our hooks.
shim_link_args = ['-static-libgcc', '-Wl,--exclude-libs,ALL', '-Wl,-z,now', '-Wl,-z,nodelete',
                  '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map']
shim = shared_library('ctxtrace', kwargs: shim_recipe, c_args: shim_c_args, link_args: shim_link_args,
                      link_with: trace_core, install: true, install_dir: libdir)
