/* --to-pprof: a profile as gzipped profile.proto. */
#include <ctype.h>
#include <zlib.h>

#include "analysis/chains/idle_spans.h"
#include "analysis/counters/counters.h"
#include "analysis/profile/profile.h"
#include "analysis/profile/profile_texts.h"
#include "analysis/profile/tally_unit.h"
#include "export/export.h"
#include "export/pprof/protobuf.h"
#include "export/pprof/tables.h"
#include "format/output.h"
#include "pipeline/pipeline.h"

enum {
	VALUE_TYPE_NAME = 1,
	VALUE_TYPE_UNIT,
};

enum {
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES,
	SAMPLE_LABEL,
};

enum {
	LABEL_FIELD_KEY = 1,
	LABEL_FIELD_TEXT,
	LABEL_FIELD_NUMBER,
	LABEL_FIELD_UNIT,
};

enum {
	GZIP_WINDOW = MAX_WBITS + 16,
	GZIP_MEMORY_LEVEL = 8,
	GZIP_CHUNK = 1 << 16,
};

/* Each tally with entries has two columns, a count and a weight: events do not add up. */
struct pprof {
	struct session *session;
	struct atomic_file file;
	z_stream gzip;
	struct pprof_tables *tables;
	VEC(const struct tally *) tallies;
	struct intmap column_names; /* by their place in the string table */
	bool has_exact_user_frames, has_arguments;
	struct outbuf out, message, part;
};

static void pprof_free(struct pprof *pprof)
{
	atomic_file_close(&pprof->file);
	deflateEnd(&pprof->gzip);
	pprof_tables_free(pprof->tables);
	vec_free(&pprof->tallies);
	intmap_free(&pprof->column_names);
	outbuf_free(&pprof->out);
	outbuf_free(&pprof->message);
	outbuf_free(&pprof->part);
}

static struct error *write_out(struct pprof *pprof, int flush)
{
	z_stream *gzip = &pprof->gzip;
	uint8_t chunk[GZIP_CHUNK];

	gzip->next_in = (uint8_t *)pprof->out.data;
	gzip->avail_in = (unsigned)pprof->out.size;
	pprof->out.size = 0;
	do {
		gzip->next_out = chunk;
		gzip->avail_out = sizeof(chunk);
		deflate(gzip, flush);
		TRY(sink_write(&pprof->file.sink, chunk, sizeof(chunk) - gzip->avail_out));
	} while (!gzip->avail_out);
	return NULL;
}

static const char *unit_of(const struct tally *tally)
{
	if (tally_unit(tally) == UNIT_NANOSECONDS)
		return "nanoseconds";
	return tally->weight->unit == UNIT_BYTES ? "bytes" : "count";
}

/* Profile stores join these names with colons, and know CPU time as "cpu". */
static void spell_weight(struct outbuf *name, const struct tally *tally)
{
	const char *argument = strchr(tally->weight_name, ':');

	if (tally_is_cpu_time(tally))
		out_text(name, "cpu");
	else
		out_text(name, tally->event ? tally->event->name : tally->weight_name);
	if (tally->event && argument)
		out_text(name, argument);
	for (size_t i = 0; i < name->size; i++)
		if (!isalnum((unsigned char)name->data[i]))
			name->data[i] = '_';
}

/* The string of a name that no other column has. */
static uint64_t claim_column(struct pprof *pprof, const char *wanted, const char *suffix)
{
	autofree char *name = xasprintf("%s%s", wanted, suffix);
	uint64_t string = pprof_string(pprof->tables, name);

	for (size_t n = pprof->column_names.count; intmap_put(&pprof->column_names, string, pprof);
	     n++) {
		autofree char *numbered = xasprintf("%s_%zu", name, n);

		string = pprof_string(pprof->tables, numbered);
	}
	return string;
}

static void write_value_type(struct pprof *pprof, unsigned field, uint64_t name, const char *unit)
{
	proto_number(&pprof->message, VALUE_TYPE_NAME, name);
	proto_number(&pprof->message, VALUE_TYPE_UNIT, pprof_string(pprof->tables, unit));
	proto_nest(&pprof->out, field, &pprof->message);
}

