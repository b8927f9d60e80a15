# The names that the recording's formats give to flags and values.
package Perf::Trace::Core;

use strict;
use warnings;

use Exporter "import";

our @EXPORT = qw(
    flag_str symbol_str trace_flag_str dump_flag_fields dump_symbolic_fields
    define_flag_field define_flag_value define_symbolic_field define_symbolic_value
);
our %EXPORT_TAGS = (all => \@EXPORT);

# Each by event and field. The first two then go from a value to its name.
my (%flags, %symbols, %delimiters);

my %trace_flags;
@trace_flags{ 0, 1, 2, 4, 8, 16 } = qw(NONE IRQS_OFF IRQS_NOSUPPORT NEED_RESCHED HARDIRQ SOFTIRQ);

sub define_flag_field     { $delimiters{ $_[0] }{ $_[1] } = $_[2] }
sub define_flag_value     { $flags{ $_[0] }{ $_[1] }{ $_[2] } = $_[3] }
sub define_symbolic_field { $symbols{ $_[0] }{ $_[1] } //= {} }
sub define_symbolic_value { $symbols{ $_[0] }{ $_[1] }{ $_[2] } = $_[3] }

sub values_of { sort { $a <=> $b } keys %{ $_[0] } }

# Lowest mask first. A bit counts towards one name only. undef if none has a name.
sub join_flags {
    my ($value, $names, $delimiter) = @_;
    return $names->{0} unless $value;
    my @found;
    for my $mask (map { $_ + 0 } values_of($names)) {
        next if !$mask or $mask & ~(0 + $value);
        push @found, $names->{$mask};
        $value ^= $mask;
    }
    return @found ? join($delimiter ? " $delimiter " : "", @found) : undef;
}

sub flag_str {
    my ($event, $field, $value) = @_;
    return join_flags($value, $flags{$event}{$field} // {}, $delimiters{$event}{$field});
}

sub symbol_str {
    my ($event, $field, $value) = @_;
    return ($symbols{$event}{$field} // {})->{ $value || 0 };
}

# Names the bits of common_flags().
sub trace_flag_str { join_flags($_[0], \%trace_flags, "|") }

sub dump_names {
    my ($table, $delimiters) = @_;
    for my $event (sort keys %$table) {
        print "event $event:\n";
        for my $field (sort keys %{ $table->{$event} }) {
            my $names = $table->{$event}{$field};
            print "    field: $field:\n";
            print "        delim: $delimiters->{$event}{$field}\n" if $delimiters;
            print "        value $_: $names->{$_}\n" for values_of($names);
        }
    }
}

sub dump_flag_fields     { dump_names(\%flags, \%delimiters) }
sub dump_symbolic_fields { dump_names(\%symbols) }

Dwell::Runner::define_names(__PACKAGE__);

1;
