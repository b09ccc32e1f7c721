foreach program : ['allocation_cost', 'small_program', 'wrapper_cost']
  custom_target(input: program + '.cu', output: program,
                command: [nvcc_build, for_this_gpu, '-O2'], build_by_default: true)
endforeach
