# shellcheck shell=sh
# For lab/guest. It uses the single file in a root that has only busybox beside it: no loader,
# library, /etc, locale or terminal description. test_single_file.py judges what it leaves.
set -ex
[ "$(hostname)" = lab ]

mkdir -p /bare/bin /bare/proc /bare/sys /bare/dev /bare/tmp /bare/out
cp /bin/busybox /lab/in_terminal /lab/burn /bare/bin
cp /lab/dwell* /bare/bin/dwell
mkdir -p /dev/pts
mount -t devpts devpts /dev/pts
for folder in proc sys dev out; do mount -o rbind "/$folder" "/bare/$folder"; done
chroot /bare /bin/busybox --install -s /bin

bare() {
	env -i PATH=/bin HOME=/tmp TERM=xterm-256color LANG=en_US.UTF-8 \
		chroot /bare sh -c 'cd /out && exec "$@"' - "$@"
}

bare dwell record -e cpu-clock --call-graph dwarf -F 200 -- burn
bare dwell report --stdio >report.txt
bare dwell annotate --stdio heavy >annotate.txt
bare dwell report --html page.html
bare dwell sql 'select count(*) from samples' >count.txt
bare in_terminal heavy dwell report >browser.txt
bare dwell trace -s -- sleep 0.1 2>trace.txt
rm perf.data
