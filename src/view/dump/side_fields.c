/* A dump's words for the records that `script` has none for, or others. */
#include "format/counter_records.h"
#include "view/dump/fields.h"
#include "view/script/side_records.h"

/* How perf ends a record that its report has no use for. */
#define UNUSED_MARK ": unhandled!"

enum field_form {
	FORM_UNSIGNED = 'u',
	FORM_SIGNED = 'd',
	FORM_HEX = 'x',
};

/*
 * Fills a pattern from the body. "%8u" is a field of 8 bytes in that form. It stops at the line in
 * which the body ends, as older recorders wrote fewer fields.
 */
static void out_pattern(struct outbuf *out, const char *pattern, struct cursor *body)
{
	size_t line = out->size;

	for (const char *at = pattern; *at; at++) {
		if (*at != '%') {
			line = *at == '\n' ? out->size : line;
			out_char(out, *at);
			continue;
		}

		uint64_t value = at[1] == '8'	? cursor_u64(body)
				 : at[1] == '4' ? cursor_u32(body)
						: cursor_u8(body);

		if (body->overrun) {
			out->size = line;
			return;
		}
		if (at[2] == FORM_UNSIGNED)
			out_unsigned(out, value);
		else if (at[2] == FORM_SIGNED)
			out_signed(out, at[1] == '8' ? (int64_t)value : (int32_t)value);
		else
			out_printf(out, "%#" PRIx64, value);
		at += 2;
	}
}

static bool is_sound(struct outbuf *out, struct error *damage)
{
	if (!damage)
		return true;
	out_text(out, " (damaged)");
	error_free(damage);
	return false;
}

static void out_cpus(struct outbuf *out, struct cursor body)
{
	counted_cpus cpus = { 0 };
	size_t count = is_sound(out, decode_cpu_map(body, &cpus)) ? cpus.count : 0;

	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first;
		     last + 1 < count && cpus.items[last + 1] - 1 == cpus.items[last];)
			last++;
		out_printf(out, "%s%" PRId32, first ? "," : "", cpus.items[first]);
		if (last > first)
			out_printf(out, "-%" PRId32, cpus.items[last]);
	}
	vec_free(&cpus);
}

static void out_threads(struct outbuf *out, struct cursor body)
{
	counted_threads threads = { 0 };

	if (is_sound(out, decode_thread_map(body, &threads))) {
		out_printf(out, " nr: %zu thread%s: ", threads.count, threads.count > 1 ? "s" : "");
		vec_each(thread, &threads)
			out_printf(out, "%s%" PRId32, thread == threads.items ? "" : ", ",
				   thread->tid);
	}
	vec_free(&threads);
}

static void out_ids(struct outbuf *out, struct cursor body)
{
	uint64_t count = cursor_u64(&body);

	out_printf(out, " nr: %" PRIu64, count);
	for (; count && !body.overrun; count--)
		out_pattern(out, "\n ... id: %8u  idx: %8u  cpu: %8d  tid: %8d", &body);
}

static void out_event_update(struct outbuf *out, struct cursor body)
{
	uint64_t kind = cursor_u64(&body), bits;
	double scale;

	out_pattern(out, "\n... id:    %8u\n... ", &body);
	if (kind == UPDATE_UNIT || kind == UPDATE_NAME) {
		out_text(out, kind == UPDATE_UNIT ? "unit:  " : "name:  ");
		out_escaped_bytes(out, record_name(&body));
	} else if (kind == UPDATE_SCALE) {
		bits = cursor_u64(&body);
		memcpy(&scale, &bits, sizeof(scale));
		out_printf(out, "scale: %f", scale);
	} else if (kind == UPDATE_CPUS) {
		out_cpus(out, body);
	} else {
		out_text(out, "unknown type");
	}
}

static void out_counter_config(struct outbuf *out, struct cursor body)
{
	/* By their tags. */
	static const char *const names[] = { "aggr_mode", "interval", "scale" };
	static const size_t order[] = { 0, 2, 1 };
	struct words terms = cursor_words(&body, cursor_u64(&body), 2);
	uint64_t values[ARRAY_SIZE(names)] = { 0 };

	for (size_t at = 0; at < terms.count; at += 2)
		if (words_at(terms, at) < ARRAY_SIZE(names))
			values[words_at(terms, at)] = words_at(terms, at + 1);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		out_printf(out, "\n... %-9s %" PRIu64, names[order[i]], values[order[i]]);
}

static void out_round_end(struct outbuf *out, struct cursor body)
{
	struct counter_round_end end;

	if (is_sound(out, decode_counter_round_end(body, &end)))
		out_printf(out, "\n... time %" PRIu64 ", type %s", end.time,
			   end.is_final ? "FINAL" : "INTERVAL");
}

