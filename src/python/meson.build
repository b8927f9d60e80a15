# `import dwell`, for the Python that scripts run in. In a build, it is under src/python.
if not python_embedded.found()
  subdir_done()
elif meson.version().version_compare('< 0.64')
  warning('`import dwell` is left out: it needs meson 0.64')
  subdir_done()
endif

python = import('python').find_installation(python_program, pure: false)
# meson's own choice under /usr/local is a folder that Debian's Python does not search.
site_packages = run_command(python, files('site_packages.py'), get_option('prefix'),
  check: true).stdout().strip()
package_home = site_packages / 'dwell'
native_sources = files('faults.c', 'module.c', 'packed_stacks.c', 'pass.c', 'profiles.c',
  'programs.c', 'samples.c', '../scripting/field_values.c')
subdir('dwell')

# Scripts can import it too, wherever the tree lies.
run_command('mkdir', '-p', meson.current_build_dir() / '../scripting/packages', check: true)
run_command('ln', '-sfn', '../../python/dwell',
  meson.current_build_dir() / '../scripting/packages/dwell', check: true)
install_symlink('dwell', install_dir: module_home / 'packages',
  pointing_to: run_command(relative_path, package_home,
    '--relative-to', module_home / 'packages', check: true).stdout().strip())
