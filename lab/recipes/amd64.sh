# shellcheck shell=sh source=lab/recipes/lib.sh disable=SC2119
. /lab/lib.sh

by_period='report --stdio --show-total-period -g period'

rec cpu-clock 'perf record -e cpu-clock -F 999 -- burn 2'
samples 'report --stdio -n --sort sym' 'report --header-only' 'buildid-list' 'data convert --to-ctf ctf'

rec fp 'perf record -e cpu-clock -F 999 -g -- burn 2'
samples 'report --stdio --no-children' "$by_period" 'report --stdio --no-children -g folded' \
	"script -s $python/stackcollapse.py" 'data convert --to-ctf ctf'

rec dwarf 'perf record -e cpu-clock -F 499 --call-graph dwarf,4096 -- burn-nofp'
samples 'script --no-inline' 'report --stdio --no-children'

rec family-fp 'perf record -e cpu-clock -F 999 -g -- family'
samples 'script --show-task-events --show-mmap-events -G' 'report --stdio --no-children -g none --sort comm,dso,sym'

rec family-dwarf 'perf record -e cpu-clock -F 299 --call-graph dwarf,4096 -- family-nofp'
refs 'evlist -v' 'script' 'script --no-inline'

rec templates 'perf record -e cpu-clock -F 999 -g -- templates'
samples 'script --no-demangle -G'

rec sched-stat "perf record $sleeps -g -a -- sleeper"
samples "$by_period"

rec sched-stat-injected 'perf inject -s -i ../sched-stat/perf.data -o perf.data'
injected

rec sched-stat-dwarf "perf record $sleeps --call-graph dwarf,2048 -a -- sleeper-nofp"
refs 'evlist -v' 'script'

rec sched-stat-dwarf-injected 'perf inject -s -i ../sched-stat-dwarf/perf.data -o perf.data'
injected

rec sched-stat-task "perf record $sleeps -g -- sleeper"
refs 'evlist -v' 'script' 'script -F event,period'

rec sched-syscalls "perf record -e 'sched:*,raw_syscalls:*' -a -- sh -c 'family; syscalls'"
samples 'trace -i perf.data' 'trace -i perf.data -s' 'data convert --to-ctf ctf' \
	"script -s $python/syscall-counts-by-pid.py" "script -s $perl/wakeup-latency.pl"

rec trace 'perf trace record -- syscalls'
traces 'trace -i perf.data --failure' 'trace -i perf.data -T' 'report --stdio' 'data convert --to-ctf ctf' \
	"script -s $python/failed-syscalls-by-pid.py" "script -s $perl/failed-syscalls.pl"

rec trace-dwarf 'perf trace record --call-graph dwarf,4096 -- syscalls-nofp'
traces 'trace -i perf.data --call-graph dwarf --duration 20' "$by_period"

rec trace-family 'perf trace record -- family'
traces

rec kmem-slab 'perf kmem record -- allocs'
samples 'kmem stat --caller --alloc' 'kmem --caller --alloc stat' 'kmem --caller --raw-ip stat' \
	'report --stdio --sort trace'

rec kmem-page 'perf kmem --page record -- allocs'
refs 'evlist -v' 'script' 'kmem stat --page --caller --alloc' 'kmem --page --caller --alloc stat' \
	'kmem --page --live --caller stat'

rec stat 'perf stat record -- burn'
counts

rec stat-interval 'perf stat record -a -I 200 -- burn 4'
counts

rec stat-cpu0 'perf stat record -e cpu-clock,context-switches,page-faults -A -C 0 -I 200 -- taskset 1 burn 4'
counts

rec stat-pipe 'perf stat -e task-clock,page-faults -I 200 record -- burn 4 | cat >perf.data'
refs 'stat report -i - < perf.data' 'script -i - < perf.data' 'stat report'

rec pipe 'perf record -e cpu-clock -F 999 -g -o - -- burn | cat >perf.data'
refs 'evlist -v' 'script' 'script -i - < perf.data' 'report --stdio -i - < perf.data'

rec pipe-tracepoints "perf record -e 'raw_syscalls:*' -e sched:sched_switch -o - -- syscalls | cat >perf.data"
refs 'script' 'script -i - < perf.data' 'trace -i - < perf.data'

rec compressed 'perf record -e cpu-clock -F 999 -g -z -m 4 -- burn 2'
samples

rec threads 'perf record -e cpu-clock -F 999 -g --threads -- family'
samples

rec group "perf record -e '{cpu-clock,page-faults}:S' -c 1000000 -- family"
samples 'report --stdio --group'

rec switch-events 'perf record -e cpu-clock -F 999 --switch-events -a -- sleeper'
refs 'evlist -v' 'script --show-switch-events'

rec switch-events-task 'perf record -e cpu-clock -F 999 --switch-events -- sleeper'
refs 'evlist -v' 'script --show-switch-events'

rec page-faults 'perf record -e page-faults -c 1 -d -k monotonic -- burn-nopie'
samples 'script --ns -F comm,time,addr,ip,sym,symoff,dso'

rec lost "perf record -e 'raw_syscalls:*' -m 1 -- dd if=/dev/zero of=/dev/null count=2000"
samples 'script --show-lost-events' 'report --stats' 'trace -i perf.data -s'

# shellcheck disable=SC2016 # $PPID is perf
rec killed 'perf record -e cpu-clock -F 999 -g -m 4 -- sh -c '\''burn 3; kill -KILL $PPID'\'
samples

keep_symbols /usr/lib/*/libstdc++.so.6.* /usr/lib/*/libm.so.6 /usr/lib/*/libgcc_s.so.1 \
	/usr/lib/modules/*/kernel/drivers/block/loop.ko
