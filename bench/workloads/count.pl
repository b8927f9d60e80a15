# count.py in Perl.
use strict;
use warnings;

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
