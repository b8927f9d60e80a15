#include "pipeline/runtime_hint.h"

#include "base/text.h"
#include "capture/runtime_support.h"

enum {
	NOTABLE_PERCENT = 25,
	FIRST_PYTHON_WITH_MAP = 12,
};

static bool can_name_functions(enum runtime_kind kind, const char *file)
{
	const char *version = strstr(file, "python3.");

	return kind != RUNTIME_PYTHON ||
	       (version && strtol(version + strlen("python3."), NULL, 10) >= FIRST_PYTHON_WITH_MAP);
}

void runtime_hint_report(const struct session *session, const struct resolver_tally *tally)
{
	uint64_t frames[RUNTIME_KIND_COUNT] = { 0 }, compiled = 0;
	enum runtime_kind chief = 0;

	for (size_t at = 1; at < tally->binaries.count; at++) {
		const struct binary *binary = binaries_at(session->binaries, at - 1);
		struct frame_counts counts = tally->binaries.items[at];

		if (!counts.all)
			continue;
		if (binary->identity.kind == BINARY_JIT) {
			if (counts.unnamed < counts.all)
				return;
			compiled += counts.all;
			continue;
		}

		enum runtime_kind kind = runtime_kind_of_file(binary->short_name);

		if (kind == RUNTIME_KIND_COUNT || !can_name_functions(kind, binary->short_name))
			continue;
		frames[kind] += counts.all;
		chief = frames[kind] > frames[chief] ? kind : chief;
	}
	if (frames[chief] &&
	    percent_of(frames[chief] + compiled, session->quality.frames) >= NOTABLE_PERCENT)
		report_warning(session->reporter,
			       "the program's own functions have no names; use 'dwell record "
			       "--runtime-names', or --call-graph unwind and %s",
			       runtime_command(chief));
}
