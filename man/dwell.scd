dwell takes perf's commands, flags, files and scripts. Beyond perf, it weighs call
paths by the time that they spend in system calls and in waits. To learn why a
program is slow or hangs, start with *dwell why*.

A perf command or option that dwell lacks gives an error that names it;
*dwell help --refused* lists the reasons. dwell obeys the defaults in
_~/.perfconfig_. When run through a link named _perf_, dwell works with tools that
call perf. When run through a link named _trace_, it acts as *dwell trace*.

# OPTIONS

These come before the command. *-v* after any command prints more detail on
standard error, such as the defaults that it took from _~/.perfconfig_.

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
	the only configuration file to read; _/dev/null_ for none

*PERF_CONFIG_NOSYSTEM*, *PERF_CONFIG_NOGLOBAL*
	if true, dwell does not read _/etc/perfconfig_ or _~/.perfconfig_, respectively

*PERF_PAGER*, *PAGER*
	the pager for output to a terminal (default: less); *--no-pager* turns it off

*NO_COLOR*
	if it is not empty, there is no colour

*PERF_BUILDID_DIR*
	the build-id cache (default: ~/.debug)

*DEBUGINFOD_URLS*
	servers to ask for debug files, unless *--no-debuginfod* is given; if this
	is not set, dwell uses no network

*DEBUGINFOD_TIMEOUT*
	how many seconds to wait for a silent server (default: 5)

*DWELL_PATH_EVENTS*
	where *trace* opens the events that capture paths. *tasks* slows the start of
	each thread. *cpus* sees every process's paths, and keeps only the program's.
	The default is *cpus* on a machine with more than 4 CPUs, if the user has
	permission.

# EXIT STATUS

0 on success, and 1 after an error. It is also 1 if the file is shorter than its
own header says, although dwell reads what is there. A command that runs a program
exits with that program's status.

# SEE ALSO

*perf_event_open*(2), and the manual in dwell's documentation folder, usually
_/usr/share/doc/dwell_.
