subdir('fake')

driver_app = {'sources': 'programs/driver_app.c', 'include_directories': root,
              'dependencies': [cuda_headers, system_dependencies]}
executable('driver_app', kwargs: driver_app, link_with: trace_core)
executable('driver_app_linked', kwargs: driver_app, c_args: '-DLINKED', link_with: [trace_core, fake_driver])

# The fake only lends its soname here: these programs run on the real driver.
gpu_programs = {
  'counting': ['-Xlinker', fake_driver],
  'hazards': [],
  'device_launch': ['-rdc=true'],
}
foreach name, flags : gpu_programs
  custom_target(input: 'gpu/programs' / name + '.cu', output: name,
                command: [nvcc_build, for_this_gpu, flags],
                depend_files: 'gpu/programs/scenario.hpp', build_by_default: true)
endforeach

foreach name : ['names', 'secrets', 'settings', 'text']
  test(name, executable('test_' + name, 'unit' / name + '.c', '../shim/secrets.c',
    include_directories: root, link_with: [reading, trace_core],
    dependencies: [dependency('cmocka'), reading_dependencies]))
endforeach

shared_module('count_kernels', 'gpu/programs/count_kernels.c', name_prefix: '', dependencies: cuda_headers,
  link_args: ['-L' + toolkit / 'lib', '-L' + toolkit / 'lib64', '-L' + toolkit / 'extras/CUPTI/lib64',
              '-l:libcupti.so.' + toolkit_major])
