# The part of dwell's Perl engine that is not on the path of every sample.
package Dwell::Runner;

use strict;
use warnings;

use B ();

# Loaded now, so that a script which has perf's folder on @INC does not get the one that needs perf.
use Perf::Trace::Context ();

# Adds the callers to the message of a `die` that nothing is going to catch.
$SIG{__DIE__} = sub {
    my ($error) = @_;
    return if ref $error or $^S // 1;
    exit 0 if $!{EPIPE} and Dwell::Host::output_is_closed();
    for (my $depth = 1; my (undef, $file, $line, $name) = caller $depth; $depth++) {
        $error .= "\tin $name" . ($line ? ", called at $file line $line\n" : "\n");
    }
    die $error;
};

# Tells those of perf's define_* functions that a package has what the formats call each value.
sub define_names {
    my ($package) = @_;
    my $call = sub { my $function = $package->can(shift); $function->(@_) if $function };
    my %seen;
    for my $row (@{ Dwell::Host::ask("field_names", "", 0) }) {
        my ($event, $field, $delimiter, $value, $name) = @$row;
        my $kind = defined $delimiter ? "flag" : "symbolic";
        $call->("define_${kind}_field", $event, $field, $delimiter // ())
            unless $seen{$event}{$field}{$kind}++;
        $call->("define_${kind}_value", $event, $field, $value, $name);
    }
}

# A script may bring a Core module of its own, which perf would fill in.
sub finish_loading { define_names("main") }

sub children {
    my ($op) = @_;
    my @children;
    return unless $op->flags & B::OPf_KIDS;
    for (my $child = $op->first; $$child; $child = $child->sibling) { push @children, $child }
    return @children;
}

sub descendants { map { ($_, descendants($_)) } children(@_) }

sub is_argument_array {
    my ($op, $pad) = @_;
    my ($glob) = $op->name eq "rv2av" ? children($op) : ();
    return $glob && $glob->name eq "gv"
        && ($glob->isa("B::PADOP") ? $pad->ARRAYelt($glob->padix) : $glob->gv)->NAME eq "_";
}

# The scalars on the left of `my (...) = @_`, or nothing if the statement is another.
sub unpacked {
    my ($statement, $pad) = @_;
    return unless $statement->name eq "aassign";
    my (undef, @right) = children($statement->first);
    my (undef, @left) = children($statement->last);
    return unless @right == 1 and is_argument_array($right[0], $pad);
    return grep { $_->name eq "padsv" or $_->name eq "undef" } @left;
}

# [REQUIRED, TAKES_MORE, NAME...], from a sub's signature, or else from its `my (...) = @_`.
sub parameters {
    my $sub = B::svref_2object(shift);
    return [0, 1] if $sub->XSUB;
    my ($names, $pad) = $sub->PADLIST->ARRAY;
    my $name_of = sub { $_[0]->name eq "undef" ? "undef" : substr $names->ARRAYelt($_[0]->targ)->PV, 1 };
    my @ops = descendants($sub->ROOT);

    if (my ($check) = grep { $_->name eq "argcheck" } @ops) {
        my ($count, $optional, $slurps) = $check->aux_list($sub);
        my %named = map { $_->string($sub) => $name_of->($_) } grep { $_->name eq "argelem" } @ops;
        return [$count - $optional, !!$slurps, map { $named{$_} // "undef" } 0 .. $count - 1];
    }
    for my $op (@ops) {
        my @scalars = unpacked($op, $pad) or next;
        return [0, 1, map { $name_of->($_) } @scalars];
    }
    return [0, 1];
}

1;
