gpu_programs = {
  'counting': ['-L' + toolkit / 'lib64/stubs', '-lcuda'],
  'hazards': [],
  'device_launch': ['-rdc=true'],
}
foreach name, flags : gpu_programs
  custom_target(input: 'gpu/programs' / name + '.cu', output: name,
                command: [nvcc_build, for_this_gpu, flags],
                depend_files: 'gpu/programs/scenario.hpp', build_by_default: true)
endforeach
