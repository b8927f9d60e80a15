#include "capture/runtime_support.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/files.h"

#define NODE_FLAGS "--perf-basic-prof --interpreted-frames-native-stack"
#define JAVA_FLAGS "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"

enum {
	FIRST_JAVA_WITH_MAP = 17,
	LONGEST_RELEASE_FILE = 64 << 10,
};

/* Each word ends in a NUL. Their order tells them from those that a user typed as advised. */
static const char java_words[] = "-XX:+PreserveFramePointer\0-XX:+UnlockDiagnosticVMOptions\0"
				 "-XX:+DumpPerfMapAtExit";

static const struct runtime_recipe {
	const char *name, *variable, *options;
	const char *files[4];
	const char *other_variables[3]; /* that it takes options from */
	const char *decisions[6];	/* patterns; see runtime_options_decide() */
} recipes[RUNTIME_KIND_COUNT] = {
	[RUNTIME_PYTHON] = { "Python",
			     "PYTHONPERFSUPPORT",
			     "1",
			     { "python*", "libpython3*" },
			     { "PYTHON_PERF_JIT_SUPPORT", "PYTHON_JIT" },
			     /* Python would turn its JIT off, and warn of that. */
			     { "*-X perf*", "*-Xperf*", "*PYTHONPERFSUPPORT=?*",
			       "*PYTHON_PERF_JIT_SUPPORT=[1-9]*", "*PYTHON_JIT=1*" } },
	[RUNTIME_NODE] = { "Node.js",
			   "NODE_OPTIONS",
			   NODE_FLAGS,
			   { "node", "nodejs", "libnode.so*" },
			   .decisions = { "*-perf[-_]basic[-_]prof*", "*-perf[-_]prof*",
					  "*--jitless*" } },
	/* Java of any age may read this, and one before 17 would refuse to start. */
	[RUNTIME_JAVA] = { "Java",
			   "JAVA_TOOL_OPTIONS",
			   "-XX:+IgnoreUnrecognizedVMOptions " JAVA_FLAGS,
			   { "libjvm.so" },
			   { "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS" },
			   { "*DumpPerfMapAtExit*" } },
};

static bool matches_any(const char *const *patterns, const char *text)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, text, 0))
			return true;
	return false;
}

enum runtime_kind runtime_kind_of_file(const char *path)
{
	enum runtime_kind kind = 0;

	while (kind < RUNTIME_KIND_COUNT && !matches_any(recipes[kind].files, basename(path)))
		kind++;
	return kind;
}

bool runtime_options_decide(enum runtime_kind kind, const char *options)
{
	return matches_any(recipes[kind].decisions, options);
}

static bool variable_decides(enum runtime_kind kind, const char *name)
{
	autofree char *setting = xasprintf("%s=%s", name, getenv(name) ?: "");

	return runtime_options_decide(kind, setting);
}

static bool user_has_decided(enum runtime_kind kind, char *const *words)
{
	scoped(outbuf_free) struct outbuf line = { 0 };

	for (const char *const *name = recipes[kind].other_variables; *name; name++)
		if (variable_decides(kind, *name))
			return true;
	for (; *words; words++)
		out_printf(&line, " %s", *words);
	return variable_decides(kind, recipes[kind].variable) ||
	       runtime_options_decide(kind, outbuf_string(&line));
}

/* 0 unless the command is the launcher of a JDK or a JRE. Java 8 calls itself 1.8. */
static long java_version_of(const char *command)
{
	static const char key[] = "JAVA_VERSION=\"";
	autofree char *program =
		strcmp(basename(command), "java") ? NULL : program_of_command(command);
	scoped(outbuf_free) struct outbuf release = { 0 };

	if (!program)
		return 0;
	*strrchr(program, '/') = '\0';

	autofree char *path = xasprintf("%s/../release", program);

	error_free(read_file(path, LONGEST_RELEASE_FILE, &release));

	const char *version = strstr(outbuf_string(&release), key);

	return version ? strtol(version + strlen(key), NULL, 10) : 0;
}

static char *setting_of(const struct runtime_recipe *recipe)
{
	const char *own = getenv(recipe->variable) ?: "";

	return xasprintf("%s=%s%s%s", recipe->variable, recipe->options, *own ? " " : "", own);
}

void runtime_support_plan(struct runtime_support *support, char *const *words)
{
	long java_version = java_version_of(words[0]);

	for (enum runtime_kind kind = 0; kind < RUNTIME_KIND_COUNT; kind++) {
		support->is_on[kind] = !user_has_decided(kind, words);
		if (kind == RUNTIME_JAVA && java_version) {
			support->is_on[kind] &= java_version >= FIRST_JAVA_WITH_MAP;
			support->is_java_command = support->is_on[kind];
		} else if (support->is_on[kind]) {
			vec_push(&support->settings, setting_of(&recipes[kind]));
		}
	}
	vec_push(&support->settings, NULL);
	vec_push(&support->words, *words++);
	if (support->is_java_command)
		for (const char *word = java_words; word < java_words + sizeof(java_words);
		     word += strlen(word) + 1)
			vec_push(&support->words, (char *)word);
	for (; *words; words++)
		vec_push(&support->words, *words);
	vec_push(&support->words, NULL);
}

void runtime_support_free(struct runtime_support *support)
{
	vec_each(setting, &support->settings)
		free(*setting);
	vec_free(&support->settings);
	vec_free(&support->words);
}

void runtime_support_describe(const struct runtime_support *support, enum runtime_kind kind,
			      struct outbuf *out)
{
	out_printf(out, "%s (by %s)", recipes[kind].name,
		   kind == RUNTIME_JAVA && support->is_java_command ? "-XX options"
								    : recipes[kind].variable);
}

void runtime_support_hide_words(struct outbuf *arguments)
{
	char *all = (char *)arguments->data;
	size_t start = arguments->size ? strnlen(all, arguments->size) + 1 : 0;
	size_t end = start + sizeof(java_words);

	if (end > arguments->size || memcmp(all + start, java_words, sizeof(java_words)))
		return;
	memmove(all + start, all + end, arguments->size - end);
	arguments->size -= sizeof(java_words);
}

const char *runtime_command(enum runtime_kind kind)
{
	static const char *const commands[RUNTIME_KIND_COUNT] = {
		[RUNTIME_PYTHON] = "'python -X perf' (3.12 or later)",
		[RUNTIME_NODE] = "'node " NODE_FLAGS "'",
		[RUNTIME_JAVA] = "'java " JAVA_FLAGS "'",
	};

	return commands[kind];
}
