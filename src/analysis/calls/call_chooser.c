#include "analysis/calls/call_chooser.h"

#include "analysis/calls/timed_calls.h"
#include "base/compare.h"

struct seen_call {
	uint64_t start, end;
	int32_t tid;
	bool has_returned;
	bool is_alone; /* nothing shows that its thread did other work meanwhile */
};

typedef VEC(struct seen_call) seen_calls;

/* A goroutine was on a thread at a time. */
struct sighting {
	uint64_t time, goroutine;
	size_t call; /* its place among its function's */
	uint32_t function;
	int32_t tid;
};

struct call_chooser {
	struct timed_call_sink sink;
	const struct filter_options *options;
	const struct reporter *reporter;
	struct call_limit slower_than, faster_than;
	string_list names;
	seen_calls *calls;    /* by function */
	bool *has_goroutines; /* likewise */
	VEC(struct sighting) sightings;
	struct chosen_calls **choice;
};

static void add_call(struct timed_call_sink *sink, const struct timed_call *call,
		     struct resolver *resolver)
{
	struct call_chooser *self = container_of(sink, struct call_chooser, sink);
	seen_calls *calls = &self->calls[call->function_index];
	bool has_returned = call->outcome == CALL_RETURNED;
	int32_t tid = call->thread->tid;

	if (call->goroutine) {
		struct sighting entry = { call->start, call->goroutine, calls->count,
					  call->function_index, tid };

		self->has_goroutines[call->function_index] = true;
		if (call->outcome != CALL_NO_ENTRY)
			vec_push(&self->sightings, entry);
		entry.time = call->end;
		entry.tid = call->end_tid;
		if (has_returned || call->outcome == CALL_NO_ENTRY)
			vec_push(&self->sightings, entry);
	} else if (self->options->during && strcmp(call->function, self->options->during) != 0) {
		return;
	}
	vec_push(calls,
		 (struct seen_call){ call->start, call->end, tid, has_returned,
				     !call->goroutine && (!has_returned || call->end_tid == tid) });
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return ORDER(a->tid, b->tid) ?: ORDER(a->time, b->time) ?: ORDER(a->goroutine, b->goroutine);
}

/* A goroutine's call is alone if both its ends are on one thread, with no other seen between. */
static void judge_goroutines(struct call_chooser *self)
{
	const struct sighting *first = self->sightings.items;

	vec_sort(&self->sightings, compare_sightings);
	vec_each(sighting, &self->sightings) {
		struct seen_call *call = &self->calls[sighting->function].items[sighting->call];

		if (sighting->tid != first->tid || sighting->goroutine != first->goroutine)
			first = sighting;
		call->is_alone |= call->has_returned && sighting->time == call->end &&
				  call->tid == first->tid && call->start >= first->time;
	}
}

static void out_limit(struct outbuf *out, const char *words, const char *text,
		      struct call_limit limit, uint64_t length)
{
	out_printf(out, ", %s %s", words, text);
	if (limit.millionths)
		out_printf(out, " (%" PRIu64 ".%06" PRIu64 " ms)", length / 1000000,
			   length % 1000000);
}

/* Describes them to `words`. */
static struct call_bounds find_bounds(const struct call_chooser *self, const seen_calls *calls,
				      struct outbuf *words)
{
	const char *slower = self->options->slower_than, *faster = self->options->faster_than;
	struct call_bounds bounds = { true, slower || faster, 0, UINT64_MAX };
	VEC(uint64_t) lengths = { 0 };
	size_t unknown = 0;

	vec_each(call, calls) {
		unknown += !call->has_returned;
		if (call->has_returned &&
		    (self->slower_than.millionths || self->faster_than.millionths))
			vec_push(&lengths, call->end - call->start);
	}
	vec_sort(&lengths, compare_u64);
	if (slower) {
		bounds.least =
			call_limit_length(self->slower_than, lengths.items, lengths.count) + 1;
		out_limit(words, "slower than", slower, self->slower_than, bounds.least - 1);
	}
	if (faster) {
		bounds.most = call_limit_length(self->faster_than, lengths.items, lengths.count);
		out_limit(words, "no slower than", faster, self->faster_than, bounds.most);
	}
	if (unknown && bounds.is_limited)
		out_printf(words, ", leaving out %zu of unknown length", unknown);
	else if (unknown)
		out_printf(words, ", with %zu seen only in part", unknown);
	vec_free(&lengths);
	return bounds;
}

