/* dwell version and dwell check: what tools ask before they choose perf's flags. */
#include <errno.h>
#include <strings.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "scripting/language.h"

/* perf names a feature by its library. Here it is on if dwell does what that library gives perf. */
static const struct build_feature {
	const char *name, *macro;
	bool is_on;
	const char *language; /* whose module decides instead */
} features[] = {
	{ "aio", "HAVE_AIO_SUPPORT", true },
	{ "babeltrace2-ctf-writer", "HAVE_BABELTRACE2_CTF_WRITER_SUPPORT", true },
	{ "bpf", "HAVE_LIBBPF_SUPPORT" },
	{ "bpf_skeletons", "HAVE_BPF_SKEL" },
	{ "debuginfod", "HAVE_DEBUGINFOD_SUPPORT", true },
	{ "dwarf", "HAVE_LIBDW_SUPPORT", true },
	{ "dwarf_getlocations", "HAVE_LIBDW_SUPPORT", true },
	{ "dwarf-unwind", "HAVE_DWARF_UNWIND_SUPPORT", true },
	{ "libbfd", "HAVE_LIBBFD_SUPPORT" },
	{ "libbpf-strings", "HAVE_LIBBPF_STRINGS_SUPPORT" },
	{ "libcapstone", "HAVE_LIBCAPSTONE_SUPPORT" },
	{ "libdw-dwarf-unwind", "HAVE_LIBDW_SUPPORT", true },
	{ "libelf", "HAVE_LIBELF_SUPPORT", true },
	{ "libLLVM", "HAVE_LIBLLVM_SUPPORT" },
	{ "libnuma", "HAVE_LIBNUMA_SUPPORT" },
	{ "libopencsd", "HAVE_CSTRACE_SUPPORT" },
	{ "libperl", "HAVE_LIBPERL_SUPPORT", .language = "perl" },
	{ "libpfm4", "HAVE_LIBPFM", true },
	{ "libpython", "HAVE_LIBPYTHON_SUPPORT", .language = "python" },
	{ "libslang", "HAVE_SLANG_SUPPORT", true },
	{ "libtraceevent", "HAVE_LIBTRACEEVENT", true },
	{ "libunwind", "HAVE_LIBUNWIND_SUPPORT" },
	{ "lzma", "HAVE_LZMA_SUPPORT", true },
	{ "numa_num_possible_cpus", "HAVE_LIBNUMA_SUPPORT" },
	{ "rust", "HAVE_RUST_SUPPORT" },
	{ "syscall_table", "HAVE_SYSCALL_TABLE_SUPPORT", true },
	{ "zlib", "HAVE_ZLIB_SUPPORT", true },
	{ "zstd", "HAVE_ZSTD_SUPPORT", true },
};

static bool can_run(const char *name)
{
	autofree char *home = NULL;
	const struct language *language;
	struct error *error = language_named(name, &language) ?: script_home(&home);
	bool loads = !error && language_can_load(home, language);

	error_free(error);
	return loads;
}

/* Tools match this line, spaces and all. Returns whether the feature is on. */
static bool describe(const struct build_feature *feature, struct outbuf *out)
{
	bool is_on = feature->language ? can_run(feature->language) : feature->is_on;

	out_printf(out, "%22s: [ %s ]  # %s\n", feature->name, is_on ? "on " : "OFF",
		   feature->macro);
	return is_on;
}

static struct error *run_version(struct invocation *invocation)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	bool shows_features = false;
	const struct option options[] = {
		OPTION_FLAG(0, "build-options", &shows_features,
			    "which of perf's optional features this dwell has"),
		OPTION_END,
	};

	TRY(options_parse("version [OPTIONS]", options, OPERANDS_NONE, &invocation->arguments));
	/* A tool that calls perf reads this to learn which output to expect. */
	out_text(&out, is_linked_as("perf") ? "perf version 6.1 (dwell " DWELL_VERSION ")\n"
					    : "dwell version " DWELL_VERSION "\n");
	if (shows_features || terminal_verbosity())
		for (size_t i = 0; i < ARRAY_SIZE(features); i++)
			describe(&features[i], &out);
	return sink_flush(terminal_output(), &out);
}

static const struct build_feature *feature_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (!strcasecmp(name, features[i].name) || !strcasecmp(name, features[i].macro))
			return &features[i];
	return NULL;
}

static struct error *run_check(struct invocation *invocation)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct arguments *operands = &invocation->arguments;
	bool quiet = false;
	const struct option options[] = {
		OPTION_FLAG('q', "quiet", &quiet, "answer by the exit status alone"),
		OPTION_END,
	};

	TRY(options_parse("check [OPTIONS] feature NAME[,NAME...]", options, OPERANDS_ANYWHERE,
			  operands));
	if (operands->count != 2 || strcmp(operands->words[0], "feature") != 0)
		return error_new("say what to check, as in 'dwell check feature zstd,libpython'");

	autofree char *names = xstrdup(operands->words[1]);

	for (char *rest = names, *name; (name = strsep(&rest, ","));) {
		const struct build_feature *feature = feature_named(name);

		if (!feature && !quiet)
			return error_new(
				"there is no feature '%s'; 'dwell version --build-options' "
				"lists them",
				name);
		invocation->status |= !feature || !describe(feature, &out);
	}
	return quiet ? NULL : sink_flush(terminal_output(), &out);
}

static const struct command version = { "version", "show dwell's version", run_version };
static const struct command check = { "check", "say whether dwell has a feature of perf's",
				      run_check };
REGISTER(dwell_commands, version);
REGISTER(dwell_commands, check);
