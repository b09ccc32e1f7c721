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
marker = custom_target(input: 'count/marker.cu', output: 'marker.fatbin.h',
  command: [marker_nvcc, '-fatbin', '-Wno-deprecated-gpu-targets', marker_targets,
            '@INPUT@', '-o', '@OUTPUT@'])

# In the order of the layers, which is also the order in which they hear of an event.
shim_sources = files(
  'base/arena.c', 'base/clock.c', 'base/config.c', 'base/locks.c', 'base/log.c', 'base/objects.c',
  'base/own_work.c', 'base/per_thread.c', 'base/phase.c', 'base/readable.c', 'base/self.c',
  'output/coverage.c', 'output/descriptors.c', 'output/process_record.c', 'output/thread_buffers.c',
  'output/trace.c',
  'stacks/frame_rules.c', 'stacks/frame_tree.c', 'stacks/python_frames.c', 'stacks/stack.c',
  'stacks/unwind.c',
  'host/child_programs.c', 'host/children.c', 'host/environment.c', 'host/loader.c',
  'cuda/call.c', 'cuda/call_records.c', 'cuda/call_table.c', 'cuda/contexts.c', 'cuda/driver.c',
  'cuda/images.c', 'cuda/kernels.c', 'cuda/operations.c', 'cuda/sites.c', 'cuda/source.c', 'cuda/threads.c', 'cuda/work.c',
  'memory/driver_requests.c', 'memory/holders.c', 'memory/uses.c',
  'count/counter.c', 'count/expected.c', 'count/gaps.c', 'count/idle.c', 'count/maintenance.c', 'count/marker.c',
  'count/readings.c',
  '../cupti_tracer/activity.c', '../cupti_tracer/background_work.c',
  '../cupti_tracer/callback_switch.c', '../cupti_tracer/library.c',
  '../cupti_tracer/module_callback.c',
  '../cupti_tracer/runtime_calls.c', '../cupti_tracer/tracer.c',
  '../observer/attachment.c', '../observer/spawning.c',
  'session/context_life.c', 'session/process_life.c', 'session/sandbox.c', 'session/sources.c',
  'session/watcher.c', 'session/window.c',
  'intercept/context_query.c', 'intercept/dispatch.c', 'intercept/dladdr.c', 'intercept/entry.S',
  'intercept/fast_path.c', 'intercept/lookup.c', 'intercept/slots.c',
  'intercept/unknown_functions.c',
)
shim_recipe = {
  'sources': [shim_sources, marker], 'include_directories': root,
  'dependencies': [cuda_headers, system_dependencies], 'gnu_symbol_visibility': 'hidden',
  'link_depends': files('intercept/exports.map'),
}
# Without -U, glibc's headers would turn our open into open64, or into a fortified inline.
shim_c_args = ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE', '-DMARKER_IMAGE="@0@"'.format(marker.full_path()),
               '-DCUDA_TOOLKIT="@0@"'.format(get_option('portable') ? '' : toolkit)]
# Binding at load keeps the lazy resolver, with its large frame and its lock, out of our hooks.
shim_link_args = ['-static-libgcc', '-Wl,--exclude-libs,ALL', '-Wl,-z,now', '-Wl,-z,nodelete',
                  '-Wl,--version-script=' + meson.current_source_dir() / 'intercept/exports.map']
shim = shared_library('ctxtrace', kwargs: shim_recipe, c_args: shim_c_args, link_args: shim_link_args,
                      link_with: common, install: true, install_dir: libdir)
