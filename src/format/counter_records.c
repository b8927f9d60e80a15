#include "format/counter_records.h"

#include "base/compare.h"
#include "format/writer.h"

enum {
	CPU_MAP_LIST,
	CPU_MAP_MASK,
	CPU_MAP_RANGE,
};

enum {
	TERM_AGGREGATION,
	TERM_INTERVAL,
	TERM_SCALE,
	TERMS_WRITTEN,
	TERM_AGGREGATION_LEVEL = TERMS_WRITTEN,
};

enum {
	ROUND_INTERVAL,
	ROUND_FINAL
};

enum {
	NO_CPU = UINT16_MAX,
	THREAD_ENTRY_SIZE = sizeof(uint64_t) + COUNTED_COMM_SIZE,
	THREADS_IN_A_RECORD =
		(UINT16_MAX - RECORD_HEADER_SIZE - sizeof(uint64_t)) / THREAD_ENTRY_SIZE,
	LONGEST_SUBJECT = 1 << 15,
	LONGEST_METRICS = 1 << 13,
	MOST_PER_CORE = 1 << 14,
	MOST_CLUSTERED_CPUS = 10000, /* that a record has room for */
	MOST_MODES = 10,
	FLAG_HIDES_IDLE_THREADS = 1,
	AGGREGATION_SHIFT = 8, /* in the flags, for one that perf 6.1 lacks */
};

/* perf stores the number of its own enumeration, which has gained members in the middle. */
enum numbering {
	BEFORE_DIES,   /* until 5.2 */
	BEFORE_CACHES, /* until 6.4; what dwell writes */
	BEFORE_CLUSTERS,
	LATEST, /* from 6.9 */
};

static const enum aggregation modes[][MOST_MODES] = {
	[BEFORE_DIES] = { AGGREGATE_BY_CPU, AGGREGATE_ALL, AGGREGATE_BY_SOCKET, AGGREGATE_BY_CORE,
			  AGGREGATE_BY_THREAD },
	[BEFORE_CACHES] = { AGGREGATE_BY_CPU, AGGREGATE_ALL, AGGREGATE_BY_SOCKET, AGGREGATE_BY_DIE,
			    AGGREGATE_BY_CORE, AGGREGATE_BY_THREAD, [7] = AGGREGATE_BY_NODE },
	[BEFORE_CLUSTERS] = { AGGREGATE_BY_CPU, AGGREGATE_ALL, AGGREGATE_BY_SOCKET,
			      AGGREGATE_BY_DIE, AGGREGATE_BY_LAST_CACHE, AGGREGATE_BY_CORE,
			      AGGREGATE_BY_THREAD, [8] = AGGREGATE_BY_NODE },
	[LATEST] = { AGGREGATE_BY_CPU, AGGREGATE_ALL, AGGREGATE_BY_SOCKET, AGGREGATE_BY_DIE,
		     AGGREGATE_BY_CLUSTER, AGGREGATE_BY_LAST_CACHE, AGGREGATE_BY_CORE,
		     AGGREGATE_BY_THREAD, [9] = AGGREGATE_BY_NODE },
};

static struct error *check_length(const struct cursor *body)
{
	return body->overrun ? error_new("it is too short") : NULL;
}

/*
 * What only dwell records follows perf's fields, where perf does not look, and opens with the
 * extension's magic and version. The extension itself will not do: a pipe has none.
 */
static void encode_tail_mark(struct outbuf *out)
{
	out_text(out, EXTENSION_MAGIC);
	encode_u64(out, EXTENSION_VERSION, false);
}

static bool has_tail(struct cursor *body)
{
	const uint8_t *magic = cursor_take(body, strlen(EXTENSION_MAGIC));

	return magic && !memcmp(magic, EXTENSION_MAGIC, strlen(EXTENSION_MAGIC)) &&
	       cursor_u64(body) == EXTENSION_VERSION;
}

struct error *decode_thread_map(struct cursor body, counted_threads *threads)
{
	for (uint64_t left = cursor_u64(&body); left; left--) {
		struct counted_thread thread = { (int32_t)cursor_u64(&body) };
		const uint8_t *comm = cursor_take(&body, COUNTED_COMM_SIZE);

		if (!comm)
			break;
		memcpy(thread.comm, comm, COUNTED_COMM_SIZE);
		vec_push(threads, thread);
	}
	return check_length(&body);
}

static struct error *decode_cpu_mask(struct cursor *body, counted_cpus *cpus)
{
	unsigned words = cursor_u16(body), word_size = cursor_u16(body);

	if (word_size != sizeof(uint32_t) && word_size != sizeof(uint64_t))
		return error_new("its mask has words of %u bytes", word_size);
	cursor_take(body, word_size - sizeof(uint32_t));
	for (unsigned i = 0; i < words; i++) {
		uint64_t word = word_size == sizeof(uint32_t) ? cursor_u32(body) : cursor_u64(body);

		for (; word; word &= word - 1)
			vec_push(cpus, (int32_t)(i * word_size * 8) + __builtin_ctzll(word));
	}
	return NULL;
}

