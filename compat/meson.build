has_new_glibc = cc.has_header_symbol('stdlib.h', 'arc4random')
has_new_headers = cc.has_header_symbol('linux/perf_event.h', 'PERF_SAMPLE_BRANCH_PRIV_SAVE')
if not (has_new_glibc and has_new_headers and sqlite.version().version_compare('>= 3.38'))
  includes = [includes, include_directories('.')]
  core_sources += files('glibc.c')
endif
