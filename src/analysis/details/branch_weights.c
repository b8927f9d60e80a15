#include "analysis/details/branch_weights.h"

#include "analysis/details/detail_weigher.h"

/* The labels of a branch's two ends alternate. */
enum {
	LABEL_SOURCE_FILE,
	LABEL_SOURCE_FUNCTION = 2,
	LABEL_SOURCE_LINE = 4,
	LABEL_SOURCE_OFFSET = 6,
	LABEL_MISPREDICTED = 8,
	LABEL_CYCLES,
	LABEL_IN_TRANSACTION,
	LABEL_ABORTED,
};

static const struct label branch_labels[] = {
	{ "dso_from", "Source Shared Object", LABEL_TEXT, "the file that it left" },
	{ "dso_to", "Target Shared Object", LABEL_TEXT, "the file that it went to" },
	{ "symbol_from", "Source Symbol", LABEL_TEXT, "the function that it left" },
	{ "symbol_to", "Target Symbol", LABEL_TEXT, "the function that it went to" },
	{ "srcline_from", "From Source:Line", LABEL_TEXT, "the line that it left" },
	{ "srcline_to", "To Source:Line", LABEL_TEXT, "the line that it went to" },
	{ "addr_from", "Source Address", LABEL_TEXT, "the function and offset that it left" },
	{ "addr_to", "Target Address", LABEL_TEXT, "the function and offset that it went to" },
	{ "mispredict", "Branch Mispredicted", LABEL_TEXT, "Y, N, or N/A if that is not known" },
	{ "cycles", "Basic Block Cycles", LABEL_NUMBER, "the cycles since the branch before" },
	{ "in_tx", "Branch in transaction", LABEL_TEXT, "T within a transaction" },
	{ "abort", "Transaction abort", LABEL_TEXT, "A if it aborted a transaction" },
};

static const struct label block_labels[] = {
	[LABEL_BLOCK] = { "block", "[Program Block Range]", LABEL_TEXT, "its first and last line" },
	[LABEL_BLOCK_FILE] = { "block_dso", "Shared Object", LABEL_TEXT, "its file" },
};

static bool is_empty(struct branch branch)
{
	return !branch.from && !branch.to;
}

static const struct frame *frame_at(struct detail_worker *worker, const struct span *span,
				    uint64_t address)
{
	return resolver_address(worker->resolver, span->sample, address).frame;
}

/* `frames` are leaf first. */
static void send_at(struct detail_worker *worker, struct span *span,
		    const struct frame *const *frames, size_t depth, enum stack_end end)
{
	span->frame = frames[0];
	if (worker->sink->need >= NEED_STACK)
		span->stack = resolver_stack(worker->resolver, frames, depth, end);
	span_send(worker->sink, span, worker->resolver);
}

/* `end` is 0 for the source, and 1 for the target. */
static void label_end(struct detail_worker *worker, struct span *span, const struct frame *frame,
		      unsigned end)
{
	span->labels[LABEL_SOURCE_FILE + end].text = frame->module;
	if (worker_wants(worker, LABEL_SOURCE_FUNCTION + end))
		span->labels[LABEL_SOURCE_FUNCTION + end].text = function_label(worker, frame);
	if (worker_wants(worker, LABEL_SOURCE_LINE + end))
		span->labels[LABEL_SOURCE_LINE + end].text = line_label(worker, frame);
	if (worker_wants(worker, LABEL_SOURCE_OFFSET + end))
		span->labels[LABEL_SOURCE_OFFSET + end].text = offset_label(worker, frame);
}

static void label_flag(struct detail_worker *worker, struct span *span, unsigned label,
		       const char *constant)
{
	if (!worker_wants(worker, label))
		return;
	span->labels[label].text = intmap_get(&worker->texts, (uintptr_t)constant);
	if (!span->labels[label].text) {
		span->labels[label].text = strpool_add(worker->session->strings, constant);
		intmap_put(&worker->texts, (uintptr_t)constant, (void *)span->labels[label].text);
	}
}

static void weigh_branches(struct detail_worker *worker, struct span *span,
			   const struct sample_details *details)
{
	span->weight = 1;
	for (size_t i = 0; i < sample_branch_count(details); i++) {
		struct branch branch = sample_branch(details, i);

		if (is_empty(branch))
			continue;

		const struct frame *ends[] = { frame_at(worker, span, branch.to),
					       frame_at(worker, span, branch.from) };

		label_end(worker, span, ends[1], 0);
		label_end(worker, span, ends[0], 1);
		label_flag(worker, span, LABEL_MISPREDICTED,
			   branch.mispredicted ? "Y"
			   : branch.predicted  ? "N"
					       : "N/A");
		label_flag(worker, span, LABEL_IN_TRANSACTION, branch.in_transaction ? "T" : ".");
		label_flag(worker, span, LABEL_ABORTED, branch.aborted ? "A" : ".");
		span->labels[LABEL_CYCLES].number = branch.cycles ?: NO_NUMBER;
		send_at(worker, span, ends, ARRAY_SIZE(ends), STACK_WHOLE);
	}
}

