"""Scripts that share a guest's boot do not disturb each other."""

import pytest
from guest import Script, guest_fixture, outcomes

STATE = """
sysctl kernel.perf_event_paranoid kernel.sched_schedstats kernel.kptr_restrict >state
stat -c %a /sys/kernel/tracing >>state
cut -d' ' -f1 /proc/modules /proc/mounts >>state
cat /sys/kernel/tracing/dynamic_events /sys/devices/system/cpu/online >>state
ls -A /tmp /home /etc /lab . >>state
pidof burn >>state || true
"""
MESS = """
sysctl kernel.perf_event_paranoid=0 kernel.sched_schedstats=1 kernel.kptr_restrict=2
mount -o remount,mode=755 /sys/kernel/tracing
echo p:left vfs_read >/sys/kernel/tracing/dynamic_events
modprobe loop
mkdir /tmp/mounted; mount -t tmpfs left /tmp/mounted
touch /home/left /etc/left /lab/left left
burn 1000000 &
echo about to fail
false
"""
before = guest_fixture(STATE)
after = guest_fixture(f"{STATE}# The same script would run only once.")


@pytest.fixture(scope="module")
def failure(before):
    return outcomes[failure.script]


failure.script = Script(MESS, "amd64", list, 900)


def test_a_script_that_fails_and_leaves_a_mess(before, failure, after):
    assert str(failure).startswith("status 1:") and str(failure).endswith("\nabout to fail\n")
    assert (after / "state").read_text() == (before / "state").read_text()
