debugger_include = get_option('debugger_include')
debugger_header = declare_dependency(dependencies: cuda_headers,
  compile_args: debugger_include == '' ? [] : ['-idirafter', debugger_include])
has_observer = cc.has_header_symbol('cudadebugger.h', 'CUDBG_EVENT_CUDA_LOGS_AVAILABLE',
                                    prefix: '#include <stdbool.h>', dependencies: debugger_header,
                                    required: get_option('names'))
has_observer = has_observer and cc.get_define('CUDBG_API_VERSION_MAJOR', dependencies: debugger_header,
  prefix: '#include <cudadebugger.h>').to_int() >= 13

if has_observer
  executable('observer', 'events.c', 'main.c', 'outbox.c', include_directories: root,
    link_with: common, dependencies: [debugger_header, system_dependencies],
    install: true, install_dir: libdir / 'ctxtrace')
endif
summary('Kernel names (--names)', has_observer, bool_yn: true)