static void weigh_blocks(struct detail_worker *worker, struct span *span,
			 const struct sample_details *details)
{
	for (size_t i = 0; i + 1 < sample_branch_count(details); i++) {
		struct branch out = sample_branch(details, i), in = sample_branch(details, i + 1);

		if (!out.cycles || is_empty(in) || in.to > out.from)
			continue;

		const struct frame *first = frame_at(worker, span, in.to);
		const struct frame *last = frame_at(worker, span, out.from);
		uint64_t key = (uint64_t)first->index << 32 | last->index;

		/* Branches between these two were not recorded, as those in the kernel may not be.
		 */
		if (first->binary != last->binary || first->symbol != last->symbol)
			continue;
		span->labels[LABEL_BLOCK].text = intmap_get(&worker->texts, key);
		if (!span->labels[LABEL_BLOCK].text) {
			out_printf(&worker->text, "[%s -> %s]", line_label(worker, first),
				   line_label(worker, last));
			span->labels[LABEL_BLOCK].text = worker_take_text(worker);
			intmap_put(&worker->texts, key, (void *)span->labels[LABEL_BLOCK].text);
		}
		span->labels[LABEL_BLOCK_FILE].text = first->module;
		span->weight = out.cycles;
		send_at(worker, span, &first, 1, STACK_WHOLE);
	}
}

/* Whether the last `length` branches repeat those before them. */
static bool ends_in_repeat(const struct branch *branches, size_t count, size_t length)
{
	for (const struct branch *at = branches + count - length; at < branches + count; at++)
		if (at->from != (at - length)->from || at->to != (at - length)->to)
			return false;
	return true;
}

/* A loop is kept once, so that samples in its different rounds have one history. */
static void gather_history(struct detail_worker *worker, const struct sample_details *details)
{
	enum {
		LONGEST_LOOP = 64
	};

	worker->branches.count = 0;
	for (size_t i = 0; i < sample_branch_count(details); i++) {
		if (is_empty(sample_branch(details, i)))
			continue;
		vec_push(&worker->branches, sample_branch(details, i));
		for (size_t length = 1;
		     2 * length <= worker->branches.count && length <= LONGEST_LOOP; length++) {
			if (ends_in_repeat(worker->branches.items, worker->branches.count,
					   length)) {
				worker->branches.count -= length;
				break;
			}
		}
	}
}

static void weigh_history(struct detail_worker *worker, struct span *span,
			  const struct sample_details *details)
{
	const struct stack *callers = span->stack;

	if (!callers) {
		span_send(worker->sink, span, worker->resolver);
		return;
	}
	gather_history(worker, details);
	worker->frames.count = 0;
	vec_push(&worker->frames, span->frame);
	vec_each(branch, &worker->branches) {
		vec_push(&worker->frames, frame_at(worker, span, branch->to));
		vec_push(&worker->frames, frame_at(worker, span, branch->from));
	}
	for (uint32_t i = 1; i < callers->depth; i++)
		vec_push(&worker->frames, callers->frames[i]);
	send_at(worker, span, worker->frames.items, worker->frames.count, callers->end);
}

static bool has_branches(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_BRANCH_STACK);
}

/* With --call-graph lbr, the records are the calls under way, and are in the stack already. */
static bool has_history(const struct event *event)
{
	return has_branches(event) &&
	       !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

/* Between two branches of one kind there may have been others. */
static bool has_every_branch(const struct event *event)
{
	return has_history(event) && event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_ANY;
}

static struct error *check_for(const struct header *header, bool (*takes)(const struct event *),
			       const char *lack)
{
	if (details_are_recorded(header, takes))
		return NULL;
	return error_new("%s has %s; on a processor that keeps branches, record with: "
			 "dwell record -b -- COMMAND",
			 header->name,
			 details_are_recorded(header, has_branches) ? lack : "no branch stacks");
}

static struct error *check_branches(const struct header *header, const char *argument)
{
	return check_for(header, has_branches, NULL);
}

static struct error *check_history(const struct header *header, const char *argument)
{
	return check_for(header, has_history, "call stacks in place of the latest branches");
}

static struct error *check_blocks(const struct header *header, const char *argument)
{
	return check_for(header, has_every_branch, "only some kinds of branch");
}

static struct consumer *open_branches(struct session *session, const char *argument,
				      struct span_sink *sink)
{
	static const struct detail_weighing weighing = { has_branches, .weigh = weigh_branches };

	return detail_weigher_open(session, &weighing, sink);
}

static struct consumer *open_blocks(struct session *session, const char *argument,
				    struct span_sink *sink)
{
	static const struct detail_weighing weighing = { has_every_branch, .weigh = weigh_blocks };

	return detail_weigher_open(session, &weighing, sink);
}

static struct consumer *open_history(struct session *session, const char *argument,
				     struct span_sink *sink)
{
	static const struct detail_weighing weighing = { has_history, true, weigh_history };

	return detail_weigher_open(session, &weighing, sink);
}

const struct weight branches_weight = {
	.name = "branches",
	.help = "1 for each recorded branch",
	WEIGHT_LABELS(branch_labels),
	.default_keys = "comm,dso_from,symbol_from,symbol_to,cycles",
	.is_per_event = true,
	.check = check_branches,
	.open = open_branches,
};
REGISTER(dwell_weights, branches_weight);

const struct weight block_cycles_weight = {
	.name = "block-cycles",
	.help = "cycles between two recorded branches",
	WEIGHT_LABELS(block_labels),
	.default_keys = "block,block_dso",
	.is_per_event = true,
	.check = check_blocks,
	.open = open_blocks,
};
REGISTER(dwell_weights, block_cycles_weight);

const struct weight branch_history_weight = {
	.name = "branch-history",
	.help = "periods, under the branches before each",
	.default_keys = "srcline,sym,dso",
	.is_per_event = true,
	.makes_stacks = true,
	.check = check_history,
	.open = open_history,
};
REGISTER(dwell_weights, branch_history_weight);
