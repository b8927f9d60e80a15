# Times, and the names of system calls and errors.
package Perf::Trace::Util;

use strict;
use warnings;

use Exporter "import";

our @EXPORT = qw(avg nsecs nsecs_secs nsecs_nsecs clear_term);
# Only on request, since scripts written for perf may have their own.
our @EXPORT_OK = qw(nsecs_str syscall_name strerror);
our %EXPORT_TAGS = (all => [@EXPORT, @EXPORT_OK]);

my $SECOND = 1_000_000_000;

sub avg         { $_[0] / $_[1] }
sub nsecs       { $_[0] * $SECOND + $_[1] }
sub nsecs_secs  { $_[0] / $SECOND }
sub nsecs_nsecs { $_[0] % $SECOND }
sub nsecs_str   { sprintf "%5u.%09u", nsecs_secs($_[0] - nsecs_nsecs($_[0])), nsecs_nsecs($_[0]) }
sub clear_term  { print "\e[H\e[2J" }

# By the table of the recording's architecture; the number where that has no name.
sub syscall_name { Dwell::Host::ask("syscall_name", "", $_[0]) // $_[0] }

# Such as ENOENT, for an errno of either sign.
sub strerror { Dwell::Host::ask("errno_name", "", abs $_[0]) // "Unknown $_[0] errno" }

1;