static void out_read(struct outbuf *out, const struct event *event, struct cursor body)
{
	static const struct {
		uint64_t bit;
		const char *pattern;
	} parts[] = {
		{ PERF_FORMAT_TOTAL_TIME_ENABLED, "\n... time enabled : %8u" },
		{ PERF_FORMAT_TOTAL_TIME_RUNNING, "\n... time running : %8u" },
		{ PERF_FORMAT_ID, "\n... id           : %8u" },
		{ PERF_FORMAT_LOST, "\n... lost         : %8u" },
	};

	out_pattern(out, ": %4d %4d ", &body);
	out_name(out, event ? event->name : "unknown");
	out_pattern(out, " %8u", &body);
	for (size_t i = 0; event && i < ARRAY_SIZE(parts); i++)
		if (event->attr.read_format & parts[i].bit)
			out_pattern(out, parts[i].pattern, &body);
}

static void out_aux(struct outbuf *out, struct cursor body)
{
	out_pattern(out, " offset: %8x size: %8x", &body);

	uint64_t flags = cursor_u64(&body);

	out_printf(out, " flags: %#" PRIx64 " [%s%s%s]", flags,
		   flags & PERF_AUX_FLAG_TRUNCATED ? "T" : "",
		   flags & PERF_AUX_FLAG_OVERWRITE ? "O" : "",
		   flags & PERF_AUX_FLAG_PARTIAL ? "P" : "");
}

static const struct side_layout {
	const char *pattern; /* of its first fields */
	void (*write)(struct outbuf *out, struct cursor body);
	const char *end;
} layouts[RECORD_TYPE_COUNT] = {
	[PERF_RECORD_LOST] = { ": id:%8u: lost:%8u" },
	[PERF_RECORD_THROTTLE] = { "", .end = UNUSED_MARK },
	[PERF_RECORD_UNTHROTTLE] = { "", .end = UNUSED_MARK },
	[PERF_RECORD_READ] = { "" },
	[PERF_RECORD_AUX] = { "", out_aux },
	[PERF_RECORD_ITRACE_START] = { " pid: %4u tid: %4u" },
	[PERF_RECORD_LOST_SAMPLES] = { "" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { " hw_id: %8x" },
	[RECORD_CALLCHAIN_DEFERRED] = { " cookie: %8x nr: %8u" },
	[RECORD_ID_INDEX] = { "", out_ids },
	[RECORD_AUXTRACE_INFO] = { " type: %4u" },
	[RECORD_AUXTRACE] = { " size: %8x  offset: %8x  ref: %8x  idx: %4u  tid: %4d  cpu: %4d" },
	[RECORD_THREAD_MAP] = { "", out_threads, "\n" UNUSED_MARK },
	[RECORD_CPU_MAP] = { ": ", out_cpus, "\n" UNUSED_MARK },
	[RECORD_STAT_CONFIG] = { "", out_counter_config, "\n" UNUSED_MARK },
	[RECORD_STAT] = { "\n... id %8u, cpu %4d, thread %4d"
			  "\n... value %8u, enabled %8u, running %8u",
			  .end = "\n" UNUSED_MARK },
	[RECORD_STAT_ROUND] = { "", out_round_end, "\n" UNUSED_MARK },
	[RECORD_EVENT_UPDATE] = { "", out_event_update },
	[RECORD_TIME_CONV] = { "\n... Time Shift      %8u\n... Time Muliplier  %8u"
			       "\n... Time Zero       %8u\n... Time Cycles     %8u"
			       "\n... Time Mask       %8x\n... Cap Time Zero   %1u"
			       "\n... Cap Time Short  %1u",
			       .end = "\n" UNUSED_MARK },
	[RECORD_FINISHED_INIT] = { "", .end = UNUSED_MARK },
};

void dump_side_fields(struct outbuf *out, struct resolver *resolver, const struct sample *sample)
{
	const struct record *record = &sample->record;
	const struct side_layout *layout = &layouts[record->type];
	struct cursor body = record_body(record);

	if (layout->pattern) {
		out_printf(out, "PERF_RECORD_%s", record_type_name(record->type));
		out_pattern(out, layout->pattern, &body);
	} else {
		out_side_record(out, resolver, sample);
	}
	if (layout->write)
		layout->write(out, body);
	else if (record->type == PERF_RECORD_READ)
		out_read(out, record->event, body);
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		out_printf(out, ": id:%" PRIu64 ": lost samples :%" PRIu64, record->id,
			   record_lost_count(record));
	out_text(out, layout->end ?: "");
	out_char(out, '\n');
}
