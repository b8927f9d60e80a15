#include "analysis/profile/profile.h"

#include "analysis/profile/fading.h"
#include "analysis/profile/fold.h"
#include "analysis/profile/history.h"
#include "analysis/profile/places.h"
#include "analysis/profile/profile_texts.h"
#include "analysis/profile/refinement.h"
#include "format/core_events.h"

struct profile {
	struct session *session;
	struct profile_options options;
	bool has_unwinding;
	VEC(struct fold *) folds;
	VEC(const struct frame *) frames; /* scratch */
	struct arena arena;
};

struct profile *profile_new(struct session *session, const struct profile_options *options)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->session = session;
	profile->options = *options;
	profile->options.texts = (string_list){ 0 };
	vec_each(name, &options->texts)
		vec_push(&profile->options.texts, *name);
	profile->has_unwinding = header_has_stack_dumps(session->header);
	return profile;
}

static bool fades(const struct profile *profile, const struct fold *fold)
{
	return fading_applies(profile->options.fading, fold->weight, profile->session);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_each(fold, &profile->folds) {
		consumer_free((*fold)->consumer);
		fact_reader_free((*fold)->fact_reader);
		refiner_free((*fold)->refiner);
		if ((*fold)->history)
			history_release((*fold)->history);
		else if (fades(profile, *fold))
			fader_free((*fold)->observer);
		fold_free(*fold);
	}
	vec_free(&profile->options.texts);
	vec_free(&profile->folds);
	vec_free(&profile->frames);
	arena_free(&profile->arena);
	free(profile);
}

/* A recorded call chain never claims to be whole, so --max-stack leaves no mark on one. */
static const struct stack *mark_if_cut(struct profile *profile, const struct stack *stack,
				       struct resolver *resolver)
{
	if (!stack || stack->end == STACK_WHOLE ||
	    (stack->end == STACK_CUT_DEPTH && !profile->has_unwinding))
		return stack;
	profile->frames.count = 0;
	for (uint32_t i = 0; i < stack->depth; i++)
		vec_push(&profile->frames, stack->frames[i]);
	vec_push(&profile->frames, resolver_marker(resolver, CUT_STACK_NAME));
	return resolver_stack(resolver, profile->frames.items, profile->frames.count, stack->end);
}

bool tally_admits(const struct tally *tally, const struct profile_entry *entry,
		  const struct frame *caller)
{
	struct code code = { caller ?: entry->frame, entry->stack, entry->labels };

	if (tally->code_filter.filter && caller && !caller->function)
		code.address = frame_address_in(caller, entry);
	return code_filter_admits(&tally->code_filter, code) &&
	       refiner_admits_code(tally->refiner, entry, caller);
}

static enum need need_of(const struct profile *profile, const struct code_filter *code)
{
	const struct profile_options *options = &profile->options;

	if (options->dimensions & KEEP_STACK || code->has_user_function)
		return NEED_STACK;
	return options->dimensions & KEEP_FRAME ? NEED_FRAME
						: filter_need(profile->session->filter);
}

/* A history keeps nothing that is the session's own, as events, filters and some texts are. */
static void start_fading(const struct profile *profile, struct fold *fold)
{
	struct fading fading = profile->options.fading;

	if (fold->weight->is_per_event && !profile->session->filter && !fold->text_count &&
	    !fold->labels && !fold->facts && !fold->refiner && !(fold->dimensions & KEEP_EVENT))
		fold->history = fading.history;
	fold->observer = fold->history ? history_observe(fading, fold->tally_count)
				       : fader_new(fading, fold->tally_count);
}

static void add_latency(struct span_observer *observer, size_t tally,
			const struct profile_entry *entry, const struct span *span, uint64_t weight)
{
	struct fold *fold = container_of(observer, struct fold, latency_observer);

	fold->whole.tallies[tally].latency +=
		(double)weight /
		(double)fact_read(fold->fact_reader, FACT_PARALLELISM, span->sample).number;
}

static struct fold *new_fold(struct profile *profile, const struct weight *weight, const char *name,
			     struct refiner *refiner)
{
	const struct header *header = profile->session->header;
	const struct profile_options *options = &profile->options;
	struct arena *arena = &profile->arena;
	struct fold *fold = arena_alloc(arena, sizeof(*fold));
	struct code_filter code = code_filter_of(profile->session->filter, weight,
						 options->shown_code, options->labels);
	struct joined_events events = events_join_cores(header, options->chosen_event, arena);
	const struct chosen_calls *calls = filter_calls(profile->session->filter);

