#include "query/tables/filler.h"

#include "analysis/profile/profile.h"
#include "model/frame_name.h"
#include "model/frames.h"

static const char *const cut_reasons[STACK_END_COUNT] = {
	[STACK_CUT_DUMP] = "dump too small", [STACK_CUT_NO_RULE] = "no unwind rule",
	[STACK_CUT_NO_BINARY] = "no binary", [STACK_CUT_DEPTH] = "too deep",
	[STACK_CUT_CHAIN] = "too deep",	     [STACK_CUT_REGISTER] = "no register",
	[STACK_CUT_NO_MEMORY] = "no memory", [STACK_CUT_SWITCH] = "out of reach",
};

const struct text *filler_add_name(struct filler *filler, const char *name)
{
	struct text *text = texts_add(&filler->tables->texts, name, strlen(name));

	intmap_put(&filler->names, (uintptr_t)name, text);
	return text;
}

static struct text *scratch_text(struct filler *filler)
{
	struct outbuf *scratch = &filler->scratch;
	struct text *text =
		texts_add(&filler->tables->texts, outbuf_string(scratch), scratch->size);

	scratch->size = 0;
	return text;
}

const struct text *filler_thread_id(struct filler *filler, const struct thread *thread)
{
	out_printf(&filler->scratch, "%s-%" PRIu32, filler->recording->data, thread->index);
	return scratch_text(filler);
}

const struct known_thread *filler_add_thread(struct filler *filler, const struct thread *thread,
					     const char *comm)
{
	vec_extend(&filler->threads, (size_t)thread->index + 1);
	filler->threads.items[thread->index] =
		(struct known_thread){ filler_thread_id(filler, thread), filler_name(filler, comm),
				       comm };
	return &filler->threads.items[thread->index];
}

static uint64_t hash_name(const char *name)
{
	return name ? hash_bytes(name, strlen(name)) : 0;
}

/* A number given in turn would depend on which tables were read, and so on the query. */
static struct text *id_of(struct filler *filler, const struct stack *stack)
{
	uint64_t hash = hash_mix(0, stack->end);

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];
		struct known_frame *known = filler_frame(filler, frame);

		if (!known->function_hash && !known->path_hash) {
			known->function_hash = hash_name(frame->function);
			known->path_hash = hash_name(frame->path);
		}
		hash = hash_mix(hash_mix(hash, known->function_hash), known->path_hash);
		hash = hash_mix(hash, frame->address);
		hash = hash_mix(hash, (uint64_t)frame->level << 1 | frame->is_inlined);
	}
	out_printf(&filler->scratch, "%s-%016" PRIx64, filler->recording->data, hash);
	return scratch_text(filler);
}

void filler_name_frame(struct filler *filler, const struct frame *frame)
{
	struct known_frame *known = filler_frame(filler, frame);

	known->plain_name = filler_name(filler, frame->function);
	known->name = filler_name(filler, frame_distinct_name(frame));
}

/* A namesake is also found by its plain name. */
static void note_functions(struct filler *filler, struct text *id, const struct stack *stack)
{
	size_t most = stack->depth + 1;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct known_frame *known = filler_named_frame(filler, stack->frames[i]);

		most += known->name != known->plain_name;
	}

	uint32_t *functions = arena_alloc(&filler->tables->texts.arena, most * sizeof(uint32_t));

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct known_frame *known = filler_named_frame(filler, stack->frames[i]);

		if (known->plain_name)
			functions[id->function_count++] = known->plain_name->id;
		if (known->name != known->plain_name)
			functions[id->function_count++] = known->name->id;
	}
	id->functions = functions;
}

/* As in report --folded, a lost root is marked. */
static const struct text *folded(struct filler *filler, const struct stack *stack)
{
	out_text(&filler->scratch, stack->end == STACK_WHOLE ? "" : CUT_STACK_NAME ";");
	for (uint32_t i = stack->depth; i--;) {
		const struct text *name = filler_named_frame(filler, stack->frames[i])->name;

		if (name)
			out_bytes(&filler->scratch, name->data, name->length);
		else
			out_frame_name(&filler->scratch, stack->frames[i]);
		out_text(&filler->scratch, i ? ";" : "");
	}
	return scratch_text(filler);
}

