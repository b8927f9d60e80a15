package_files = ['__init__.py', '_types.py', '_native.pyi', 'py.typed']
install_data(package_files, install_dir: package_home)
foreach file : package_files
  fs.copyfile(file)
endforeach

python.extension_module('_native', native_sources,
  link_args: [
    '-Wl,--exclude-libs,ALL', # libiberty has an xmalloc of its own
    '-Wl,--wrap=pthread_create', # see faults.c
  ],
  dependencies: [core, python_embedded.partial_dependency(compile_args: true)],
  install: true, install_dir: package_home)
