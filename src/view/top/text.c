#include "view/top/text.h"

#include <ctype.h>

#include "view/report/report.h"

/* The figures in a warning change at each refresh, so it is known by the letters of its first line.
 */
static void tell_new_warnings(const struct notices *notices, struct intmap *told,
			      const struct reporter *reporter)
{
	vec_each(warning, &notices->warnings) {
		uint64_t kind = 0;

		for (const char *at = *warning; *at && *at != '\n'; at++)
			if (isalpha((unsigned char)*at))
				kind = hash_mix(kind, (uint8_t)*at);
		if (!intmap_put(told, kind, told))
			report_warning(reporter, "%s", *warning);
	}
}

static struct error *print_present(struct feed *feed, struct session **session,
				   struct report_options options, const struct sink *sink)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	struct session *earlier = *session;
	struct error *error = feed_open(feed, earlier, &options, session);

	pipeline_close(earlier);
	TRY(error);
	TRY(report_tables(*session, &options, sink));
	out_text(&out, "# The ");
	feed_describe(feed, *session, &options, &out);
	out_text(&out, "\n\n");
	return options.omits_comments ? NULL : sink_flush(sink, &out);
}

struct error *top_print(struct feed *feed, const struct report_options *options,
			const struct sink *sink, const struct reporter *reporter)
{
	scoped(close_session) struct session *session = NULL;
	scoped(intmap_free) struct intmap told = { 0 };

	while (feed_wait(feed)) {
		TRY(print_present(feed, &session, *options, sink));
		tell_new_warnings(feed_notices(feed), &told, reporter);
	}
	return NULL;
}