static void add_stack_row(struct filler *filler, const struct text *id, const struct stack *stack)
{
	struct sql_table *table = filler_table(filler, TABLE_STACKS);

	row_set_text(table, COLUMN_RECORDING, filler->recording);
	row_set_text(table, STACK_ID, id);
	row_set(table, STACK_DEPTH, stack->depth);
	row_set_text(table, STACK_LEAF,
		     stack->depth ? filler_named_frame(filler, stack->frames[0])->name : NULL);
	if (row_wants(table, STACK_FOLDED))
		row_set_text(table, STACK_FOLDED, folded(filler, stack));
	row_set_name(filler, table, STACK_CUT, cut_reasons[stack->end]);
	row_end(table);
}

/* A frame that was not unwound stands for its function, whatever is inlined at its address. */
static const struct source_site *site_of(const struct stack *stack, uint32_t depth)
{
	const struct frame *frame = stack->frames[depth],
			   *inner = depth ? stack->frames[depth - 1] : NULL;
	bool may_follow_call = inner && inner->binary && inner->level == frame->level &&
			       !frame->is_inlined && !frame->site;

	if (may_follow_call && frame->symbol && frame->address > frame->symbol->start)
		frame = frame_beside(frame, frame->address - 1);

	struct source_sites sites = frame_sources(frame);
	size_t index = frame->is_inlined ? frame->site : sites.count - 1;

	return index < sites.count ? &sites.items[index] : NULL;
}

static void add_frame_rows(struct filler *filler, const struct text *id, const struct stack *stack)
{
	struct sql_table *table = filler_table(filler, TABLE_FRAMES);

	for (uint32_t i = 0; table->is_wanted && i < stack->depth; i++) {
		const struct frame *frame = stack->frames[i];

		row_set_text(table, COLUMN_RECORDING, filler->recording);
		row_set_text(table, FRAME_STACK, id);
		row_set(table, FRAME_DEPTH, i);
		row_set_text(table, FRAME_FUNCTION, filler_named_frame(filler, frame)->name);
		row_set_name(filler, table, FRAME_MODULE, frame->binary ? frame->module : NULL);
		row_set_name(filler, table, FRAME_PATH, frame->binary ? frame->path : NULL);
		row_set(table, FRAME_ADDRESS, frame->address);
		row_set(table, FRAME_IN_KERNEL, frame->level == 'k');
		row_set(table, FRAME_INLINED, frame->is_inlined);
		if (filler_wants_lines(filler, table, FRAME_SOURCE_FILE))
			row_set_site(filler, table, FRAME_SOURCE_FILE, site_of(stack, i));
		row_end(table);
	}
}

const struct text *filler_add_stack(struct filler *filler, const struct stack *stack)
{
	struct text *id = id_of(filler, stack);

	vec_push(&filler->undescribed, (struct identified_stack){ stack, id });
	vec_extend(&filler->stacks, (size_t)stack->index + 1);
	filler->stacks.items[stack->index] = id;
	return id;
}

void filler_describe_stacks(struct filler *filler)
{
	vec_each(each, &filler->undescribed) {
		/* Two binaries with one path can make stacks that differ in nothing shown. */
		if (each->id->functions)
			continue;
		note_functions(filler, each->id, each->stack);
		add_stack_row(filler, each->id, each->stack);
		add_frame_rows(filler, each->id, each->stack);
	}
}

void filler_free(struct filler *filler)
{
	vec_free(&filler->undescribed);
	vec_free(&filler->frames);
	intmap_free(&filler->names);
	vec_free(&filler->threads);
	vec_free(&filler->stacks);
	outbuf_free(&filler->scratch);
}