static void decode_cpu_list(struct cursor *body, counted_cpus *cpus)
{
	for (unsigned left = cursor_u16(body); left && !body->overrun; left--) {
		int32_t cpu = cursor_u16(body);

		vec_push(cpus, cpu == NO_CPU ? -1 : cpu);
	}
}

static void decode_cpu_range(struct cursor *body, counted_cpus *cpus)
{
	if (cursor_u8(body))
		vec_push(cpus, -1);
	cursor_u8(body);

	int32_t first = cursor_u16(body), last = cursor_u16(body);

	for (int32_t cpu = first; cpu <= last && cpu != NO_CPU; cpu++)
		vec_push(cpus, cpu);
}

struct error *decode_cpu_map(struct cursor body, counted_cpus *cpus)
{
	unsigned kind = cursor_u16(&body);

	if (kind == CPU_MAP_LIST)
		decode_cpu_list(&body, cpus);
	else if (kind == CPU_MAP_MASK)
		TRY(decode_cpu_mask(&body, cpus));
	else if (kind == CPU_MAP_RANGE)
		decode_cpu_range(&body, cpus);
	else
		return error_new("it is of the unknown kind %u", kind);
	vec_sort_distinct(cpus, compare_i32);
	return check_length(&body);
}

void decode_cpu_clusters(struct cursor body, counted_cpus *clusters)
{
	if (cursor_u16(&body) != CPU_MAP_LIST)
		return;

	size_t count = cursor_u16(&body);

	cursor_take(&body, count * sizeof(uint16_t));
	if (has_tail(&body) && cursor_left(&body) >= count * sizeof(uint32_t))
		while (count--)
			vec_push(clusters, (int32_t)cursor_u32(&body));
}

static bool is_from_perf_before(const struct header *header, long major, long minor)
{
	char *rest;
	long own_major = strtol(header->recorder_version ?: "", &rest, 10);

	return *rest == '.' &&
	       (own_major < major || (own_major == major && strtol(rest + 1, NULL, 10) < minor));
}

/* The term for a level came with aggregation by cache. */
static enum numbering numbering_of(const struct header *header, bool has_level)
{
	if (has_level)
		return is_from_perf_before(header, 6, 9) ? BEFORE_CLUSTERS : LATEST;
	return is_from_perf_before(header, 5, 3) ? BEFORE_DIES : BEFORE_CACHES;
}

static struct bytes take_text(struct cursor *body)
{
	struct bytes text = record_name(body);

	cursor_take(body, MIN(cursor_left(body), 1));
	return text;
}

static void decode_config_tail(struct cursor *body, struct counter_config *config)
{
	uint64_t flags = cursor_u64(body);
	uint8_t aggregation = (uint8_t)(flags >> AGGREGATION_SHIFT);

	config->hides_idle_threads = flags & FLAG_HIDES_IDLE_THREADS;
	if (aggregation >= AGGREGATE_BY_CLUSTER && aggregation <= AGGREGATE_BY_LAST_CACHE)
		config->aggregation = aggregation;
	config->subject = take_text(body);
	config->metrics = take_text(body);
	config->per_core = take_text(body);
}

struct error *decode_counter_config(struct cursor body, const struct header *header,
				    struct counter_config *config)
{
	struct words terms = cursor_words(&body, cursor_u64(&body), 2);
	uint64_t mode = MOST_MODES, level = 0;
	bool has_level = false;

	TRY(check_length(&body));
	*config = (struct counter_config){ .scales = true };
	for (size_t at = 0; at < terms.count; at += 2) {
		uint64_t term = words_at(terms, at), value = words_at(terms, at + 1);

		if (term == TERM_AGGREGATION)
			mode = value;
		else if (term == TERM_INTERVAL)
			config->interval_ms = value;
		else if (term == TERM_SCALE)
			config->scales = value;
		else if (term == TERM_AGGREGATION_LEVEL)
			level = value;
		has_level |= term == TERM_AGGREGATION_LEVEL;
	}
	if (mode < MOST_MODES)
		config->aggregation = modes[numbering_of(header, has_level)][mode];
	if (config->aggregation == AGGREGATE_BY_LAST_CACHE && level &&
	    level <= AGGREGATE_BY_LAST_CACHE - AGGREGATE_BY_L1)
		config->aggregation = AGGREGATE_BY_L1 + level - 1;
	if (has_tail(&body))
		decode_config_tail(&body, config);
	return NULL;
}

struct error *decode_counter_reading(struct cursor body, struct counter_reading *reading)
{
	reading->id = cursor_u64(&body);
	reading->cpu = (int32_t)cursor_u32(&body);
	reading->thread = cursor_u32(&body);
	reading->count.value = cursor_u64(&body);
	reading->count.enabled = cursor_u64(&body);
	reading->count.running = cursor_u64(&body);
	return check_length(&body);
}

struct error *decode_counter_round_end(struct cursor body, struct counter_round_end *end)
{
	*end = (struct counter_round_end){ .is_final = cursor_u64(&body) == ROUND_FINAL };
	end->time = cursor_u64(&body);
	TRY(check_length(&body));
	if (has_tail(&body)) {
		end->user_time = cursor_u64(&body);
		end->system_time = cursor_u64(&body);
		end->has_usage = !body.overrun;
	}
	return NULL;
}

