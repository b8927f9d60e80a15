# What a handler can ask about the sample that it was called for, given its $context.
package Perf::Trace::Context;

use strict;
use warnings;

use Exporter "import";

our @EXPORT = qw(
    common_pc common_flags common_lock_depth common_field common_sample common_period common_time
    common_tgid common_tid common_cpu common_ip common_addr common_callchain counter_is_supported
);
our %EXPORT_TAGS = (all => \@EXPORT);

# Any field of the tracepoint, with the sign that the kernel declares; undef if it has none.
sub common_field { Dwell::Host::ask("field", $_[1], 0) }

sub common_pc         { common_field($_[0], "common_preempt_count") // 0 }
sub common_flags      { common_field($_[0], "common_flags") // 0 }
sub common_lock_depth { common_field($_[0], "common_lock_depth") // 0 }

# What Python knows as perf_sample_dict.
sub common_sample    { Dwell::Host::ask("event", "", 0) }
sub common_callchain { Dwell::Host::ask("callchain", "", 0) }

sub common_period { Dwell::Host::ask("sample", "period", 0) }
sub common_time   { Dwell::Host::ask("sample", "time", 0) }
sub common_tgid   { Dwell::Host::ask("sample", "pid", 0) }
sub common_tid    { Dwell::Host::ask("sample", "tid", 0) }
sub common_cpu    { Dwell::Host::ask("sample", "cpu", 0) }
sub common_ip     { Dwell::Host::ask("sample", "ip", 0) }
sub common_addr   { Dwell::Host::ask("sample", "addr", 0) }

# In stat__EVENT, whether the machine had that counter. Elsewhere, undef.
sub counter_is_supported { Dwell::Host::ask("counter_is_supported", "", 0) }

1;
