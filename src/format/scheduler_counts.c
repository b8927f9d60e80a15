#include "format/scheduler_counts.h"

struct error *counts_check_version(unsigned version)
{
	if (version >= OLDEST_COUNTS_VERSION && version <= NEWEST_COUNTS_VERSION)
		return NULL;
	return error_new("the scheduler's counters are of version %u, and dwell knows %d to %d",
			 version, OLDEST_COUNTS_VERSION, NEWEST_COUNTS_VERSION);
}

static int compare_lines(const void *first, const void *second)
{
	const struct counts_line *a = first, *b = second;

	return ORDER(a->cpu, b->cpu) ?: ORDER(a->domain, b->domain);
}

struct counts_line *counts_find(const struct counts_reading *reading, uint32_t cpu, int domain)
{
	struct counts_line key = { cpu, domain };

	if (!reading->lines.count)
		return NULL;
	return bsearch(&key, reading->lines.items, reading->lines.count, sizeof(key),
		       compare_lines);
}

void encode_counts_line(struct outbuf *out, const struct counts_line *line, unsigned version,
			uint64_t jiffies)
{
	bool is_cpu = line->domain == WHOLE_CPU;
	size_t start = encode_record(out, is_cpu ? RECORD_SCHEDSTAT_CPU : RECORD_SCHEDSTAT_DOMAIN,
				     0, false);

	encode_u64(out, jiffies, false);
	encode_u32(out, line->cpu, false);
	encode_u16(out, (uint16_t)version, false);
	encode_u16(out, is_cpu ? 0 : (uint16_t)line->domain, false);
	/* A domain's record has room for the longest version's counters. */
	for (size_t i = 0; i < (is_cpu ? CPU_COUNTERS : MOST_COUNTERS); i++) {
		if (counter_is_wide(line, i))
			encode_u64(out, line->counters[i], false);
		else
			encode_u32(out, (uint32_t)line->counters[i], false);
	}
	encode_record_end(out, start, false);
}

void scheduler_counts_describe(const struct scheduler_counts *counts, struct writer *writer)
{
	scoped(outbuf_free) struct outbuf out = { 0 };
	int levels = 1;

	vec_each(line, &counts->after.lines)
		levels = MAX(levels, line->domain + 1);
	encode_u32(&out, counts->version, false);
	encode_u32(&out, (uint32_t)levels, false);
	vec_each(line, &counts->after.lines) {
		if (line->domain == WHOLE_CPU) {
			int domains = 0;

			while (counts_find(&counts->after, line->cpu, domains))
				domains++;
			encode_u32(&out, line->cpu, false);
			encode_u32(&out, (uint32_t)domains, false);
			continue;
		}
		encode_u32(&out, (uint32_t)line->domain, false);
		if (counts->version >= NAMED_COUNTS_VERSION)
			encode_string(&out, line->name, false);
		encode_string(&out, line->mask, false);
		encode_string(&out, line->cpus, false);
	}
	writer_set_feature(writer, FEATURE_CPU_DOMAINS, outbuf_bytes(&out));
}

static const char *take_text(struct scheduler_counts *counts, struct cursor *feature)
{
	struct bytes text = feature_string(feature);

	return text.size ? arena_string(&counts->texts, (const char *)text.data, text.size) : NULL;
}

/* A damaged feature gives what it can. */
static void name_domains(struct scheduler_counts *counts, struct cursor feature)
{
	bool has_names = cursor_u32(&feature) >= NAMED_COUNTS_VERSION;

	cursor_u32(&feature); /* the most levels */
	while (cursor_left(&feature)) {
		uint32_t cpu = cursor_u32(&feature);

		feature_each(&feature) {
			uint16_t level = (uint16_t)cursor_u32(&feature);
			struct counts_line *line = counts_find(&counts->after, cpu, level);
			const char *name = has_names ? take_text(counts, &feature) : NULL;

			feature_string(&feature); /* the mask */
			const char *cpus = take_text(counts, &feature);

			if (line) {
				line->name = name;
				line->cpus = cpus;
			}
		}
	}
}

/* Both readings may be of one jiffy, so the second also shows by starting over. */
static bool continues(const struct counts_reading *reading, const struct counts_line *line,
		      uint64_t jiffies)
{
	return !reading->lines.count ||
	       (jiffies == reading->jiffies && compare_lines(&vec_last(&reading->lines), line) < 0);
}

static struct error *add_record(struct scheduler_counts *counts, const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t jiffies = cursor_u64(&body);
	struct counts_line line = { cursor_u32(&body) };
	unsigned version = cursor_u16(&body);
	uint16_t level = cursor_u16(&body);

	line.domain = record->type == RECORD_SCHEDSTAT_CPU ? WHOLE_CPU : level;
	for (size_t i = 0; i < counts_line_length(&line, version); i++)
		line.counters[i] =
			counter_is_wide(&line, i) ? cursor_u64(&body) : cursor_u32(&body);
	if (body.overrun)
		return error_new("a record of the scheduler's counters is too short");
	TRY(counts_check_version(version));
	if (counts->version && version != counts->version)
		return error_new("it mixes counters of versions %u and %u", counts->version,
				 version);
	counts->version = version;

	bool is_first = !counts->after.lines.count && continues(&counts->before, &line, jiffies);
	struct counts_reading *reading = is_first ? &counts->before : &counts->after;

	if (!continues(reading, &line, jiffies))
		return error_new("it has more than two readings of the scheduler's counters");
	reading->jiffies = jiffies;
	vec_push(&reading->lines, line);
	return NULL;
}

static struct error *read_records(struct scheduler_counts *counts, struct recording *recording)
{
	const struct header *header = recording_header(recording);
	enum read_state state;
	struct record record;

	do {
		TRY(recording_next(recording, &record, &state));
		if (state != READ_RECORD ||
		    (record.type != RECORD_SCHEDSTAT_CPU && record.type != RECORD_SCHEDSTAT_DOMAIN))
			continue;
		struct error *error = add_record(counts, &record);

		if (error)
			return error_wrap(error, "%s", header->name);
	} while (state != READ_END);
	if (!counts->after.lines.count)
		return error_new(
			"%s has %s of the scheduler's counters; 'dwell sched stats record' "
			"takes two",
			header->name, counts->version ? "only one reading" : "no readings");
	name_domains(counts, header_feature(header, FEATURE_CPU_DOMAINS));
	return NULL;
}

struct error *scheduler_counts_load(struct scheduler_counts *counts,
				    const struct recording_options *input)
{
	struct recording *recording = NULL;

	TRY(recording_open(input, &recording));

	struct error *error = read_records(counts, recording);

	recording_close(recording);
	return error;
}

void scheduler_counts_free(struct scheduler_counts *counts)
{
	vec_free(&counts->before.lines);
	vec_free(&counts->after.lines);
	arena_free(&counts->texts);
}
