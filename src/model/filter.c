#include "model/filter.h"

#include "base/files.h"
#include "base/text.h"
#include "model/time_ranges.h"

enum {
	LONGEST_LIST_FILE = 64 << 20,
	HIGHEST_CPU = 1 << 16
};

#define FILE_PREFIX "file://"

struct name_set {
	bool is_given;
	struct hashset names;
};

struct number_set {
	bool is_given;
	struct intmap numbers;
};

struct filter {
	time_ranges times;
	struct number_set cpus, pids, tids;
	struct name_set comms, dsos, symbols;
	struct arena arena;
};

static bool is_name(const void *item, const void *name)
{
	return !strcmp(item, name);
}

static bool has_name(const struct name_set *set, const char *name)
{
	return name && hashset_find(&set->names, hash_bytes(name, strlen(name)), is_name, name);
}

static bool admits_number(const struct number_set *set, int32_t number)
{
	return !set->is_given || intmap_get(&set->numbers, (uint32_t)number);
}

static void split_list(struct filter *filter, const char *text, const char *separators,
		       string_list *items)
{
	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);

		vec_push(items, arena_string(&filter->arena, text, length));
		text += length;
	}
}

static struct error *read_list_file(struct filter *filter, const char *path, string_list *items)
{
	scoped(outbuf_free) struct outbuf contents = { 0 };

	TRY(read_file(path, LONGEST_LIST_FILE, &contents));

	const char *text = outbuf_string(&contents);

	if (strlen(text) != contents.size)
		return error_new("%s is not UTF-8 text", path);

	size_t before = items->count;

	split_list(filter, after_prefix(text, BYTE_ORDER_MARK) ?: text, "\r\n", items);
	return items->count > before ? NULL : error_new("%s lists nothing", path);
}

static void free_list(string_list *list)
{
	vec_free(list);
}

static struct error *expand_list(struct filter *filter, const char *text, string_list *items)
{
	scoped(free_list) string_list words = { 0 };

	split_list(filter, text ?: "", ",", &words);
	vec_each(word, &words) {
		if (starts_with(*word, FILE_PREFIX))
			TRY(read_list_file(filter, *word + strlen(FILE_PREFIX), items));
		else
			vec_push(items, *word);
	}
	return NULL;
}

static void add_name(struct name_set *set, const char *name)
{
	if (!has_name(set, name))
		hashset_add(&set->names, hash_bytes(name, strlen(name)), (void *)name);
}

static const char *without_blanks(struct filter *filter, const char *text)
{
	const char *start = text + strspn(text, " \t"), *end = start + strlen(start);

	while (end > start && strchr(" \t", end[-1]))
		end--;
	return arena_string(&filter->arena, start, (size_t)(end - start));
}

static struct error *parse_names(struct filter *filter, const char *text, struct name_set *set)
{
	scoped(free_list) string_list items = { 0 };

	set->is_given = text;
	TRY(expand_list(filter, text, &items));
	/* A C++ name may have commas of its own. */
	if (text)
		vec_push(&items, arena_string(&filter->arena, text, strlen(text)));
	/* Blanks around a name are usually stray, but a thread's may be cut just after one. */
	vec_each(item, &items) {
		add_name(set, *item);
		add_name(set, without_blanks(filter, *item));
	}
	return NULL;
}

static struct error *parse_numbers(struct filter *filter, const char *option, const char *text,
				   struct number_set *set)
{
	scoped(free_list) string_list items = { 0 };

	set->is_given = text;
	TRY(expand_list(filter, text, &items));
	vec_each(item, &items) {
		char *end;
		long first = strtol(*item, &end, 10), last = first;
		bool is_range = end != *item && *end == '-' && set == &filter->cpus;

		if (is_range)
			last = strtol(end + 1, &end, 10);
		if (end == *item || end[strspn(end, " \t")] || first < -1 || last < first ||
		    last > (is_range ? HIGHEST_CPU : INT32_MAX))
			return error_new("%s: '%s' is not a valid number%s", option, *item,
					 set == &filter->cpus ? " or range" : "");
		for (long number = first; number <= last; number++)
			intmap_put(&set->numbers, (uint32_t)number, set);
	}
	return NULL;
}

