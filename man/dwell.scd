dwell takes perf's commands, flags, files and scripts. Beyond perf, it weighs call
paths by the time that they spend in system calls and in waits. To learn why a
program is slow or hangs, start with *dwell why*.

What perf has and dwell lacks is refused by name; *dwell help --refused* gives
the reasons. The defaults in _~/.perfconfig_ are obeyed. Through a link named
_perf_, dwell serves tools that call perf; through one named _trace_, it is
*dwell trace*.

# OPTIONS

These come before the command. *-v* after any command tells more on standard
error, such as the defaults that it took from _~/.perfconfig_.

*--no-pager*, *-p*, *--paginate*
	use no pager; or use one even if _pager.COMMAND_ is false

*--buildid-dir* DIR
	the build-id cache

*--debugfs-dir* DIR
	find tracefs in DIR/tracing

*--debug-file* FILE
	append the detail that *-v* adds to FILE; warnings and errors stay on
	standard error

*--debug* NAME[=LEVEL]
	the same as *-v* after the command

*--exec-path*, *--list-cmds*, *--list-opts*
	print the folder of the bundled scripts, the commands, or these options

*-v*, *--version*, *-vv*
	print the version; or that and the optional features

# ENVIRONMENT

*PERF_CONFIG*
	the only file of defaults to read; _/dev/null_ for none

*PERF_CONFIG_NOSYSTEM*, *PERF_CONFIG_NOGLOBAL*
	if true, _/etc/perfconfig_, or _~/.perfconfig_, is not read

*PERF_PAGER*, *PAGER*
	the pager for output to a terminal (default: less); *--no-pager* turns it off

*NO_COLOR*
	if it is not empty, there is no colour

*PERF_BUILDID_DIR*
	the build-id cache (default: ~/.debug)

*DEBUGINFOD_URLS*
	servers to ask for debug files, unless *--no-debuginfod* is given; without
	it, dwell uses no network

*DEBUGINFOD_TIMEOUT*
	the seconds for which a server may be silent (default: 5)

*DWELL_PATH_EVENTS*
	where *trace* opens the events that carry paths: *tasks*, which slows the start
	of each thread, or *cpus*, which sees every process and keeps only the program's
	paths (default: *cpus* on more than 4 CPUs, if the user may)

# EXIT STATUS

0 on success, and 1 after an error, or after reading what is left of a file that
is shorter than its own header says. A command that runs a program exits as that
program does.

# SEE ALSO

*perf_event_open*(2), and the manual in dwell's documentation folder, usually
_/usr/share/doc/dwell_.
