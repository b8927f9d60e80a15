#include "view/why/hang_words.h"

#include "model/script_frames.h"

const char *blocked_kind(const struct blocked_thread *wait)
{
	static const char *const futexes[] = {
		[FUTEX_KIND_OTHER] = "futex",	      [FUTEX_KIND_MUTEX] = "mutex",
		[FUTEX_KIND_RWLOCK] = "rwlock",	      [FUTEX_KIND_CONDITION] = "condition variable",
		[FUTEX_KIND_SEMAPHORE] = "semaphore", [FUTEX_KIND_BARRIER] = "barrier",
		[FUTEX_KIND_JOIN] = "join",
	};

	return futexes[wait->reason.futex_kind] ?: cause_name(wait->reason.cause);
}

/* A perf map has no lines, but a script's function is named with where it starts. */
static struct source_site site_in_name(struct resolver *resolver, const struct frame *frame)
{
	struct script_name script;

	if (!frame_read_script(frame, &script) || !script.file.length)
		return (struct source_site){ 0 };

	autofree char *file = xasprintf("%.*s", script.file.length, script.file.text);

	return (struct source_site){ .file = resolver_marker(resolver, file)->function,
				     .line = script.line };
}

struct source_site site_of_frame(struct resolver *resolver, const struct frame *frame)
{
	struct source_sites sites = resolver_sources(resolver, frame);
	const struct source_site *site =
		frame->site < sites.count ? &sites.items[frame->site] : NULL;

	return site && site->file && site->line ? *site : site_in_name(resolver, frame);
}
