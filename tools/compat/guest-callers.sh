#!/bin/sh
# In a guest: runs each command line in /lab/lines under perf and under dwell, each in a folder
# N.TOOL that starts with the same recordings. Leaves its status, stdout, stderr and, if it wrote a
# recording, the events that perf finds there.
[ "$(hostname)" = lab ] || { echo "This records the whole system: run it in a guest." >&2; exit 2; }

mkdir -p /sys/fs/cgroup /inputs
mount -t cgroup2 none /sys/fs/cgroup
mkdir /sys/fs/cgroup/g
echo $$ >/sys/fs/cgroup/g/cgroup.procs
cd /inputs || exit
perf record -q -g -k 1 --sample-cpu -d -o perf.data spin
perf record -q -o recorded-without-d.data spin
perf stat record -o counts.data spin 2>/dev/null
perf record -q -g -o sleeps.data -e sched:sched_stat_sleep,sched:sched_switch -a sleep 0.1

run() { # TOOL LINE
	cp /inputs/perf.data /inputs/recorded-without-d.data .
	case $2 in
	'stat report'*) cp /inputs/counts.data perf.data ;;
	'inject -v -s'*) cp /inputs/sleeps.data perf.data ;;
	record*) rm perf.data ;;
	esac
	mkfifo ctl ack
	touch -d 2000-01-01 ./*
	spin 60 &
	target=$!
	# Only `top` has no end of its own.
	seconds=100
	case $2 in top*) seconds=12 ;; esac
	HOME=$PWD PID=$target SPIN=/lab/spin timeout -s INT $seconds sh -c "exec $1 $2" >stdout 2>stderr
	echo $? >status
	kill $target
	case $2 in
	record* | inject*)
		find . -name 'perf*' -newer ack -size +0 | sort | tail -n 1 |
			xargs -r perf script -F event -i 2>/dev/null | sort -u >events
		;;
	esac
	true >/sys/kernel/tracing/dynamic_events
	rm -rf ./*.data* ./perf* ctl ack .debug .cache
}

for line in /lab/lines/*; do
	for tool in perf dwell; do
		mkdir "/out/${line##*/}.$tool"
		cd "/out/${line##*/}.$tool" && run $tool "$(cat "$line")" </dev/null
	done
	echo "ran line ${line##*/}"
done
