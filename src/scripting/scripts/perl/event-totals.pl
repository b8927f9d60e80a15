# Samples and the sum of their periods, for each tracepoint.
use strict;
use warnings;

use Perf::Trace::Context;

my (%samples, %periods);

sub trace_unhandled {
    my ($name, $context) = @_;
    $samples{$name}++;
    $periods{$name} += common_period($context);
}

sub trace_end {
    printf "%10s %16s  %s\n", qw(samples period event);
    printf "%10u %16u  %s\n", $samples{$_}, $periods{$_}, $_ for sort keys %samples;
}
