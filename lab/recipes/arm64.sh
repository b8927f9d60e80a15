# shellcheck shell=sh source=lab/recipes/lib.sh disable=SC2119
. /lab/lib.sh

rec cycles-fp 'perf record -e cycles -c 1000003 -g -- burn'
samples

rec cycles-dwarf 'perf record -e cycles -c 5000011 --call-graph dwarf,4096 -- burn-nofp'
samples

rec stat-cpi 'perf stat record -e cycles:u,instructions:u -A -C 0 -I 200 -- taskset 1 burn'
counts "script -s $python/stat-cpi.py"

rec stat-cpi-all 'perf stat record -e cycles:u,instructions:u -a -I 200 -- burn'
counts "script -s $python/stat-cpi.py"

rec stat-cpi-pipe 'perf stat -e cycles:u,instructions:u -A -C 0 -I 200 record -- taskset 1 burn | cat >perf.data'
refs 'script -i - < perf.data' "script -s $python/stat-cpi.py -i - < perf.data"

rec stat 'perf stat record -- burn'
counts

rec trace 'perf trace record -- syscalls'
traces

keep_symbols
