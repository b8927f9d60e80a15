#include "model/filter.h"

#include "model/choices.h"
#include "model/frame_patterns.h"
#include "model/namesakes.h"
#include "model/thread_window.h"
#include "model/time_ranges.h"
#include "symbols/aliases.h"
#include "symbols/function_bounds.h"

enum criterion_kind {
	BY_TIME,
	BY_CPU,
	BY_PID,
	BY_TID,
	BY_EXCLUDED_PID,
	BY_EXCLUDED_TID,
	BY_COMM,
	BY_EXCLUDED_COMM,
	BY_DSO,
	BY_SYMBOL,
	BY_LENGTH,
	BY_FOCUS,
	BY_IGNORE,
	CRITERION_COUNT,
};

/* One option. */
struct criterion {
	const char *option;
	const char *text; /* NULL if it was not given */
	bool excludes;	  /* what it matches */
	struct choices choices;
	atomic_bool has_matched, has_missed;
	bool is_told;
};

struct filter {
	const struct header *header;
	time_ranges times;
	uint64_t least_length, address_range;
	bool is_narrowed;		 /* the window is not that of --time alone */
	struct frame_patterns *patterns; /* or NULL */
	struct chosen_calls *calls;	 /* or NULL */
	/* These change in a filter that is const, as they note what has matched. */
	struct criterion *by;
	atomic_bool *has_met_totals;
};

static bool can_filter_by(const struct header *header, uint64_t sample_field)
{
	vec_each(event, &header->events)
		if (event_has(*event, sample_field) || header_has(header, FEATURE_STAT))
			return true;
	return false;
}

bool filter_options_any(const struct filter_options *options)
{
	return options->time || options->cpus || options->comms || options->pids || options->tids ||
	       options->dsos || options->symbols || filter_options_noise(options) ||
	       filter_options_calls(options);
}

const char *filter_options_noise(const struct filter_options *options)
{
	return options->focus		 ? "--focus"
	       : options->ignore	 ? "--ignore"
	       : options->excluded_comms ? "--exclude-comms"
	       : options->excluded_pids	 ? "--exclude-pids"
	       : options->excluded_tids	 ? "--exclude-tids"
	       : options->longer_than	 ? "--longer-than"
	       : options->switch_on	 ? "--switch-on"
	       : options->switch_off	 ? "--switch-off"
					 : NULL;
}

const char *filter_options_calls(const struct filter_options *options)
{
	return options->during	      ? "--during"
	       : options->slower_than ? "--slower-than"
	       : options->faster_than ? "--faster-than"
				      : NULL;
}

static struct error *parse_pattern(struct filter *filter, const struct criterion *by,
				   enum pattern_role role)
{
	if (!by->text)
		return NULL;
	filter->patterns = filter->patterns ?: frame_patterns_new();

	struct error *error = frame_patterns_set(filter->patterns, role, by->text);

	return error ? error_wrap(error, "%s", by->option) : NULL;
}

static struct error *parse(struct filter *filter)
{
	const struct header *header = filter->header;
	struct criterion *by = filter->by;

	if (by[BY_TIME].text)
		TRY(time_ranges_parse(by[BY_TIME].text, header, &filter->times));
	if (by[BY_TIME].text && !can_filter_by(header, PERF_SAMPLE_TIME))
		return error_new("--time: the samples of %s have no times", header->name);
	if (by[BY_CPU].text && !can_filter_by(header, PERF_SAMPLE_CPU))
		return error_new("--cpu: the samples of %s do not say which CPU they are from; "
				 "record with --sample-cpu",
				 header->name);
	if (by[BY_LENGTH].text && !length_parse(by[BY_LENGTH].text, &filter->least_length))
		return error_new("--longer-than: '%s' is not a number with ns, us, ms or s after "
				 "it, such as 10ms",
				 by[BY_LENGTH].text);
	TRY(parse_pattern(filter, &by[BY_FOCUS], PATTERN_FOCUS));
	TRY(parse_pattern(filter, &by[BY_IGNORE], PATTERN_IGNORE));
	for (enum criterion_kind i = BY_CPU; i <= BY_SYMBOL; i++) {
		if (by[i].text && i >= BY_COMM)
			TRY(choices_parse_names(&by[i].choices, by[i].text));
		else if (by[i].text)
			TRY(choices_parse_numbers(&by[i].choices, by[i].option, by[i].text,
						  i == BY_CPU));
	}
	return NULL;
}

struct error *filter_new(const struct filter_options *options, const struct header *header,
			 struct filter **filter)
{
	*filter = NULL;
	if (options->address_range && !options->symbols)
		return error_new("--addr-range needs addresses, as in -S 0x4007a0");
	if (!filter_options_any(options))
		return NULL;

