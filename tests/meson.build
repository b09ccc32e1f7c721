subdir('fake')

driver_app = {'sources': files('programs/driver_app.c'), 'include_directories': root,
              'dependencies': [cuda_headers, system_dependencies,
                               declare_dependency(link_with: fake_kernel_module)]}
executable('driver_app', kwargs: driver_app, link_with: common)
executable('driver_app_linked', kwargs: driver_app, c_args: '-DLINKED', link_with: [common, fake_driver])

executable('list_fatbins', 'programs/list_fatbins.c', include_directories: root,
           link_with: [reading, common], dependencies: reading_dependencies)
shared_module('slow_writes', 'programs/slow_writes.c', name_prefix: '', dependencies: system_dependencies)

executable('without_perf', 'programs/without_perf.c')
executable('record_table', 'programs/record_table.c', include_directories: root, link_with: common)

test('counter', executable('test_counter', 'unit/counter.c', '../shim/count/counter.c',
  '../shim/base/arena.c', '../shim/base/clock.c', '../shim/base/locks.c', '../shim/base/self.c',
  '../shim/cuda/call.c',
  include_directories: root, link_with: common,
  dependencies: [dependency('cmocka'), cuda_headers, system_dependencies]))

foreach name : ['records', 'symbol_names', 'settings', 'text']
  test(name, executable('test_' + name, 'unit' / name + '.c',
    include_directories: root, link_with: [reading, common],
    dependencies: [dependency('cmocka'), reading_dependencies]))
endforeach

# The rest needs MPI or CUDA's libraries for the target.
if meson.is_cross_build()
  subdir_done()
endif

subdir('checked')

test('program', executable('test_program', 'unit/program.c', include_directories: root,
    link_with: [reading, common], dependencies: [dependency('cmocka'), reading_dependencies]),
  env: {'PROGRAM': meson.project_build_root() / 'examples/nine_files_app',
        'ARCHITECTURE': get_option('gpu_architecture')})

foreach name, package : {'openmpi': 'ompi-c', 'mpich': 'mpich'}
  executable('mpi_app_' + name, 'programs/mpi_app.c', override_options: ['optimization=0'],
             dependencies: [dependency(package, include_type: 'system'), system_dependencies])
endforeach

# The fake and the stand-in only lend their soname here: these programs run on the real driver.
second_module = files('../examples/nine_files/stage1.cu')
library_flags = [for_this_gpu, '-shared', '-Xcompiler=-fPIC']
gpu_programs = {
  'counting': ['counting', [for_this_gpu, '-Xlinker', fake_driver]],
  'operations': ['operations', [for_this_gpu, '-Xlinker', stand_in]],
  'holders': ['holders', [for_this_gpu, '-Xlinker', stand_in]],
  'variables': ['variables', [for_this_gpu]],
  'hazards': ['hazards', [for_this_gpu]],
  'device_launch': ['device_launch', [for_this_gpu, '-rdc=true']],
  'faults': ['faults', [for_this_gpu, second_module]],
  'faults_for_older_gpu': ['faults', ['-arch=sm_75', second_module]],
  'faults_without_image': ['faults', ['-gencode=arch=compute_75,code=sm_75', second_module]],
  'libglobal_object.so': ['global_object', [library_flags]],
  'libglobal_object_healthy.so': ['global_object', [library_flags, '-DHEALTHY']],
}
foreach name, recipe : gpu_programs
  custom_target(input: 'gpu/programs' / recipe[0] + '.cu', output: name, command: [nvcc_build, recipe[1]],
                depend_files: 'gpu/programs/scenario.hpp', build_by_default: true)
endforeach

# Built here only so that it is linted and kept compiling; scripts/fuzz links it with libFuzzer.
static_library('fuzz_readers', 'programs/fuzz_readers.c', include_directories: root,
               dependencies: reading_dependencies)

shared_module('count_kernels', 'gpu/programs/count_kernels.c', name_prefix: '', dependencies: cuda_headers,
  link_args: ['-L' + toolkit / 'lib', '-L' + toolkit / 'lib64', '-L' + toolkit / 'extras/CUPTI/lib64',
              '-l:libcupti.so.' + toolkit_major])
