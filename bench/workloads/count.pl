# count.py in Perl.
use strict;
use warnings;

# perf writes to freed memory if Perl's stack grows during an event, so grow it beforehand.
{ my @room = (0) x 10_000 }

my %totals;

sub raw_syscalls::sys_exit {
    my ($name, $context, $cpu, $secs, $nsecs, $pid, $comm, $callchain, $id, $ret) = @_;
    $totals{$id}++;
}

sub trace_unhandled {
    my ($name, $context, $cpu, $secs, $nsecs, $pid, $comm, $callchain) = @_;
    $totals{$name}++;
}

sub trace_end {
    print "$_ $totals{$_}\n" for sort keys %totals;
}
