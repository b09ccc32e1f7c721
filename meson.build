project('ctxtrace', 'c', version: '0.1.0', license: 'Apache-2.0', meson_version: '>=1.0',
        default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'])

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-DCTXTRACE_VERSION="@0@"'.format(meson.project_version()),
  '-Wno-missing-field-initializers', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  language: 'c')
root = include_directories('.')

nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin')
toolkit = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
toolkit = fs.parent(fs.parent(toolkit))
toolkit_major = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split('.')[0]
cuda_includes = []
foreach folder : ['include', 'extras/CUPTI/include', 'extras/Debugger/include',
                  'targets' / build_machine.cpu_family() + '-linux/include']
  if fs.is_dir(toolkit / folder)
    cuda_includes += ['-isystem', toolkit / folder]
  endif
endforeach
cuda_headers = declare_dependency(compile_args: cuda_includes)

system_dependencies = [dependency('threads'), cc.find_library('dl')]
reading_dependencies = [
  dependency('jansson'), dependency('libdw'), dependency('libelf'), dependency('libzstd'),
  dependency('liblz4'), cc.find_library('stdc++'), cc.find_library('m'),
]

subdir('trace')
subdir('shim')
subdir('observer')
subdir('stand_in')
subdir('util')
subdir('symbols')
subdir('analysis')
subdir('cli')
subdir('manual')
if get_option('tests')
  subdir('examples')
  subdir('tests')
  subdir('bench')
endif