/* Threads that do not fit one record go on in the next. */
void encode_thread_map(struct outbuf *out, const counted_threads *threads)
{
	for (size_t first = 0; first < threads->count; first += THREADS_IN_A_RECORD) {
		size_t start = encode_record(out, RECORD_THREAD_MAP, 0, false);
		size_t count = MIN(threads->count - first, THREADS_IN_A_RECORD);

		encode_u64(out, count, false);
		for (size_t i = first; i < first + count; i++) {
			encode_u64(out, (uint64_t)(int64_t)threads->items[i].tid, false);
			out_bytes(out, threads->items[i].comm, COUNTED_COMM_SIZE);
		}
		encode_record_end(out, start, false);
	}
}

static void encode_cpu_list(struct outbuf *out, const counted_cpus *cpus)
{
	encode_u16(out, CPU_MAP_LIST, false);
	encode_u16(out, (uint16_t)cpus->count, false);
	vec_each(cpu, cpus)
		encode_u16(out, (uint16_t)*cpu, false);
}

void encode_cpu_map(struct outbuf *out, const counted_cpus *cpus, const counted_cpus *clusters)
{
	size_t start = encode_record(out, RECORD_CPU_MAP, 0, false);

	encode_cpu_list(out, cpus);
	if (clusters->count && clusters->count <= MOST_CLUSTERED_CPUS) {
		encode_tail_mark(out);
		vec_each(cluster, clusters)
			encode_u32(out, (uint32_t)*cluster, false);
	}
	encode_record_end(out, start, false);
}

void encode_event_cpus(struct outbuf *out, uint64_t id, const counted_cpus *cpus)
{
	size_t start = encode_record(out, RECORD_EVENT_UPDATE, 0, false);

	encode_u64(out, UPDATE_CPUS, false);
	encode_u64(out, id, false);
	encode_cpu_list(out, cpus);
	encode_record_end(out, start, false);
}

void encode_event_cgroup(struct outbuf *out, uint64_t id, const char *cgroup)
{
	size_t start = encode_record(out, RECORD_EVENT_UPDATE, 0, false);

	encode_u64(out, UPDATE_CGROUP, false);
	encode_u64(out, id, false);
	encode_padded(out, cgroup, sizeof(uint64_t));
	encode_record_end(out, start, false);
}

static void encode_text(struct outbuf *out, struct bytes text, size_t longest)
{
	out_bytes(out, text.data, MIN(text.size, longest));
	out_char(out, '\0');
}

/* To perf, an aggregation that 6.1 lacks is by CPU. */
void encode_counter_config(struct outbuf *out, const struct counter_config *config)
{
	size_t start = encode_record(out, RECORD_STAT_CONFIG, 0, false);
	uint64_t terms[TERMS_WRITTEN] = {
		[TERM_INTERVAL] = config->interval_ms, [TERM_SCALE] = config->scales
	};
	uint64_t flags = config->hides_idle_threads ? FLAG_HIDES_IDLE_THREADS : 0;

	for (size_t mode = 0; mode < MOST_MODES; mode++)
		if (modes[BEFORE_CACHES][mode] == config->aggregation)
			terms[TERM_AGGREGATION] = mode;
	encode_u64(out, TERMS_WRITTEN, false);
	for (size_t term = 0; term < TERMS_WRITTEN; term++) {
		encode_u64(out, term, false);
		encode_u64(out, terms[term], false);
	}
	encode_tail_mark(out);
	if (config->aggregation >= AGGREGATE_BY_CLUSTER)
		flags |= (uint64_t)config->aggregation << AGGREGATION_SHIFT;
	encode_u64(out, flags, false);
	encode_text(out, config->subject, LONGEST_SUBJECT);
	encode_text(out, config->metrics, LONGEST_METRICS);
	encode_text(out, config->per_core, MOST_PER_CORE);
	encode_record_end(out, start, false);
}

void encode_counter_reading(struct outbuf *out, const struct counter_reading *reading)
{
	size_t start = encode_record(out, RECORD_STAT, 0, false);

	encode_u64(out, reading->id, false);
	encode_u32(out, (uint32_t)reading->cpu, false);
	encode_u32(out, reading->thread, false);
	encode_u64(out, reading->count.value, false);
	encode_u64(out, reading->count.enabled, false);
	encode_u64(out, reading->count.running, false);
	encode_record_end(out, start, false);
}

void encode_counter_round_end(struct outbuf *out, const struct counter_round_end *end)
{
	size_t start = encode_record(out, RECORD_STAT_ROUND, 0, false);

	encode_u64(out, end->is_final ? ROUND_FINAL : ROUND_INTERVAL, false);
	encode_u64(out, end->time, false);
	if (end->has_usage) {
		encode_tail_mark(out);
		encode_u64(out, end->user_time, false);
		encode_u64(out, end->system_time, false);
	}
	encode_record_end(out, start, false);
}
