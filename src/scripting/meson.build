# Each interpreter is a module, which lies with scripts/ in what scripts know as PERF_EXEC_PATH.
cli_sources += files(
  'binding.c', 'counter_handlers.c', 'database_export.c', 'dlfilter.c', 'recipe.c',
  'field_values.c', 'handlers.c', 'host.c', 'language.c',
  'perl_values.c', 'run.c', 'sample_handlers.c', 'starter.c', 'values.c')

run_command('ln', '-sfn', meson.current_source_dir() / 'scripts',
  meson.current_build_dir() / 'scripts', check: true)
install_subdir('scripts', install_dir: module_home,
  exclude_directories: ['python/__pycache__', 'python/Perf-Trace-Util/lib/Perf/Trace/__pycache__'])

python_embedded = dependency('python3-embed', version: '>= 3.11', include_type: 'system',
  method: 'pkg-config', required: get_option('python'))
if python_embedded.found()
  python_program = '@0@/bin/python@1@'.format(
    python_embedded.get_variable(pkgconfig: 'exec_prefix'), python_embedded.version())
  shared_module('python', 'python/engine.c', 'python/fields.c', 'python/objects.c',
    c_args: ['-DPYTHON_PROGRAM="@0@"'.format(python_program), '-DNDEBUG', '-fno-plt'],
    name_prefix: '', include_directories: includes, dependencies: python_embedded,
    install: true, install_dir: module_home)
endif

wants_perl = get_option('perl')
# Only a Perl that runs here can say how to embed it.
if meson.is_cross_build()
  assert(not wants_perl.enabled(), 'a cross build cannot have Perl')
  subdir_done()
endif
perl = find_program('perl', required: wants_perl)
if perl.found() and cc.find_library('perl', required: wants_perl).found()
  perl_setting = [perl, '-MConfig', '-e', 'print $Config{$ARGV[0]}']
  perl_core = run_command(perl_setting, 'archlibexp', check: true).stdout() / 'CORE'
  shared_module('perl', 'perl/engine.c', 'perl/scalars.c',
    c_args: [run_command(perl_setting, 'ccflags', check: true).stdout().split(),
      '-isystem', perl_core, '-fno-plt'],
    name_prefix: '', include_directories: includes, dependencies: cc.find_library('perl'),
    install: true, install_dir: module_home)
endif