static void choose_calls(const struct call_chooser *self, size_t function,
			 struct chosen_calls *choice, struct outbuf *summary)
{
	const seen_calls *calls = &self->calls[function];
	const char *name = self->names.items[function];
	scoped(outbuf_free) struct outbuf words = { 0 };
	struct call_bounds bounds = find_bounds(self, calls, &words);
	size_t chosen = 0, shared = 0;

	vec_each(call, calls) {
		if (!call_bounds_admit(&bounds, call->has_returned, call->end - call->start))
			continue;
		chosen++;
		if (call->is_alone)
			thread_intervals_add(&choice->times, call->tid, call->start, call->end);
		else
			shared++;
	}
	choice->functions.items[function] = bounds;
	out_printf(summary, "%s%zu of %zu call%s of %s%s",
		   summary->size ? "; " : "During: ", chosen, calls->count,
		   calls->count == 1 ? "" : "s", name, outbuf_string(&words));
	if (chosen > shared && self->has_goroutines[function])
		out_text(summary, ", and whatever their threads did while they were parked");
	if (!chosen)
		report_warning(self->reporter, "none of the %zu calls of %s is chosen%s",
			       calls->count, name, outbuf_string(&words));
	if (!shared)
		return;
	out_printf(summary, ", but not the %zu that had no thread of their own", shared);
	report_warning(self->reporter,
		       "%zu of the %zu chosen calls of %s changed threads or shared one, as "
		       "goroutines do; no thread's time is surely theirs, so only the weight "
		       "call-time has them",
		       shared, chosen, name);
}

static struct error *finish(struct timed_call_sink *sink)
{
	struct call_chooser *self = container_of(sink, struct call_chooser, sink);
	struct chosen_calls *choice = xcalloc(1, sizeof(*choice));
	scoped(outbuf_free) struct outbuf summary = { 0 };

	judge_goroutines(self);
	vec_extend(&choice->functions, self->names.count);
	for (size_t i = 0; i < self->names.count; i++)
		if (!self->options->during || !strcmp(self->names.items[i], self->options->during))
			choose_calls(self, i, choice, &summary);
	thread_intervals_seal(&choice->times);
	choice->summary = xstrdup(outbuf_string(&summary));
	*self->choice = choice;
	return NULL;
}

static void free_chooser(struct timed_call_sink *sink)
{
	struct call_chooser *self = container_of(sink, struct call_chooser, sink);

	for (size_t i = 0; i < self->names.count; i++)
		vec_free(&self->calls[i]);
	free(self->calls);
	free(self->has_goroutines);
	vec_free(&self->names);
	vec_free(&self->sightings);
	free(self);
}

static struct error *check_options(struct call_chooser *self, const struct header *header)
{
	const struct filter_options *options = self->options;
	scoped(outbuf_free) struct outbuf timed = { 0 };

	if (options->slower_than)
		TRY(call_limit_parse("--slower-than", options->slower_than, &self->slower_than));
	if (options->faster_than)
		TRY(call_limit_parse("--faster-than", options->faster_than, &self->faster_than));
	vec_each(name, &self->names) {
		if (!options->during || !strcmp(*name, options->during))
			return NULL;
		out_printf(&timed, "%s'%s'", timed.size ? ", " : "", *name);
	}
	return error_new("--during: '%s' was not timed; %s has the calls of %s", options->during,
			 header->name, outbuf_string(&timed));
}

struct error *call_chooser_open(struct session *session, const struct filter_options *options,
				const struct reporter *reporter, struct chosen_calls **choice,
				struct consumer **consumer)
{
	struct error *error = timed_calls_check(session->header);

	if (error)
		return error_wrap(error, "%s", filter_options_calls(options));

	struct call_chooser *self = xmalloc(sizeof(*self));

	*self = (struct call_chooser){ { .add = add_call, .finish = finish, .free = free_chooser },
				       options,
				       reporter,
				       .names = timed_functions(session),
				       .choice = choice };
	self->calls = xcalloc(self->names.count, sizeof(*self->calls));
	self->has_goroutines = xcalloc(self->names.count, sizeof(bool));
	error = check_options(self, session->header);
	if (error)
		free_chooser(&self->sink);
	else
		*consumer = timed_calls_open(session, &self->sink);
	return error;
}