static void write_columns(struct pprof *pprof, const struct tally *tally)
{
	scoped(outbuf_free) struct outbuf spelling = { 0 };

	spell_weight(&spelling, tally);

	const char *name = outbuf_string(&spelling);
	uint64_t counts = pprof->tallies.count > 1 ? claim_column(pprof, name, "_samples")
						   : claim_column(pprof, "samples", "");
	uint64_t weights = claim_column(pprof, name, "");

	write_value_type(pprof, PROFILE_SAMPLE_TYPE, counts, "count");
	write_value_type(pprof, PROFILE_SAMPLE_TYPE, weights, unit_of(tally));
	if (tally != pprof->tallies.items[0])
		return;
	write_value_type(pprof, PROFILE_PERIOD_TYPE, weights, unit_of(tally));
	proto_number(&pprof->out, PROFILE_PERIOD, tally->total.weight / (tally->total.count ?: 1));
	proto_number(&pprof->out, PROFILE_DEFAULT_SAMPLE_TYPE, weights);
}

/* Without a tie to the wall clock, the recording is taken to have ended when its file did. */
static void write_times(struct pprof *pprof)
{
	const struct header *header = pprof->session->header;
	const struct quality *quality = &pprof->session->quality;
	const struct filter *filter = pprof->session->filter;
	uint64_t first = MIN(filter_first_time(filter, quality->first_time), quality->last_time);
	uint64_t span = quality->last_time - first;
	uint64_t end = (uint64_t)MAX(header->modified, 0) * NS_PER_SECOND;

	proto_number(&pprof->out, PROFILE_TIME,
		     header->clock.known && first
			     ? header->clock.wall_ns + (first - header->clock.clock_ns)
			     : end - MIN(span, end));
	proto_number(&pprof->out, PROFILE_DURATION,
		     filter_overlap(filter, first, quality->last_time));
}

static void add_label(struct pprof *pprof, const char *key, unsigned kind, uint64_t value)
{
	proto_number(&pprof->part, LABEL_FIELD_KEY, pprof_string(pprof->tables, key));
	proto_number(&pprof->part, kind, value);
	proto_nest(&pprof->message, SAMPLE_LABEL, &pprof->part);
}

static void add_text_label(struct pprof *pprof, const char *key, const char *text)
{
	if (text && *text)
		add_label(pprof, key, LABEL_FIELD_TEXT, pprof_string(pprof->tables, text));
}

/* pprof shows numbers in decimal, and drops a zero that has no unit. */
static void add_declared_label(struct pprof *pprof, const struct label *label,
			       union label_value value)
{
	if (!label_is_set(label, value))
		return;
	if (label->type == LABEL_TEXT) {
		add_text_label(pprof, label->name, value.text);
	} else if (label->type == LABEL_ADDRESS) {
		autofree char *text = xasprintf("%#" PRIx64, value.address);

		add_text_label(pprof, label->name, text);
	} else {
		proto_number(&pprof->part, LABEL_FIELD_UNIT,
			     pprof_string(pprof->tables, label->name));
		add_label(pprof, label->name, LABEL_FIELD_NUMBER,
			  (uint64_t)label_number(label, value));
	}
}

static void add_labels(struct pprof *pprof, const struct tally *tally,
		       const struct profile_entry *entry)
{
	add_text_label(pprof, "event", tally->event ? entry->event->name : NULL);
	add_text_label(pprof, "thread", entry->comm);
	add_text_label(pprof, ARGUMENTS_TEXT, pprof->has_arguments ? entry->texts->text : NULL);
	if (entry->thread && entry->thread->tid > 0) {
		add_label(pprof, "pid", LABEL_FIELD_NUMBER, (uint64_t)entry->thread->pid);
		add_label(pprof, "tid", LABEL_FIELD_NUMBER, (uint64_t)entry->thread->tid);
	}
	for (unsigned i = 0; i < tally->weight->label_count; i++)
		add_declared_label(pprof, &tally->weight->labels[i], entry->labels[i]);
}