	const struct criterion by[CRITERION_COUNT] = {
		[BY_TIME] = { "--time", options->time },
		[BY_CPU] = { "--cpu", options->cpus },
		[BY_PID] = { "--pid", options->pids },
		[BY_TID] = { "--tid", options->tids },
		[BY_COMM] = { "--comms", options->comms },
		[BY_DSO] = { "--dsos", options->dsos },
		[BY_SYMBOL] = { "--symbols", options->symbols },
		[BY_EXCLUDED_PID] = { "--exclude-pids", options->excluded_pids, .excludes = true },
		[BY_EXCLUDED_TID] = { "--exclude-tids", options->excluded_tids, .excludes = true },
		[BY_EXCLUDED_COMM] = { "--exclude-comms", options->excluded_comms,
				       .excludes = true },
		[BY_LENGTH] = { "--longer-than", options->longer_than },
		[BY_FOCUS] = { "--focus", options->focus },
		[BY_IGNORE] = { "--ignore", options->ignore, .excludes = true },
	};
	struct filter *parsed = xcalloc(1, sizeof(*parsed));

	parsed->header = header;
	parsed->address_range = options->address_range ?: 1;
	parsed->by = xmemdup(by, sizeof(by));
	parsed->has_met_totals = xcalloc(1, sizeof(*parsed->has_met_totals));

	struct error *error = parse(parsed);

	if (error)
		filter_free(parsed);
	else
		*filter = parsed;
	return error;
}

struct error *filter_options_check(const struct filter_options *options)
{
	struct filter_options headerless = *options;
	struct filter *filter;

	headerless.time = headerless.cpus = NULL;
	TRY(filter_new(&headerless, NULL, &filter));
	filter_free(filter);
	return NULL;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	vec_free(&filter->times);
	frame_patterns_free(filter->patterns);
	chosen_calls_free(filter->calls);
	for (size_t i = 0; i < CRITERION_COUNT; i++)
		choices_free(&filter->by[i].choices);
	free(filter->by);
	free(filter->has_met_totals);
	free(filter);
}

void filter_narrow_times(struct filter *filter, const time_ranges *times, const char *option,
			 const char *text)
{
	if (!filter->by[BY_TIME].text)
		vec_push(&filter->times, (struct time_range){ 0, UINT64_MAX, UINT64_MAX });
	time_ranges_intersect(&filter->times, times);
	filter->by[BY_TIME].option = option;
	filter->by[BY_TIME].text = text;
	filter->is_narrowed = true;
}

void filter_set_calls(struct filter *filter, struct chosen_calls *calls)
{
	filter->calls = calls;
}

const struct chosen_calls *filter_calls(const struct filter *filter)
{
	return filter ? filter->calls : NULL;
}

static inline bool is_given(const struct filter *filter, enum criterion_kind kind)
{
	return filter && filter->by[kind].text;
}

/* Returns whether it is admitted. */
static inline bool decide(const struct filter *filter, enum criterion_kind kind, bool matches)
{
	struct criterion *by = &filter->by[kind];

	set_flag(matches ? &by->has_matched : &by->has_missed);
	return matches != by->excludes;
}

bool filter_admits_time(const struct filter *filter, uint64_t time)
{
	if (!is_given(filter, BY_TIME) || !time || time == NO_TIME)
		return true;
	if (unlikely(time >= OFF_CPU_TOTALS_TIME)) {
		set_flag(filter->has_met_totals);
		return false;
	}

	size_t at = time_ranges_find(&filter->times, time);

	return decide(filter, BY_TIME,
		      at < filter->times.count && time >= filter->times.items[at].first);
}

bool filter_next_part(const struct filter *filter, uint64_t start, uint64_t end,
		      struct time_part *part)
{
	if (!is_given(filter, BY_TIME) || end <= start) {
		*part = (struct time_part){ start, end, part->next + 1 };
		return part->next == 1 && filter_admits_time(filter, start);
	}
	part->next = part->next ?: time_ranges_find(&filter->times, start);
	while (part->next < filter->times.count && filter->times.items[part->next].first < end) {
		const struct time_range *range = &filter->times.items[part->next++];

		part->start = MAX(start, range->first);
		part->end = MIN(end, range->end);
		if (part->start < part->end)
			return decide(filter, BY_TIME, true);
	}
	return decide(filter, BY_TIME, false);
}

uint64_t filter_overlap(const struct filter *filter, uint64_t start, uint64_t end)
{
	uint64_t overlap = 0;

	if (end <= start)
		return 0;
	for (struct time_part part = { 0 }; filter_next_part(filter, start, end, &part);)
		overlap += part.end - part.start;
	return overlap;
}

