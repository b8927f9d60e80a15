#!/bin/sh
# In a guest: runs each test that /lab/runs names inside /lab/tree.tar, with dwell as perf. One that
# dwell does not pass is then run under perf itself. Leaves TEST.TOOL.log.
[ "$(hostname)" = lab ] || { echo "This records the whole system: run it in a guest." >&2; exit 2; }

mkdir /tree
tar -xf /lab/tree.tar -C /tree
rm /lab/tree.tar
mount -o rbind /proc /tree/proc
mount -o rbind /sys /tree/sys
mount -o rbind /dev /tree/dev
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
ip link set lo up
mkdir /tree/stand-in
cp /lab/stand-in.sh /tree/stand-in/perf
# At higher rates an emulated CPU does nothing but take samples.
sysctl -q kernel.perf_event_max_sample_rate=1000

run() { # TEST TOOL PATH
	mkdir "/tree/tmp/$1.$2"
	chroot /tree /usr/bin/env -i -C "/tmp/$1.$2" PATH="$3" HOME="/tmp/$1.$2" \
		timeout -k 5 200 "/usr/lib/perf-core/tests/shell/$1.sh" >"$1.$2.log" 2>&1 </dev/null
	status=$?
	true >/sys/kernel/tracing/dynamic_events
	case $status in
	0) echo "$1: $2 passes" ;;
	2) echo "$1: $2 skips" ;;
	*) echo "$1: $2 FAILS" && tail -n 12 "$1.$2.log" | cut -c 1-160 | sed 's/^/    /' ;;
	esac
	return $status
}

while read -r test; do
	run "$test" dwell /stand-in:/usr/bin:/usr/sbin || run "$test" perf /usr/bin:/usr/sbin
done </lab/runs
true
