fake_arguments = ['-Wno-missing-prototypes', '-DGPU_ARCHITECTURE=' + get_option('gpu_architecture')]
system_kernels = custom_target(input: 'system_kernels.cu', output: 'system_kernels.cubin',
  command: [nvcc, '-cubin', for_this_gpu, '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)
custom_target(input: 'printing_kernel.cu', output: 'printing_kernel.cubin',
  command: [nvcc, '-cubin', for_this_gpu, '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)
fake_arguments += ['-DSYSTEM_KERNELS="@0@"'.format(system_kernels.full_path()), '-DHAS_DEBUGGER=@0@'.format(has_observer.to_int())]
fake_driver = shared_library('cuda', 'driver.c', 'debugger.c', 'memory.c', '../../binary/fatbin.c', soversion: 1,
  c_args: fake_arguments, link_args: '-Wl,-Bsymbolic', link_with: common, include_directories: root,
  dependencies: [debugger_header, dependency('libzstd'), dependency('liblz4'), system_dependencies])
# Tests link this again under the names of other versions.
cupti_code = static_library('fake_cupti', 'cupti.c', c_args: fake_arguments, include_directories: root,
                            dependencies: cuda_headers, pic: true)
fake_cupti = shared_library('cupti', link_whole: cupti_code, soversion: 13,
  link_args: ['-Wl,-Bsymbolic', '-Wl,--version-script=' + meson.current_source_dir() / 'cupti.map'],
  link_with: fake_driver, include_directories: root, dependencies: [cuda_headers, system_dependencies])
shared_library('cudadebugger', '../../common/results.c', soversion: 1, include_directories: root) # only has to exist
fake_kernel_module = shared_library('fake_kernel_module', 'kernel_module.c', include_directories: root)
