# Each fuzz_*.c defines LLVMFuzzerTestOneInput. libFuzzer drives it where the option is set, and
# replay.c otherwise, so that any compiler can run the saved inputs as tests.
libfuzzer = get_option('libfuzzer')
driver = static_library('driver', ['support.c'] + (libfuzzer ? [] : ['replay.c']),
  include_directories: includes, build_by_default: false)
wraps = {'fuzz_parsers': ['-Wl,--wrap=read_file']}

foreach source : run_command('find', '.', '-name', 'fuzz_*.c', check: true).stdout().split()
  executable(fs.stem(source), fs.name(source), dependencies: core, link_with: driver,
    c_args: ['-include', meson.current_source_dir() / 'support.h'],
    link_args: wraps.get(fs.stem(source), []) + (libfuzzer ? ['-fsanitize=fuzzer'] : []),
    build_by_default: false)
endforeach
