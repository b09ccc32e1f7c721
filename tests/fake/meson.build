fake_arguments = ['-Wno-missing-prototypes', '-DGPU_ARCHITECTURE=' + get_option('gpu_architecture')]
fake_driver = shared_library('cuda', 'driver.c', '../../symbols/fatbin.c', soversion: 1,
  c_args: fake_arguments, link_args: '-Wl,-Bsymbolic', link_with: trace_core, include_directories: root,
  dependencies: [cuda_headers, dependency('libzstd'), dependency('liblz4'), system_dependencies])
fake_cupti = shared_library('cupti', 'cupti.c', soversion: 13, c_args: fake_arguments,
  link_args: ['-Wl,-Bsymbolic', '-Wl,--version-script=' + meson.current_source_dir() / 'cupti.map'],
  link_with: fake_driver, include_directories: root, dependencies: [cuda_headers, system_dependencies])
