"""Perl's handlers, on recordings whose contents are known."""

import os

import pytest
from counterdata import Counters
from harness import Lab, dwell
from perfdata import SWITCH, Recording
from script_cases import PERL_COMMON, Ticks, needs_language, perl

pytestmark = needs_language("perl")

FIELDS = "$label, $count, $mode"


@pytest.mark.parametrize("order", "<>")
def test_a_handler_gets_the_common_arguments_and_the_fields(tmp_path, order):
    script = r"""
        sub trace_begin { print "begin @ARGV\n" }
        sub trace_end { print "end\n" }
        sub demo::tick { $_[7] = join "+", map { $_->{ip} } @{ $_[7] }; print "@_[0, 2 .. $#_]\n" }
        END { print "END\n" }
        exit 0;
    """
    data = Ticks(order=order)
    data.tick(-7)
    done = perl(tmp_path, script, data, "a", "-b")
    assert done.stdout == "begin a -b\ndemo::tick 2 5 1 11 worker 4096+8192 tock -7 3\nend\nEND\n"


@pytest.mark.parametrize(
    "handler",
    [
        f"demo::tick {{ my ({PERL_COMMON}, {FIELDS}, $e) = @_;",
        f"demo::tick {{ my $first = 1; my (undef, {PERL_COMMON[7:]}, undef, undef, $m, $e) = @_;",
        f"demo::tick({PERL_COMMON}, {FIELDS}, $e) {{",
        f"demo::tick($, {PERL_COMMON[7:]}, $mode, $perf_sample_dict) {{ my $e = $perf_sample_dict;",
        f"trace_unhandled {{ my ({PERL_COMMON}, $e) = @_;",
        "trace_unhandled { my $e = common_sample($_[1]);",
        "process_event { my ($record, $attr, $sample, $raw, $e) = @_;",
    ],
)
def test_every_way_to_the_sample(tmp_path, handler):
    script = rf"""
        use v5.36;
        use Perf::Trace::Context;
        sub {handler} say "@{{ $e->{{sample}} }}{{qw(period pid tid cpu ip)}} $e->{{comm}}" }}
    """
    done = perl(tmp_path, script)
    assert done.stdout == "".join(f"{p} 10 11 2 4096 worker\n" for p in (100, 101, 102))
    assert done.stderr == ""


def test_what_a_context_tells(tmp_path):
    script = r"""
        use Perf::Trace::Context;
        sub trace_unhandled {
            my $c = $_[1];
            print join(" ", common_period($c), common_time($c), common_tgid($c), common_tid($c),
                common_cpu($c), common_ip($c), common_addr($c), common_callchain($c)->[1]{ip},
                common_pc($c), common_flags($c), common_lock_depth($c), common_field($c, "count"),
                @_[8 .. $#_]), "\n";
        }
        sub trace_end { common_period(1) }
    """
    done = perl(tmp_path, script, Ticks(1), status=1)
    assert done.stdout == "100 5000000001 10 11 2 4096 0 8192 0 0 0 0 tock 0 3\n"
    assert "a context stands for the sample being handled" in done.stderr


def test_sleep_times_from_an_injected_file(tmp_path):
    script = r"""
        use Perf::Trace::Context;
        sub sched::sched_switch { print common_period($_[1]), "\n" if $_[6] eq "sleeper" }
    """
    lab = Lab("amd64/sched-stat-injected")
    periods = lab.dwell("script", "-c", "sleeper", "-F", "period", "-G").stdout.split()
    assert perl(tmp_path, script, lab.data).stdout.split() == periods != []


def test_keeping_and_changing_arguments_touches_no_other_call(tmp_path):
    script = r"""
        my @kept;
        sub demo::tick {
            print "$_[6] $_[8] $_[9] $_[10] ", scalar @{ $_[7] }, " ", ref $_[7], "\n";
            if ($_[9] % 3 == 0) { push @kept, \$_[9], $_[7] }
            if ($_[9] % 3 == 1) { push @{ $_[7] }, 1; $_[6] = "\x{20ac}"; $_[10] = 0.5 }
            if ($_[9] % 3 == 2) { bless $_[7]; utf8::upgrade($_[8]) }
            if ($_[9] % 3 == 2) { Internals::SvREADONLY($_[10], 1) }
        }
        sub trace_end { print join(" ", map { ref eq "ARRAY" ? scalar @$_ : $$_ } @kept), "\n" }
    """
    data = Ticks()
    for number in range(7):
        data.tick(number, chain=[])
    ticks = "".join(f"worker tock {number} 3 0 ARRAY\n" for number in range(7))
    assert perl(tmp_path, script, data).stdout == ticks + "0 0 3 0 6 0\n"


def test_a_handler_from_another_kernel_is_shown_both_lists(tmp_path):
    script = f"sub demo::tick {{ my ({PERL_COMMON}, $label, $mode) = @_; print $mode }}"
    done = perl(tmp_path, script)
    assert done.stdout == "012"
    assert "callchain, label, mode)" in done.stderr and "label, count, mode)" in done.stderr


