#include "analysis/idle_time.h"

void out_idle_time(struct outbuf *out, struct idle_time idle)
{
	bool is_long = idle.time >= 1000000000;

	out_printf(out,
		   "Idle: %.3f %s in %zu thread%s that waited for work, set aside; "
		   "--show-idle keeps it",
		   (double)idle.time / (is_long ? 1e9 : 1e6), is_long ? "s" : "ms", idle.threads,
		   idle.threads == 1 ? "" : "s");
}

void report_idle_time(const struct reporter *reporter, struct idle_time idle)
{
	scoped(outbuf_free) struct outbuf line = { 0 };

	if (!idle.time)
		return;
	out_idle_time(&line, idle);
	report_warning(reporter, "%s", outbuf_string(&line));
}
