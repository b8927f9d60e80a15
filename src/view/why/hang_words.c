#include "view/why/hang_words.h"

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

struct source_site site_of_frame(struct resolver *resolver, const struct frame *frame)
{
	struct source_sites sites = resolver_sources(resolver, frame);
	const struct source_site *site =
		frame->site < sites.count ? &sites.items[frame->site] : NULL;

	return site && site->file && site->line ? *site : (struct source_site){ 0 };
}
