project('ctxtrace', 'c', 'cpp', version: '0.2.0', license: 'Apache-2.0', meson_version: '>=1.0',
        default_options: ['c_std=gnu11', 'cpp_std=c++17', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'])

fs = import('fs')
cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-DCTXTRACE_VERSION="@0@"'.format(meson.project_version()),
  '-Wno-missing-field-initializers', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
  language: 'c')
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')
root = include_directories('.')

# meson-python moves libdir into site-packages, where the command could not find it. A wheel's
# datadir is the prefix itself, which gives the same layout as everywhere else.
if get_option('wheel')
  libdir = get_option('datadir') / 'lib'
  bindir_to_libdir = '../lib'
else
  libdir = get_option('libdir')
  bindir_to_libdir = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
    '--relative-to=' + get_option('prefix') / get_option('bindir'),
    get_option('prefix') / libdir, check: true).stdout().strip()
endif

nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin')
toolkit = run_command('realpath', nvcc.full_path(), check: true).stdout().strip()
toolkit = fs.parent(fs.parent(toolkit))
toolkit_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
toolkit_major = toolkit_version.split('.')[0]
assert(toolkit_version.version_compare('>=12.4'),
       'building needs the headers of CUDA 12.4 or later, and this nvcc is ' + toolkit_version)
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
  dependency('liblz4'), dependency('minizip'), dependency('simdjson', include_type: 'system'),
  cc.find_library('m'),
]

subdir('common')
subdir('shim')
subdir('observer')
subdir('stand_in')
subdir('util')
subdir('binary')
subdir('sampler')
subdir('analysis')
subdir('findings')
subdir('report')
subdir('cli')
subdir('manual')
if get_option('tests')
  subdir('examples')
  subdir('tests')
  if not meson.is_cross_build()
    subdir('bench')
  endif
endif
