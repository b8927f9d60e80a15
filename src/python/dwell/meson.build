package_files = ['__init__.py', '_types.py', '_native.pyi', 'py.typed']
python.install_sources(package_files, subdir: 'dwell')
foreach file : package_files
  fs.copyfile(file)
endforeach

python.extension_module('_native', native_sources,
  link_args: '-Wl,--exclude-libs,ALL', # libiberty has an xmalloc of its own
  dependencies: [core, python_embedded.partial_dependency(compile_args: true)],
  install: true, subdir: 'dwell')