/* The unwinder and branch records give an address within each call; chains, the one after it. */
static bool has_exact_user_frames(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_STACK_USER) ||
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static void add_locations(struct pprof *pprof, const struct tally *tally, const struct stack *stack)
{
	bool is_exact =
		tally->event ? has_exact_user_frames(tally->event) : pprof->has_exact_user_frames;

	for (uint32_t i = 0; stack && i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		const struct frame *callee = i ? stack->frames[i - 1] : NULL;

		/* An inlined call's location has its callers at the same address too. */
		if (callee && callee->is_inlined && frame->site)
			continue;

		bool is_return_address = callee && callee->level == frame->level && frame->binary &&
					 (frame->level != '.' || !is_exact);

		out_varint(&pprof->part, pprof_location(pprof->tables, frame, is_return_address));
	}
	proto_nest(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
}

static struct error *write_samples(struct pprof *pprof, const struct tally *tally)
{
	vec_each(entry, &tally->entries) {
		add_locations(pprof, tally, (*entry)->stack);
		vec_each(column, &pprof->tallies) {
			out_varint(&pprof->part, *column == tally ? (*entry)->amount.count : 0);
			out_varint(&pprof->part, *column == tally ? (*entry)->amount.weight : 0);
		}
		proto_nest(&pprof->message, SAMPLE_VALUES, &pprof->part);
		add_labels(pprof, tally, *entry);
		proto_nest(&pprof->out, PROFILE_SAMPLE, &pprof->message);
		if (pprof->out.size >= GZIP_CHUNK)
			TRY(write_out(pprof, Z_NO_FLUSH));
	}
	return NULL;
}

static struct error *choose_tallies(struct pprof *pprof, struct tallies tallies)
{
	for (const struct tally *tally = tallies.items; tally < tallies.items + tallies.count;
	     tally++) {
		if (tally->total.weight > INT64_MAX)
			return error_new(
				"the total of %s does not fit in pprof's 63 bits; --weight "
				"samples counts samples instead",
				tally->weight_name);
		if (tally->entries.count)
			vec_push(&pprof->tallies, tally);
	}
	/* Even an empty profile has columns. */
	if (!pprof->tallies.count && tallies.count)
		vec_push(&pprof->tallies, tallies.items);
	return NULL;
}

static struct error *write_profile(struct pprof *pprof, struct export_totals *totals)
{
	if (deflateInit2(&pprof->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	vec_each(tally, &pprof->tallies)
		write_columns(pprof, *tally);
	write_times(pprof);
	vec_each(tally, &pprof->tallies) {
		TRY(write_samples(pprof, *tally));
		totals->samples += (*tally)->total.count;
	}
	pprof_write_locations(pprof->tables);
	pprof_write_mappings(pprof->tables);
	TRY(write_out(pprof, Z_FINISH));
	totals->bytes = pprof->gzip.total_out;
	return NULL;
}

struct error *export_pprof(struct session *session, const struct export_options *options,
			   struct export_totals *totals)
{
	const struct header *header = session->header;
	const char *text = ARGUMENTS_TEXT;
	const struct profile_options kept = { KEEP_COMM | KEEP_THREAD | KEEP_STACK | KEEP_EVENT,
					      ALL_LABELS, .texts = { &text, options->arguments } };
	scoped(free_profile) struct profile *profile = profile_new(session, &kept);
	scoped(pprof_free) struct pprof pprof = { session, .has_arguments = options->arguments };
	struct consumer *consumers[2];
	struct tallies tallies;

	pprof.tables = pprof_tables_new(session, !options->no_inlines, &pprof.out);
	if (has_counter_data(header))
		return error_new(
			"%s holds counts, and a profile is made of samples; use --to-ctf or "
			"--to-trace-json",
			header->name);
	vec_each(event, &header->events)
		pprof.has_exact_user_frames |= has_exact_user_frames(*event);
	TRY(profile_add_weight(profile, options->weight ?: DEFAULT_WEIGHT, &tallies,
			       &consumers[0]));
	TRY(selection_check_weight(session->filter, tallies.items->weight));
	TRY(idle_check_weight(tallies.items->weight, session));
	consumers[1] = pprof_map_watcher(pprof.tables);
	TRY(output_create(header, options->path, &pprof.file));
	TRY(pipeline_run(session, consumers, ARRAY_SIZE(consumers)));
	TRY(profile_check(profile));
	TRY(choose_tallies(&pprof, tallies));
	TRY(write_profile(&pprof, totals));
	return atomic_file_commit(&pprof.file);
}
