# The shim and a program under ThreadSanitizer.
sanitizer = ['-fsanitize=thread']
shared_library('ctxtrace', trace_core_sources, kwargs: shim_recipe,
               c_args: [shim_c_args, sanitizer], link_args: [shim_link_args, sanitizer])
executable('driver_app', kwargs: driver_app, c_args: sanitizer, link_args: sanitizer, link_with: trace_core)