static struct error *check_cpus_recorded(const struct header *header)
{
	vec_each(event, &header->events)
		if (event_has(*event, PERF_SAMPLE_CPU) || header_has(header, FEATURE_STAT))
			return NULL;
	return error_new("--cpu: the samples of %s do not say which CPU they are from; record with "
			 "--sample-cpu",
			 header->name);
}

static struct error *parse(struct filter *filter, const struct filter_options *options,
			   const struct header *header)
{
	if (options->time)
		TRY(time_ranges_parse(options->time, header, &filter->times));
	if (options->cpus)
		TRY(check_cpus_recorded(header));
	TRY(parse_numbers(filter, "--cpu", options->cpus, &filter->cpus));
	TRY(parse_numbers(filter, "--pid", options->pids, &filter->pids));
	TRY(parse_numbers(filter, "--tid", options->tids, &filter->tids));
	TRY(parse_names(filter, options->comms, &filter->comms));
	TRY(parse_names(filter, options->dsos, &filter->dsos));
	return parse_names(filter, options->symbols, &filter->symbols);
}

struct error *filter_new(const struct filter_options *options, const struct header *header,
			 struct filter **filter)
{
	*filter = NULL;
	if (!memcmp(options, &(struct filter_options){ 0 }, sizeof(*options)))
		return NULL;

	struct filter *parsed = xcalloc(1, sizeof(*parsed));
	struct error *error = parse(parsed, options, header);

	if (error)
		filter_free(parsed);
	else
		*filter = parsed;
	return error;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	vec_free(&filter->times);
	intmap_free(&filter->cpus.numbers);
	intmap_free(&filter->pids.numbers);
	intmap_free(&filter->tids.numbers);
	hashset_free(&filter->comms.names);
	hashset_free(&filter->dsos.names);
	hashset_free(&filter->symbols.names);
	arena_free(&filter->arena);
	free(filter);
}

bool filter_admits_time(const struct filter *filter, uint64_t time)
{
	if (!filter || !filter->times.count || !time || time == NO_TIME)
		return true;
	vec_each(range, &filter->times)
		if (time >= range->first && time <= range->last)
			return true;
	return false;
}

uint64_t filter_overlap(const struct filter *filter, uint64_t start, uint64_t end)
{
	uint64_t overlap = 0;

	if (!filter || !filter->times.count)
		return end - start;
	vec_each(range, &filter->times)
		if (range->first < end && range->last > start)
			overlap += MIN(end, range->last) - MAX(start, range->first);
	return overlap;
}

uint64_t filter_first_time(const struct filter *filter, uint64_t start)
{
	uint64_t first = NO_TIME;

	if (!filter)
		return start;
	vec_each(range, &filter->times)
		if (range->last >= start)
			first = MIN(first, MAX(range->first, start));
	return first == NO_TIME ? start : first;
}

bool filter_admits_cpu(const struct filter *filter, int32_t cpu)
{
	return !filter || admits_number(&filter->cpus, cpu);
}

bool filter_admits_thread(const struct filter *filter, const struct thread *thread,
			  const char *comm)
{
	return !filter || (admits_number(&filter->pids, thread->pid) &&
			   admits_number(&filter->tids, thread->tid) &&
			   (!filter->comms.is_given || has_name(&filter->comms, comm)));
}

bool filter_needs_frames(const struct filter *filter)
{
	return filter && (filter->dsos.is_given || filter->symbols.is_given);
}

bool filter_admits_frame(const struct filter *filter, const struct frame *frame)
{
	if (!filter_needs_frames(filter))
		return true;
	return frame &&
	       (!filter->dsos.is_given || has_name(&filter->dsos, frame->module) ||
		has_name(&filter->dsos, frame->path)) &&
	       (!filter->symbols.is_given || has_name(&filter->symbols, frame->function));
}

bool filter_admits(const struct filter *filter, const struct sample *sample)
{
	return !filter ||
	       (filter_admits_time(filter, sample->record.time) &&
		filter_admits_cpu(filter, sample->record.cpu) &&
		(!sample->thread || filter_admits_thread(filter, sample->thread, sample->comm)) &&
		(sample->record.type != PERF_RECORD_SAMPLE ||
		 filter_admits_frame(filter, sample->frame)));
}
