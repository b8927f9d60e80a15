# shellcheck shell=sh source=lab/recipes/lib.sh disable=SC2119
. /lab/lib.sh

rec fp 'perf record -e cpu-clock -F 999 -g -- burn'
samples

rec dwarf 'perf record -e cpu-clock -F 299 --call-graph dwarf,4096 -- burn-nofp'
refs 'evlist -v' 'script'

rec sched-syscalls "perf record -e 'sched:*,raw_syscalls:*' -a -- syscalls"
samples 'trace -i perf.data' 'trace -i perf.data -s' 'data convert --to-ctf ctf'

rec stat-interval 'perf stat record -e cpu-clock,page-faults -a -I 200 -- burn 3'
counts

keep_symbols
