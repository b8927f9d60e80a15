#include "model/namesakes.h"

#include "base/vec.h"
#include "symbols/carried_names.h"
#include "symbols/demangle.h"
#include "symbols/symbol_names.h"

enum name_detail {
	DETAIL_NONE,
	DETAIL_PARAMETERS,
	DETAIL_FILE,
	DETAIL_OFFSET,
};

struct name_spelling {
	const char *text, *module;
	enum name_detail detail;
	bool is_shared; /* by two functions of one build; all are then added with more detail */
	VEC(const struct frame *) functions;
};

static char *with_parameters(const struct frame *frame)
{
	autofree char *plain = demangle(frame->symbol->mangled);

	return plain && !strcmp(plain, frame->function) ? demangle_signature(frame->symbol->mangled)
							: xstrdup(frame->function);
}

static char *spell(const struct frame *frame, enum name_detail detail)
{
	char *name = with_parameters(frame);

	if (detail == DETAIL_PARAMETERS)
		return name;

	autofree char *stem = name;
	uint64_t start = frame->symbol->start;

	if (detail == DETAIL_OFFSET)
		return xasprintf("%s [+%#" PRIx64 "]", stem,
				 start - carried_code_base(&frame->binary->identity));

	const char *file = binary_file_of_static(frame->binary, start);

	return file ? xasprintf("%s [%s]", stem, file) : xstrdup(stem);
}

static bool is_spelling(const void *item, const void *key)
{
	const struct name_spelling *a = item, *b = key;

	return a->detail == b->detail && !strcmp(a->text, b->text) && !strcmp(a->module, b->module);
}

static struct name_spelling *spelling_of(struct namesakes *namesakes, const struct frame *frame,
					 enum name_detail detail)
{
	autofree char *text = detail == DETAIL_NONE ? NULL : spell(frame, detail);
	struct name_spelling key = { text ?: frame->function, frame->module, detail };
	uint64_t hash = hash_mix(hash_bytes(key.text, strlen(key.text)), detail);
	struct name_spelling *spelling =
		hashset_find(&namesakes->spellings, hash, is_spelling, &key);

	if (!spelling) {
		if (text)
			key.text = arena_string(&namesakes->arena, text, strlen(text));
		spelling = arena_copy(&namesakes->arena, &key, sizeof(key));
		hashset_add(&namesakes->spellings, hash, spelling);
	}
	return spelling;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each detail
static void add_with(struct namesakes *namesakes, const struct frame *frame,
		     enum name_detail detail)
{
	if (detail == DETAIL_OFFSET)
		return;

	struct name_spelling *spelling = spelling_of(namesakes, frame, detail);
	size_t passed_on = spelling->is_shared ? spelling->functions.count : 0;
	bool has_rival = false;

	vec_each(known, &spelling->functions) {
		if ((*known)->binary != frame->binary)
			continue;
		if ((*known)->symbol->start == frame->symbol->start)
			return;
		has_rival = true;
	}
	vec_push(&spelling->functions, frame);
	spelling->is_shared |= has_rival;
	for (size_t i = passed_on; spelling->is_shared && i < spelling->functions.count; i++)
		add_with(namesakes, spelling->functions.items[i], detail + 1);
}

void namesakes_add(struct namesakes *namesakes, const struct frame *frame)
{
	if (may_have_namesakes(frame))
		add_with(namesakes, frame, DETAIL_NONE);
}

const char *namesakes_name(struct namesakes *namesakes, const struct frame *frame)
{
	if (!may_have_namesakes(frame))
		return frame->function;
	for (enum name_detail detail = DETAIL_NONE;; detail++) {
		const struct name_spelling *spelling = spelling_of(namesakes, frame, detail);

		if (!spelling->is_shared)
			return detail == DETAIL_NONE ? frame->function : spelling->text;
	}
}

bool choices_match_namesake(const struct choices *choices, const struct frame *frame)
{
	bool matches = false;

	if (!may_have_namesakes(frame) || !choices_may_extend(choices, frame->function))
		return false;
	for (enum name_detail detail = DETAIL_PARAMETERS; detail <= DETAIL_OFFSET; detail++) {
		autofree char *text = spell(frame, detail);

		matches |= choices_match_name(choices, text, strlen(text));
	}
	return matches;
}

void namesakes_free(struct namesakes *namesakes)
{
	hashset_each(slot, &namesakes->spellings)
		vec_free(&((struct name_spelling *)slot->value)->functions);
	hashset_free(&namesakes->spellings);
	arena_free(&namesakes->arena);
}
