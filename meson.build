project('dwell', 'c',
  version: '0.1.0',
  meson_version: '>= 0.56',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'])

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments(
  '-D_GNU_SOURCE', '-DDWELL_VERSION="@0@"'.format(meson.project_version()),
  '-fvisibility=hidden', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  # Callbacks share a signature, and tables leave out their trailing zeros.
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c')

includes = include_directories('src')
sqlite = dependency('sqlite3')
libraries = [
  dependency('threads'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('libzstd'),
  dependency('zlib'),
  dependency('liblzma'),
  dependency('libxxhash'),
  cc.find_library('iberty'),
  cc.find_library('pfm'),
  cc.find_library('m'),
  sqlite,
  cc.find_library('dl'),
  dependency('ncursesw'),
]

# Every C file in these folders is a source; `./dev build` notices new ones.
find_sources = [find_program('tools/list-sources')]
core_sources = run_command(find_sources, 'base', 'arch', 'tracepoint', 'format', 'capture',
  'symbols', 'unwind', 'model', 'analysis', 'pipeline', 'rewrite', 'export', 'query', 'view',
  check: true).stdout().split()
cli_sources = run_command(find_sources, 'cli', check: true).stdout().split()

# dwell finds its modules from its own path, so an installed tree can be moved.
module_home = get_option('prefix') / get_option('libdir') / 'dwell'
relative_path = [find_program('realpath'), '--canonicalize-missing', '--no-symlinks']
places = configuration_data()
places.set_quoted('MODULE_HOME_INSTALLED', run_command(relative_path, module_home,
  '--relative-to', get_option('prefix') / get_option('bindir'), check: true).stdout().strip())
configure_file(output: 'installed_places.h', configuration: places)
modules = []
demangler_objects = []
add_project_link_arguments('-Wl,--export-dynamic-symbol=dwell_module_out_of_memory', language: 'c')

# These folders build more than plain objects, and may add to the lists.
foreach folder : ['compat', 'src/symbols', 'src/disassembly', 'src/view/page', 'src/scripting']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach

core_library = static_library('dwell', core_sources, demangler_objects,
  include_directories: includes, dependencies: libraries)
# Whole, because nothing but the linker refers to the rows of a registry.
core = declare_dependency(link_whole: core_library,
  include_directories: includes, dependencies: libraries)

dwell = executable('dwell', cli_sources, dependencies: core, link_depends: modules,
  install: true)

install_data('completion/dwell', install_dir: get_option('datadir') / 'bash-completion/completions')
install_subdir('docs', strip_directory: true, install_dir: get_option('datadir') / 'doc/dwell')

foreach folder : ['src/python', 'src/standalone', 'man', 'tests']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