bool filter_clip(const struct filter *filter, uint64_t start, uint64_t end, uint64_t *weight)
{
	return window_clip((struct thread_window){ filter }, start, end, weight);
}

bool filter_has_window(const struct filter *filter)
{
	return is_given(filter, BY_TIME);
}

bool filter_ends_before(const struct filter *filter, uint64_t time)
{
	return is_given(filter, BY_TIME) &&
	       time_ranges_find(&filter->times, time) == filter->times.count;
}

uint64_t filter_first_time(const struct filter *filter, uint64_t start)
{
	if (!filter)
		return start;

	size_t at = time_ranges_find(&filter->times, start);

	return at < filter->times.count ? MAX(filter->times.items[at].first, start) : start;
}

static bool admits_number(const struct filter *filter, enum criterion_kind kind, uint64_t number)
{
	return !is_given(filter, kind) ||
	       decide(filter, kind, choices_match_number(&filter->by[kind].choices, number));
}

static bool admits_name(const struct filter *filter, enum criterion_kind kind, const char *name)
{
	return !is_given(filter, kind) ||
	       decide(filter, kind,
		      name && choices_match_name(&filter->by[kind].choices, name, strlen(name)));
}

bool filter_admits_cpu(const struct filter *filter, int32_t cpu)
{
	return admits_number(filter, BY_CPU, (uint32_t)cpu);
}

bool filter_admits_thread(const struct filter *filter, const struct thread *thread,
			  const char *comm)
{
	if (!filter)
		return true;

	/* Each is tried, as two may name one thread. */
	bool is_left = admits_number(filter, BY_EXCLUDED_PID, (uint32_t)thread->pid);

	is_left &= admits_number(filter, BY_EXCLUDED_TID, (uint32_t)thread->tid);
	is_left &= admits_name(filter, BY_EXCLUDED_COMM, comm);
	return is_left && admits_number(filter, BY_PID, (uint32_t)thread->pid) &&
	       admits_number(filter, BY_TID, (uint32_t)thread->tid) &&
	       admits_name(filter, BY_COMM, comm);
}

bool filter_needs_stacks(const struct filter *filter)
{
	return filter && filter->patterns;
}

static bool admits_frames(const struct filter *filter, enum criterion_kind kind,
			  enum pattern_role role, const struct stack *stack)
{
	return !is_given(filter, kind) ||
	       decide(filter, kind, frame_patterns_match(filter->patterns, role, stack));
}

bool filter_admits_stack(const struct filter *filter, const struct stack *stack)
{
	return admits_frames(filter, BY_FOCUS, PATTERN_FOCUS, stack) &&
	       admits_frames(filter, BY_IGNORE, PATTERN_IGNORE, stack);
}

bool filter_needs_lengths(const struct filter *filter)
{
	return is_given(filter, BY_LENGTH);
}

bool filter_admits_length(const struct filter *filter, uint64_t length, uint64_t end)
{
	if (!is_given(filter, BY_LENGTH))
		return true;
	if (unlikely(end >= OFF_CPU_TOTALS_TIME && end != NO_TIME)) {
		set_flag(filter->has_met_totals);
		return false;
	}
	return decide(filter, BY_LENGTH, length && length >= filter->least_length);
}

struct error *filter_refuse_lengths(const struct filter *filter, const char *what)
{
	if (!is_given(filter, BY_LENGTH))
		return NULL;
	return error_new("--longer-than does not go with %s, which have no length; it is for a "
			 "time, as in 'dwell report --weight off-cpu'",
			 what);
}

bool filter_needs_frames(const struct filter *filter)
{
	return is_given(filter, BY_DSO) || is_given(filter, BY_SYMBOL);
}

bool filter_admits_module(const struct filter *filter, const struct frame *frame)
{
	if (!is_given(filter, BY_DSO) || !frame)
		return admits_name(filter, BY_DSO, NULL);

	/* `diff` shows "[JIT] tid 12" as "[JIT]". Each name is tried, as a list may have all. */
	const struct choices *choices = &filter->by[BY_DSO].choices;
	const char *module = frame->module;
	bool matches = *module == '[' && choices_match_name(choices, module, strcspn(module, " "));

	matches |= choices_match_name(choices, module, strlen(module));
	matches |= choices_match_name(choices, frame->path, strlen(frame->path));
	return decide(filter, BY_DSO, matches);
}

