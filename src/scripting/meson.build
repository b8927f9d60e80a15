# Each interpreter is a module, which lies with scripts/ in what scripts know as PERF_EXEC_PATH.
# dwell finds that folder from its own path, so an installed tree can be moved.
script_home = get_option('prefix') / get_option('libdir') / 'dwell'
relative_path = [find_program('realpath'), '--canonicalize-missing', '--no-symlinks']
home_from_program = run_command(relative_path, script_home,
  '--relative-to', get_option('prefix') / get_option('bindir'), check: true).stdout().strip()
places = configuration_data()
places.set_quoted('SCRIPT_HOME_BUILT', 'src/scripting')
places.set_quoted('SCRIPT_HOME_INSTALLED', home_from_program)
configure_file(output: 'script_home.h', configuration: places)

cli_sources += files(
  'binding.c', 'counter_handlers.c', 'field_values.c', 'handlers.c', 'host.c', 'language.c',
  'perl_values.c', 'run.c', 'sample_handlers.c', 'starter.c', 'values.c')

run_command('ln', '-sfn', meson.current_source_dir() / 'scripts',
  meson.current_build_dir() / 'scripts', check: true)
install_subdir('scripts', install_dir: script_home,
  exclude_directories: ['python/__pycache__', 'python/Perf-Trace-Util/lib/Perf/Trace/__pycache__'])

python_embedded = dependency('python3-embed', version: '>= 3.11', include_type: 'system',
  method: 'pkg-config', required: get_option('python'))
if python_embedded.found()
  python_program = '@0@/bin/python@1@'.format(python_embedded.get_variable('exec_prefix'),
    python_embedded.version())
  shared_module('python', 'python/engine.c', 'python/fields.c', 'python/objects.c',
    c_args: ['-DPYTHON_PROGRAM="@0@"'.format(python_program), '-DNDEBUG', '-fno-plt'],
    name_prefix: '', include_directories: includes, dependencies: python_embedded,
    install: true, install_dir: script_home)
endif

wants_perl = get_option('perl').require(not meson.is_cross_build(),
  error_message: 'only a Perl that runs here can say how to embed it')
perl = find_program('perl', required: wants_perl)
if perl.found() and cc.find_library('perl', required: wants_perl).found()
  perl_setting = [perl, '-MConfig', '-e', 'print $Config{$ARGV[0]}']
  perl_core = run_command(perl_setting, 'archlibexp', check: true).stdout() / 'CORE'
  shared_module('perl', 'perl/engine.c', 'perl/scalars.c',
    c_args: [run_command(perl_setting, 'ccflags', check: true).stdout().split(),
      '-isystem', perl_core, '-fno-plt'],
    name_prefix: '', include_directories: includes, dependencies: cc.find_library('perl'),
    install: true, install_dir: script_home)
endif
