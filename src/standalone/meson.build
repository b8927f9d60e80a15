# The single file: the ordinary build's objects, linked statically. replacements.h has the design.
if not is_variable('disassembler')
  subdir_done()
endif

# LLVM and libstdc++ become one object, so that only their allocations are wrapped and their
# constructors can wait.
llvm_object = static_library('llvm_module', objects: disassembler.extract_objects('llvm_module.c'),
  build_by_default: false)
llvm_whole = custom_target('llvm_whole', input: [llvm_object, 'llvm_constructors.ld'],
  output: 'llvm_whole.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', '-u', 'dwell_llvm_module',
    '@INPUT0@', llvm_link_args, '-l:libstdc++.a', '-T', '@INPUT1@'])

terminals = custom_target('terminals', output: 'terminal_table.c', capture: true,
  command: [find_program('../../tools/embed-terminals'), 'linux', 'rxvt-unicode',
    'rxvt-unicode-256color', 'screen', 'screen-256color', 'screen.xterm-256color', 'tmux',
    'tmux-256color', 'vt100', 'vt102', 'vt220', 'xterm', 'xterm-256color'])

replaced = []
foreach function : ['dlopen', 'download', 'getpwnam', 'llvm_module_load', 'script_home',
    'setlocale']
  replaced += '-Wl,--wrap=' + function
endforeach

headers = []
foreach library : libraries
  headers += library.partial_dependency(compile_args: true, includes: true)
endforeach
archives = []
foreach name : ['dw', 'elf', 'zstd', 'z', 'lzma', 'bz2', 'xxhash', 'iberty', 'pfm', 'sqlite3',
    'ncursesw', 'tinfo', 'ssl', 'crypto', 'm']
  archives += '-l' + name
endforeach

# At a fixed address: relocating 4 MB of the libraries' tables would add a third to each start.
executable('dwell', 'download.c', 'http.c', 'machine.c', 'modules.c', terminals, llvm_whole,
  objects: [dwell.extract_all_objects(recursive: false),
    core_library.extract_all_objects(recursive: false)],
  include_directories: includes, dependencies: headers, build_by_default: false,
  pie: false, link_args: ['-static', '-pthread', '-Wl,--gc-sections', replaced, archives])
