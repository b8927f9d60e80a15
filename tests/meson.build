# Each unit/test_*.c is a cmocka program.
cmocka = dependency('cmocka', required: false)
traceevent = dependency('libtraceevent', required: false)

if cmocka.found() and traceevent.found()
  support = static_library('support', 'unit/support.c', dependencies: [cmocka],
    include_directories: includes, build_by_default: false)
  foreach source : run_command('find', 'unit', '-name', 'test_*.c', check: true).stdout().split()
    program = executable(fs.stem(source), source, link_with: [core_library, support],
      include_directories: includes, dependencies: [libraries, cmocka, traceevent],
      build_by_default: false)
    test(fs.stem(source), program, workdir: meson.project_source_root(), timeout: 300)
  endforeach
endif

subdir('fuzz')

# tests/cli/disassembly compares what this prints with objdump. The link leads it to the module.
executable('list_instructions', 'unit/list_instructions.c', link_with: core_library,
  link_depends: modules, include_directories: includes, dependencies: libraries)
# tests/cli/disassembly/test_call_sites.py does likewise with this.
executable('list_call_sites', 'unit/list_call_sites.c', link_with: core_library,
  link_depends: modules, include_directories: includes, dependencies: libraries)
run_command('ln', '-sfn', '../src', meson.current_build_dir() / 'src', check: true)

# tests/cli/analysis/test_new_weight.py compiles it as this target would, and links it in.
static_library('gap_weight', 'unit/gap_weight.c', include_directories: includes,
  dependencies: libraries, build_by_default: false)