def test_flags_symbols_and_names(tmp_path):
    script = r"""
        use lib "$ENV{PERF_EXEC_PATH}/scripts/perl/Perf-Trace-Util/lib";
        use Perf::Trace::Core;
        use Perf::Trace::Util ":all";
        print "$_\n" for flag_str("demo::tick", "mode", 5),
            flag_str("demo::tick", "mode", 8) // "none",
            symbol_str("demo::tick", "count", -1), trace_flag_str(9), nsecs_str(nsecs(5, 7)),
            syscall_name(63), strerror(-2);
        dump_flag_fields();
    """
    lines = perl(tmp_path, script, Ticks(1, machine="aarch64")).stdout.splitlines()
    assert lines[:5] == [
        "READ | EXEC",
        "none",
        "MINUS_ONE",
        "IRQS_OFF | HARDIRQ",
        "    5.000000007",
    ]
    assert lines[5:8] == ["read", "ENOENT", "event demo::tick:"]
    assert lines[-1] == "        value 4: EXEC"


def test_switches_and_counters(tmp_path):
    script = r"""
        sub context_switch { print "@_[0 .. 3]\n" }
        sub stat__task_clock { print "clock @_\n" }
        sub stat__cycles_u { print "cycles @_\n" }
        sub stat__interval { print "interval @_\n" }
    """
    switches = Recording()
    switches.event()
    switches.side(SWITCH, b"", 10, 4, 5, cpu=1)
    assert perl(tmp_path, script, switches).stdout == "10 1 4 5\n"

    counters = Counters(["task-clock", "cycles:u"]).begin(interval=100)
    for event in counters.events:
        counters.reading(event, 10)
    counters.end_round(7)
    counts = "-1 -1 7 10 1000 1000"
    assert (
        perl(tmp_path, script, counters).stdout == f"clock {counts}\ncycles {counts}\ninterval 7\n"
    )


def test_a_handler_that_dies(tmp_path):
    script = r"""
        sub inner { $! = 5; die "no good" }
        sub demo::tick { eval { die "caught\n" }; print $@; inner() }
        sub trace_end { print "end\n" }
    """
    done = perl(tmp_path, script, status=1)
    assert done.stdout == "caught\n"
    lines = done.stderr.replace(f"{tmp_path}/", "").splitlines()
    assert lines == [
        "no good at script.pl line 2.",
        "\tin main::inner, called at script.pl line 3",
        "\tin demo::tick",
    ]


@pytest.mark.parametrize(
    "script, status, told",
    [
        ("sub {", 1, "Missing right curly"),
        ("die 'at the top'", 1, "at the top"),
        ("exit 3", 3, ""),
        ("sub demo::tick { print 1; exit 7 }", 7, ""),
        ("sub demo::tick { print 1; exit }", 0, ""),
    ],
)
def test_other_ends(tmp_path, script, status, told):
    done = perl(tmp_path, f"sub trace_end {{ print 'end' }}\n{script}", status=status)
    assert told in done.stderr and bool(told) == bool(done.stderr)
    assert done.stdout == "1" * ("print" in script)


@pytest.mark.parametrize("body", ["print 1", "print 'x' x 100_000 or die $!"])
def test_a_closed_output_is_a_quiet_end_and_a_full_one_is_not(tmp_path, body):
    script = f"sub demo::tick {{ {body} }}"
    reader, writer = os.pipe()
    os.close(reader)
    assert perl(tmp_path, script, stdout=writer).stderr == ""
    os.close(writer)
    assert perl(tmp_path, script, preexec_fn=lambda: os.close(1)).stderr == ""
    with open("/dev/full", "w") as full:
        assert "No space left" in perl(tmp_path, script, stdout=full, status=1).stderr


def test_signals_reach_only_the_interpreters_thread(tmp_path):
    script = r"""
        use POSIX;
        my ($alarms, $mask) = (0, POSIX::SigSet->new(SIGALRM));
        $SIG{ALRM} = sub { $alarms++ };
        sub demo::tick {
            return if $_[9];
            sigprocmask(SIG_BLOCK, $mask);
            kill ALRM => $$;
            select undef, undef, undef, 0.05;
            sigprocmask(SIG_UNBLOCK, $mask);
        }
        sub trace_end { print $alarms }
    """
    assert perl(tmp_path, script, Ticks(20_000), "--jobs", 4).stdout == "1"


def test_a_perl_script_from_windows(tmp_path):
    script = b'\xef\xbb\xbf\r\nsub trace_end {\r\n\r\n    print "1\\n";\r\n}\r\n'
    (tmp_path / "s.pl").write_bytes(script)
    data = Ticks(1).file(tmp_path / "x")
    assert dwell("script", "-i", data, "-s", tmp_path / "s.pl").stdout == "1\n"
