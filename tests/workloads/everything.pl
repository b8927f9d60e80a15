# A script for `dwell script -s` that prints a line for all that it is given.
sub process_event { print join(" ", map { length } @_[0 .. 3]), "\n" }
sub trace_unhandled { print join(" ", @_[0, 2 .. 6]), "\n" }
sub stat__interval { print "$_[0]\n" }
