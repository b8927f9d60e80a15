# LLVM's three disassemblers are linked into a module, so that other commands do not load them
# and an install does not need the 110 MB of libLLVM.
core_sources += files('arm64.c', 'decoder.c', 'function_code.c', 'disassembly.c', 'module_loader.c',
  's390x.c', 'x86.c')

llvm_config = find_program('llvm-config', native: true, required: get_option('disassembler'))
if not llvm_config.found()
  subdir_done()
endif
llvm_parts = run_command(llvm_config, '--link-static', '--libs', 'mcdisassembler',
  'x86disassembler', 'x86desc', 'aarch64disassembler', 'aarch64desc', 'systemzdisassembler',
  'systemzdesc', check: get_option('disassembler').enabled())
if llvm_parts.returncode() != 0
  subdir_done()
endif

# A cross build has the same release in its sysroot, at the same paths.
sysroot = meson.get_external_property('sys_root', '')
llvm_headers = sysroot + run_command(llvm_config, '--includedir', check: true).stdout().strip()
llvm_archives = sysroot + run_command(llvm_config, '--libdir', check: true).stdout().strip()
# The module has 99,000 relocations. A loader that knows their packed form is spared 2.4 MB.
packing = []
if cc.has_header_symbol('elf.h', 'DT_RELR')
  packing = cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs')
endif
llvm_link_args = ['-L' + llvm_archives, llvm_parts.stdout().split(),
  '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc']
disassembler = shared_module('disassembler', 'llvm_module.c',
  c_args: ['-isystem', llvm_headers],
  link_args: [llvm_link_args, '-l:libstdc++.so.6', '-Wl,--gc-sections,--exclude-libs=ALL', packing],
  dependencies: libraries, name_prefix: '', include_directories: includes,
  install: true, install_dir: module_home)
modules += disassembler
