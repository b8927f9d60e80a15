#include "view/page/spans.h"

#include "model/frame_name.h"
#include "view/page/document.h"

enum {
	MOST_FRAMES = 128 /* of one stack, from its leaf */
};

struct numbered_span {
	struct page_span span;
	uint32_t index;
};

static bool is_same_span(const void *item, const void *key)
{
	const struct page_span *a = item, *b = key;

	return a->thread == b->thread && a->start == b->start && a->end == b->end &&
	       !strcmp(a->kind, b->kind) && !strcmp(a->name, b->name);
}

uint32_t spans_add(struct page_spans *spans, struct lanes *lanes, const struct page_span *span)
{
	uint64_t hash = hash_pointer(hash_mix(hash_mix(0, span->start), span->end), span->thread);
	struct numbered_span *known = hashset_find(&spans->known, hash, is_same_span, span);

	if (!known) {
		struct numbered_span numbered = { *span, (uint32_t)spans->all.count };

		known = arena_copy(&spans->arena, &numbered, sizeof(numbered));
		hashset_add(&spans->known, hash, known);
		vec_push(&spans->all, &known->span);
		lane_of(lanes, span->thread);
	}
	return known->index;
}

void spans_free(struct page_spans *spans)
{
	vec_free(&spans->all);
	hashset_free(&spans->known);
	arena_free(&spans->arena);
}

/* Texts and the steps of stacks are each written once, and go by their numbers, from 1. */
struct span_tables {
	struct strpool *pool;
	struct intmap text_numbers, step_numbers;
	struct outbuf texts, steps, name;
	uintptr_t text_count, step_count;
};

static uintptr_t number_text(struct span_tables *tables, const char *text)
{
	uint64_t key = (uintptr_t)strpool_add(tables->pool, text);
	uintptr_t number = (uintptr_t)intmap_get(&tables->text_numbers, key);

	if (!number) {
		number = ++tables->text_count;
		intmap_put(&tables->text_numbers, key, (void *)number);
		out_char(&tables->texts, ',');
		out_label(&tables->texts, text);
	}
	return number;
}

static uintptr_t number_step(struct span_tables *tables, uintptr_t caller, uintptr_t name)
{
	uint64_t key = (uint64_t)caller << 32 | name;
	uintptr_t number = (uintptr_t)intmap_get(&tables->step_numbers, key);

	if (!number) {
		number = ++tables->step_count;
		intmap_put(&tables->step_numbers, key, (void *)number);
		out_printf(&tables->steps, ",%" PRIuPTR ",%" PRIuPTR, number - caller, name);
	}
	return number;
}

static uintptr_t number_stack(struct span_tables *tables, const struct stack *stack)
{
	uintptr_t step = 0;

	if (stack->depth > MOST_FRAMES)
		step = number_step(tables, step, number_text(tables, "[more callers]"));
	for (size_t i = MIN(stack->depth, MOST_FRAMES); i--;) {
		tables->name.size = 0;
		out_distinct_frame_name(&tables->name, stack->frames[i]);
		if (stack->frames[i]->is_inlined)
			out_text(&tables->name, " (inlined)");
		step = number_step(tables, step, number_text(tables, outbuf_string(&tables->name)));
	}
	return step;
}

static void out_span(struct outbuf *out, struct span_tables *tables, const struct page_span *span,
		     const struct lanes *lanes)
{
	uint64_t origin = slicer_origin(lanes->slicer);
	uintptr_t kind = number_text(tables, span->kind), name = number_text(tables, span->name);

	out_comma(out);
	out_printf(out, "[%" PRIuPTR ",%" PRIuPTR ",%" PRIu32 ",%" PRId32 ",%" PRId64 ",%" PRIu64,
		   kind, name, lane_number(lanes, span->thread), span->thread->tid,
		   (int64_t)(span->start - origin), span->end - span->start);
	out_printf(out, ",%" PRIuPTR, span->stack ? number_stack(tables, span->stack) : 0);
	for (size_t i = 0; i < MOST_SPAN_FACTS; i++) {
		if (!span->facts[i].text)
			continue;
		out_printf(out, ",%" PRIuPTR, number_text(tables, span->facts[i].heading));
		out_printf(out, ",%" PRIuPTR, number_text(tables, span->facts[i].text));
	}
	out_char(out, ']');
}

void out_spans(struct outbuf *out, const struct page_spans *spans, const struct lanes *lanes)
{
	struct span_tables tables = { strpool_new() };

	out_key(out, "spans");
	out_char(out, '[');
	vec_each(span, &spans->all)
		out_span(out, &tables, *span, lanes);
	out_printf(out, "],\"spanTexts\":[\"\"%s],\"spanSteps\":[0,0%s]",
		   outbuf_string(&tables.texts), outbuf_string(&tables.steps));
	strpool_free(tables.pool);
	intmap_free(&tables.text_numbers);
	intmap_free(&tables.step_numbers);
	outbuf_free(&tables.texts);
	outbuf_free(&tables.steps);
	outbuf_free(&tables.name);
}
