# The shim and a program under ThreadSanitizer, with the order of locks checked.
sanitizer = ['-fsanitize=thread']
shared_library('ctxtrace', common_sources, kwargs: shim_recipe,
               c_args: [shim_c_args, sanitizer, '-DCHECK_LOCK_RANKS'], link_args: [shim_link_args, sanitizer])
executable('driver_app', kwargs: driver_app, c_args: sanitizer, link_args: sanitizer, link_with: common)