	*fold = (struct fold){
		.session = profile->session,
		.text_names = &options->texts,
		.weight = weight,
		.observer = options->observer,
		.refiner = refiner,
		.latency_observer = { add_latency },
		.dimensions = options->dimensions,
		.facts = options->facts.kept,
		.labels = options->labels & ((1U << weight->label_count) - 1),
		.text_count = (uint32_t)options->texts.count,
		.longest_spans = options->longest_spans,
		.tally_of_event = events.places,
		.tally_count = weight->is_per_event ? events.count : 1,
	};
	if (options->dimensions & KEEP_IDLE && weight->may_be_idle)
		fold->labels |= 1U << weight->label_count;
	if (fades(profile, fold))
		start_fading(profile, fold);
	if (fold->facts)
		fold->fact_reader = fact_reader_new(profile->session, options->facts);
	if (fold->facts & FACT_BIT(FACT_PARALLELISM) && !fold->observer)
		fold->observer = &fold->latency_observer;
	if (options->ignores_frame_filter) {
		fold->labels |= code.labels;
		fold->dimensions |= code.has_user_function ? KEEP_STACK : 0;
	}
	fold_start(fold, need_of(profile, &code));
	fold->whole.sink.ignored_labels &= ~code.labels;
	fold->whole.sink.states_idle_time = options->states_idle_time;
	if (!options->ignores_frame_filter)
		fold->whole.sink.selection.code = code;
	for (size_t i = 0; i < fold->tally_count; i++)
		fold->whole.tallies[i] = (struct tally){
			.weight = weight,
			.weight_name = name,
			.code_filter = code,
			.refiner = refiner,
			.facts = fold->facts,
			.text_count = fold->text_count,
			.chosen_calls = calls ? calls->summary : NULL,
			.event = weight->is_per_event ? events.items[i] : NULL,
		};
	return fold;
}

struct error *profile_add_weight(struct profile *profile, const char *name, struct tallies *tallies,
				 struct consumer **consumer)
{
	const struct weight *weight;
	const char *argument;

	TRY(weight_find(name, profile->session->header, &weight, &argument));
	refinement_require(&profile->options, weight);
	TRY(facts_check(profile->options.facts.kept, profile->session->header, weight));

	struct refiner *refiner;
	struct error *error = refiner_new(profile->session, &profile->options, weight, &refiner);

	if (error) {
		refiner_free(refiner);
		return error;
	}

	struct fold *fold = new_fold(profile, weight, name, refiner);

	fold->consumer = weight_open(weight, profile->session, argument, &fold->whole.sink);
	fold->consumer->wants_kernel_symbols |=
		fold->whole.texts && profile_texts_need_symbols(fold->whole.texts);
	if (facts_need_order(fold->facts))
		fold->consumer = fact_reader_feed(fold->fact_reader, fold->consumer);
	vec_push(&profile->folds, fold);
	*tallies = (struct tallies){ fold->whole.tallies, fold->tally_count };
	*consumer = fold->consumer;
	return NULL;
}

static void finish_fold(struct profile *profile, struct fold *fold)
{
	fold_gather(fold);
	if (!fold->weight->is_per_event)
		fold->whole.tallies->idle = fold->whole.sink.idle;
	for (size_t i = 0; i < fold->tally_count; i++)
		vec_each(entry, &fold->whole.tallies[i].entries)
			(*entry)->stack =
				mark_if_cut(profile, (*entry)->stack, profile->session->resolver);
	if (fold->history)
		history_apply(fold->history, fold->whole.tallies);
	else if (fades(profile, fold))
		fader_apply(fold->observer, fold->whole.tallies);
	for (size_t i = 0; fold->refiner && i < fold->tally_count; i++)
		refiner_apply(fold->refiner, &fold->whole.tallies[i]);
	fold->is_finished = true;
}

struct error *profile_check(struct profile *profile)
{
	vec_each(fold, &profile->folds)
		if (!(*fold)->is_finished)
			finish_fold(profile, *fold);
	vec_each(fold, &profile->folds)
		if ((*fold)->whole.sink.lack)
			return error_new("%s", (*fold)->whole.sink.lack->message);
		else if ((*fold)->whole.overflowed)
			return error_new("the total of %s does not fit in 64 bits; "
					 "--weight samples counts samples instead",
					 (*fold)->whole.tallies->weight_name);
	return NULL;
}
