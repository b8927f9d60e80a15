#include "cli/refusals.h"

#include "base/text.h"

#define BPF "dwell loads no BPF"
#define GUESTS "dwell does not look into guests; run it in the guest"
#define HARDWARE_TRACE "dwell does not record or decode hardware trace"
#define NO_GUESSING "it guesses at stacks; '--call-graph unwind' records whole ones"
#define NO_WEB_PAGES "the help is in man pages and Markdown"
#define UNCORE "it needs a server's uncore PMUs; 'dwell stat -e' counts their events"

static const struct perf_refusal {
	const char *command, *words, *reason;
} refusals[] = {
	{ "", "bench", "it holds benchmarks of the kernel, and profiles nothing" },
	{ "", "c2c", "it is not built; 'dwell report --mem-mode' shows where loads were served" },
	{ "", "daemon",
	  "use 'dwell record --switch-output' or '--keep-last' under a service manager" },
	{ "", "ftrace", "use 'dwell probe' or 'dwell record --calls', which need no ftrace" },
	{ "", "iostat", UNCORE },
	{ "", "kvm", GUESTS },
	{ "", "kwork", "record the irq and workqueue tracepoints, and use 'dwell sql'" },
	{ "", "mem", "use 'dwell record -d -W -e EVENT', then 'dwell report --mem-mode'" },
	{ "", "test", "it runs perf's own tests" },
	{ "", "timechart", "use 'dwell sched record', then 'dwell report --html' for a timeline" },
	{ "", "--html-path", NO_WEB_PAGES },
	{ "annotate", "--itrace", HARDWARE_TRACE },
	{ "annotate", "--data-type --code-with-type --type-stat --insn-stat",
	  "dwell does not work out the types of data; 'dwell report --mem-mode' names the "
	  "variables" },
	{ "archive", "--unpack", "unpack it with tar, and give that folder as --symfs" },
	{ "buildid-cache", "-k --kcore",
	  "the kernel's code is read from its image; give --vmlinux" },
	{ "buildid-cache", "--debuginfod", "debug files are fetched when a command needs them" },
	{ "diff", "--cycles-hist --stream",
	  "dwell does not compare branch records; 'dwell report --total-cycles' shows one "
	  "recording's" },
	{ "help", "-i --info -w --web", NO_WEB_PAGES },
	{ "inject", "--itrace --strip", HARDWARE_TRACE },
	{ "inject", "--guest-data --guestmount --vm-time-correlation", GUESTS },
	{ "list", "--cputype", "--unit chooses a PMU" },
	{ "lock", "report info",
	  "it needs a kernel with lockdep; 'dwell lock contention' with -l or -t lists the locks "
	  "and threads that waited" },
	{ "lock contention", "-o --lock-owner",
	  "without BPF, the kernel does not say who owns a lock" },
	{ "lock contention", "-G --cgroup-filter --lock-cgroup",
	  "without BPF, waits do not have their cgroup" },
	{ "lock contention", "-J --inject-delay", "it takes BPF to slow locks down" },
	{ "probe", "--cache", "dwell keeps no cache of probes; -D prints one for later use" },
	{ "probe", "--bootconfig",
	  "-D prints the kernel's syntax, which kprobe_event= takes at boot" },
	{ "probe", "--range", "give -V each line in question" },
	{ "probe", "--symfs --target-ns", "give -x the whole path, such as /proc/PID/root/bin/sh" },
	{ "record", "-S --snapshot --aux-sample", HARDWARE_TRACE },
	{ "record", "--kcore",
	  "the copy serves hardware trace; the kernel's symbols are kept without it" },
	{ "record", "--debuginfod",
	  "dwell fetches debug files as it reads; give it to report, script or annotate" },
	{ "record", "--setup-filter --clang-opt --clang-path", BPF },
	{ "report", "--itrace", HARDWARE_TRACE },
	{ "report", "--gtk", "dwell has no GTK browser; use --tui or --html" },
	{ "report", "--stitch-lbr", NO_GUESSING },
	{ "report", "--samples", "'dwell script -S SYMBOL' lists a row's samples" },
	{ "report", "--show-ref-call-graph", "each event is shown with its own stacks only" },
	{ "sched", "replay", "it runs a simulation, and profiles nothing" },
	{ "script",
	  "--call-trace --call-ret-trace --insn-trace --xed --graph-function --max-blocks",
	  HARDWARE_TRACE },
	{ "script", "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux",
	  GUESTS },
	{ "script", "--stitch-lbr", NO_GUESSING },
	{ "script", "--dump-unsorted-raw-trace", "use -D" },
	{ "stat", "-b --bpf-prog --bpf-counters --bpf-attr-map", BPF },
	{ "stat", "--smi-cost",
	  "it changes a setting of the whole machine; '-e msr/smi/' counts the interrupts" },
	{ "stat", "--iostat", UNCORE },
	{ "stat", "--record-tpebs --tpebs-mode",
	  "they serve Intel's own metrics, which dwell lacks" },
	{ "top", "-b --branch-any -j --branch-filter --branch-history",
	  "use 'dwell record -b', then 'dwell report -b'" },
	{ "top", "--switch-on --switch-off --show-on-off-events",
	  "a refresh reads only the recent past; record, and give it to 'dwell report'" },
	{ "top", "--stitch-lbr", NO_GUESSING },
	{ "top", "-D --dump-symtab", "it debugs perf's symbol tables" },
	{ "top", "--sym-annotate", "choose the function in the browser" },
	{ "trace", "--bpf-summary --force-btf --map-dump", BPF },
	{ "trace", "--tool_stats", "it counts look-ups that only perf makes" },
	{ "trace", "--kernel-syscall-graph",
	  "a call's stack is taken as it begins; 'dwell report --weight off-cpu' shows where the "
	  "kernel waited" },
	{ "trace record", "--duration --failure --summary",
	  "every call is recorded; give it to 'dwell trace -i FILE'" },
};

/* "sched record" takes the options of "record", and "sched latency" those of "sched". */
static bool is_about(const struct perf_refusal *refusal, const char *command)
{
	const char *rest = after_prefix(command, refusal->command);

	if (ends_with(command, " record"))
		return (rest && !*rest) || !strcmp(refusal->command, "record");
	return rest && (!*rest || *rest == ' ');
}

const char *refusal_reason(const char *command, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (is_about(&refusals[i], command) && has_word(refusals[i].words, word))
			return refusals[i].reason;
	return NULL;
}

bool refusal_starts_with(const char *command, const char *start)
{
	/* Only a long option's start has two dashes. */
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (is_about(&refusals[i], command) && strstr(refusals[i].words, start))
			return true;
	return false;
}

void refusals_describe(struct outbuf *out)
{
	out_text(out, "| command | refused | why |\n| --- | --- | --- |\n");
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		const struct perf_refusal *refusal = &refusals[i];

		out_printf(out, "| `%s` | `%s` | %s |\n",
			   *refusal->command ? refusal->command : "dwell", refusal->words,
			   refusal->reason);
	}
}
