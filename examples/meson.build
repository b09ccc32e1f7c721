# nvcc is called directly: the examples must look like programs that users build.
nvcc_build = [nvcc, '-g', '-L' + toolkit / 'lib', '@INPUT@', '-o', '@OUTPUT@']
for_this_gpu = '-arch=sm_' + get_option('gpu_architecture')
if meson.is_cross_build()
  subdir_done()
endif

nine_files = files('nine_files/app.cu')
foreach stage : range(1, 10)
  nine_files += files('nine_files/stage@0@.cu'.format(stage))
endforeach
one_malloc = files('one_malloc.cu')
mpi_flags = run_command('pkg-config', '--cflags', 'ompi-c', check: true).stdout().split()

examples = {
  'one_malloc': [one_malloc, []],
  'one_malloc_shared_runtime': [one_malloc, ['-cudart=none', '-l:libcudart.so.' + toolkit_major]],
  'one_malloc_boost_thread': [one_malloc, ['-DWITH_BOOST_THREAD', '-lboost_thread']],
  'one_malloc_boost_mpi': [one_malloc, ['-DWITH_BOOST_MPI', '-DOMPI_SKIP_MPICXX', mpi_flags]],
  'one_malloc_thrust': [one_malloc, ['-DWITH_THRUST']],
  'nine_files_app': [nine_files, []],
  'nine_files_fixed': [[nine_files, 'nine_files/scratch.cu'], ['-rdc=true', '-DSCRATCH_DEFINED_ONCE']],
}
foreach name, example : examples
  custom_target(input: example[0], output: name, command: [nvcc_build, for_this_gpu, example[1]],
                depend_files: 'nine_files/scratch.hpp', build_by_default: true)
endforeach
