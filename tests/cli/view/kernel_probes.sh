# shellcheck shell=sh
# For test_probe.py. It adds kernel probes, so it stops at once anywhere but in the lab's guest.
[ -d /booted/lab ] || exit 1

# shellcheck disable=SC2016 # the kernel expands these
dwell probe -a 'vfs_write size=%dx:u64' -a 'vfs_write%return done=$retval:s64' 2>added
dwell probe -l >listed
dwell record -e probe:vfs_write -e probe:vfs_write__return -o writes.data -- \
	dd if=/dev/zero of=/dev/null bs=4321 count=3 status=none
dwell script -i writes.data -F event,trace >written
dwell probe -a vfs_read -a vfs_read+1 -f 2>refused || true
dwell probe -d 'probe:vfs_write*' 2>removed
cat /sys/kernel/tracing/kprobe_events >left
modprobe loop
dwell probe -m loop -F >in-module
dwell probe --module loop -a lo_ioctl 2>/dev/null
cat /sys/kernel/tracing/kprobe_events >module-probe
dwell probe -m loop -D vfs_read 2>outside-module || true
