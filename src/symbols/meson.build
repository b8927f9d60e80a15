# LLVM reads the manglings of C++20 and C++23 from release 18 on. Debian installs several releases
# side by side, so this need not be the disassembler's.
demangler_folders = []
foreach release : ['19', '20', '21', '22', '23', '18']
  demangler_folders += '/usr/lib/llvm-' + release + '/lib'
endforeach
default_llvm = find_program('llvm-config', version: '>= 18', native: true, required: false)
if default_llvm.found()
  demangler_folders += run_command(default_llvm, '--libdir', check: true).stdout().strip()
endif

foreach candidate : demangler_folders
  demangler = meson.get_external_property('sys_root', '') + candidate / 'libLLVMDemangle.a'
  if fs.is_file(demangler)
    # llvm_demangle.c stands in for the allocator and the C++ runtime, in this one object.
    wrapped = []
    foreach name : ['malloc', 'realloc', 'free', '_Znwm', '_ZdlPv', '_ZdlPvm', '_ZSt9terminatev',
        '_ZTVN10__cxxabiv117__class_type_infoE', '_ZTVN10__cxxabiv120__si_class_type_infoE']
      wrapped += '--redefine-sym=@0@=demangler_@0@'.format(name)
    endforeach
    demangler_object = custom_target('demangler_object', output: 'demangler_object.o',
      command: [cc.cmd_array(), '-r', '-nostdlib', '-o', '@OUTPUT@', '-u',
        '_ZN4llvm15itaniumDemangleESt17basic_string_viewIcSt11char_traitsIcEEb', demangler])
    objcopy = run_command(cc.cmd_array(), '-print-prog-name=objcopy', check: true).stdout().strip()
    demangler_objects += custom_target('demangler', input: demangler_object, output: 'demangler.o',
      command: [objcopy, wrapped, '@INPUT@', '@OUTPUT@'])
    break
  endif
endforeach
if demangler_objects.length() == 0
  warning('LLVM 18 or later was not found, so some names of C++20 will stay mangled')
endif
demangler_setting = configuration_data()
demangler_setting.set10('HAS_LLVM_DEMANGLER', demangler_objects.length() > 0)
configure_file(output: 'demangler_setting.h', configuration: demangler_setting)