bool filter_admits_function_name(const struct filter *filter, const char *name)
{
	if (!is_given(filter, BY_SYMBOL) || !name || !strstr(name, FOLDED_SEPARATOR))
		return admits_name(filter, BY_SYMBOL, name);

	/* Functions with one body go by each of their names too. */
	const struct choices *choices = &filter->by[BY_SYMBOL].choices;
	bool matches = choices_match_name(choices, name, strlen(name));

	for (const char *end; (end = strstr(name, FOLDED_SEPARATOR));
	     name = end + strlen(FOLDED_SEPARATOR))
		matches |= choices_match_name(choices, name, (size_t)(end - name));
	matches |= choices_match_name(choices, name, strlen(name));
	return decide(filter, BY_SYMBOL, matches);
}

bool filter_admits_address(const struct filter *filter, uint64_t address)
{
	return !is_given(filter, BY_SYMBOL) ||
	       decide(filter, BY_SYMBOL,
		      choices_match_near(&filter->by[BY_SYMBOL].choices, address,
					 filter->address_range));
}

bool filter_admits_function(const struct filter *filter, const struct frame *frame)
{
	if (!frame || !is_given(filter, BY_SYMBOL))
		return filter_admits_function_name(filter, NULL);
	if (choices_match_namesake(&filter->by[BY_SYMBOL].choices, frame))
		return decide(filter, BY_SYMBOL, true);
	if (frame->function)
		return filter_admits_function_name(filter, frame->function);

	/* A table shows nameless code at its function's start. */
	const struct symbol *function =
		frame->binary ? binary_nameless_function(frame->binary, frame->address) : NULL;

	if (function && choices_match_near(&filter->by[BY_SYMBOL].choices, function->start, 1))
		return decide(filter, BY_SYMBOL, true);
	return filter_admits_address(filter, frame->address);
}

bool filter_admits(const struct filter *filter, const struct sample *sample)
{
	const struct record *record = &sample->record;

	if (!filter)
		return true;
	if (!filter_admits_time(filter, record->time) || !filter_admits_cpu(filter, record->cpu))
		return false;
	/* What was lost may be any thread's. */
	if (sample->thread && record->type != PERF_RECORD_LOST &&
	    !(filter_admits_thread(filter, sample->thread, sample->comm) &&
	      (!filter->calls || window_admits(window_of(filter, sample->thread), record->time))))
		return false;
	return record->type != PERF_RECORD_SAMPLE ||
	       (filter_admits_length(filter, 0, 0) && filter_admits_stack(filter, sample->stack) &&
		(!filter_needs_frames(filter) || (filter_admits_module(filter, sample->frame) &&
						  (filter_admits_function(filter, sample->frame) ||
						   filter_admits_address(filter, record->ip)))));
}

/* Times are easily taken to count from the start of the recording. */
static void out_recorded_times(struct outbuf *out, const struct header *header)
{
	if (header->last_sample_time)
		out_printf(out, "; the samples are from %.6f to %.6f",
			   (double)header->first_sample_time / NS_PER_SECOND,
			   (double)header->last_sample_time / NS_PER_SECOND);
}

static void tell_miss(const struct filter *filter, const struct criterion *by,
		      const struct reporter *reporter)
{
	scoped(outbuf_free) struct outbuf items = { 0 }, more = { 0 };
	bool follows_others = false;

	if (by->has_matched)
		out_unmatched_choices(&items, &by->choices);
	else
		out_printf(&items, "'%s'", by->text);
	if (!items.size)
		return;
	if (by == &filter->by[BY_TIME] && filter->is_narrowed) {
		report_warning(reporter, "%s: nothing lies in the times that '%s' leaves",
			       by->option, by->text);
		return;
	}
	/* An option is tried only on what has passed those before it. */
	for (const struct criterion *other = filter->by; other < filter->by + CRITERION_COUNT;
	     other++)
		follows_others |= other != by && other->has_matched && other->has_missed;
	if (by == &filter->by[BY_TIME])
		out_recorded_times(&more, filter->header);
	report_warning(reporter, "%s: nothing%s %s %s%s", by->option,
		       follows_others ? " that the other filters leave" : "",
		       by == &filter->by[BY_LENGTH] ? "is as long as" : "matches",
		       outbuf_string(&items), outbuf_string(&more));
}

bool filter_tell_misses(const struct filter *filter, const struct reporter *reporter)
{
	bool leaves_nothing = false;

	if (!filter)
		return false;
	if (atomic_exchange(filter->has_met_totals, false))
		report_warning(reporter, "%s leaves out perf's off-CPU totals, which have no times",
			       filter->by[is_given(filter, BY_TIME) ? BY_TIME : BY_LENGTH].option);
	for (struct criterion *by = filter->by; by < filter->by + CRITERION_COUNT; by++) {
		if (!by->has_matched && !by->has_missed)
			continue;
		if (!by->is_told)
			tell_miss(filter, by, reporter);
		by->is_told = true;
		leaves_nothing |= !by->excludes && !by->has_matched;
	}
	return leaves_nothing;
}
