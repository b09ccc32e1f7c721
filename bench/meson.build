custom_target(input: 'small_program.cu', output: 'small_program',
              command: [nvcc_build, for_this_gpu, '-O2'], build_by_default: true)
