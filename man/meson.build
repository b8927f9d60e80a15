# The pages take their options from `dwell --help`, so a cross build has none.
if meson.can_run_host_binaries()
  bodies = run_command('find', '.', '-name', '*.scd', check: true).stdout().split()
  pages = []
  foreach body : bodies
    pages += fs.stem(body) + '.1'
  endforeach
  custom_target('man', input: bodies, output: pages,
    command: [find_program('make_pages.py'), dwell, find_program('scdoc'), '@OUTDIR@', '@INPUT@'],
    install: true, install_dir: get_option('mandir') / 'man1')
endif
