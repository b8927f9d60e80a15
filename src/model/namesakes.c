#include "model/namesakes.h"

#include "base/vec.h"
#include "symbols/carried_names.h"
#include "symbols/demangle.h"
#include "symbols/symbol_names.h"

enum name_detail {
	DETAIL_PARAMETERS,
	DETAIL_FILE,
	DETAIL_LINE, /* or the offset of a function that is out of line */
	DETAIL_PATH,
};

/* One function, either out of line or inlined. */
struct namesake {
	const struct frame *frame;
	struct name_spelling *spelling;
	const struct namesake *body; /* of an inlined one: the same function out of line; or NULL */
	const char *name;
};

typedef VEC(struct namesake *) namesake_list;

struct name_spelling {
	const char *text, *module;
	namesake_list functions;
	bool has_inlined, is_settled;
};

static char *with_parameters(const struct frame *frame)
{
	if (frame->is_inlined)
		return xstrdup(frame_declaration(frame)->signature);

	autofree char *plain = demangle(frame->symbol->mangled);

	return plain && !strcmp(plain, frame->function) ? demangle_signature(frame->symbol->mangled)
							: xstrdup(frame->function);
}

static char *with_declaration(const char *stem, const struct declaration *declaration,
			      enum name_detail detail)
{
	const char *file = detail == DETAIL_PATH ? declaration->file : basename(declaration->file);

	if (detail == DETAIL_FILE)
		return *file ? xasprintf("%s [%s]", stem, file) : xstrdup(stem);
	return xasprintf("%s [%s:%" PRIu32 "]", stem, *file ? file : "??", declaration->line);
}

static char *spell(const struct frame *frame, enum name_detail detail)
{
	char *name = with_parameters(frame);

	if (detail == DETAIL_PARAMETERS)
		return name;

	autofree char *stem = name;
	uint64_t start = frame->symbol->start;

	if (frame->is_inlined)
		return with_declaration(stem, frame_declaration(frame), detail);
	if (detail != DETAIL_FILE)
		return xasprintf("%s [+%#" PRIx64 "]", stem,
				 start - carried_code_base(&frame->binary->identity));

	const char *file = binary_file_of_static(frame->binary, start);

	return file ? xasprintf("%s [%s]", stem, file) : xstrdup(stem);
}

int namesakes_compare(const struct frame *a, const struct frame *b)
{
	if (a == b || a->binary != b->binary || a->is_inlined != b->is_inlined ||
	    !may_have_namesakes(a) || !may_have_namesakes(b))
		return 0;
	if (!a->is_inlined)
		return ORDER(a->symbol->start, b->symbol->start);

	const struct declaration *x = frame_declaration(a), *y = frame_declaration(b);

	if (x == y || !x || !y)
		return 0;
	return strcmp(x->signature, y->signature) ?: strcmp(x->file, y->file)
						  ?: ORDER(x->line, y->line);
}

/* What has no declaration to go by keeps its name. */
static bool is_comparable(const struct frame *frame)
{
	return may_have_namesakes(frame) && (!frame->is_inlined || frame_declaration(frame));
}

static bool is_spelling(const void *item, const void *key)
{
	const struct name_spelling *a = item, *b = key;

	return !strcmp(a->text, b->text) && !strcmp(a->module, b->module);
}

static struct name_spelling *spelling_of(struct namesakes *namesakes, const struct frame *frame)
{
	struct name_spelling key = { frame->function, frame->module };
	uint64_t hash = hash_bytes(key.text, strlen(key.text));
	struct name_spelling *spelling =
		hashset_find(&namesakes->spellings, hash, is_spelling, &key);

	if (!spelling) {
		spelling = arena_copy(&namesakes->arena, &key, sizeof(key));
		hashset_add(&namesakes->spellings, hash, spelling);
	}
	return spelling;
}

static bool is_function_of(const void *item, const void *key)
{
	const struct frame *a = ((const struct namesake *)item)->frame, *b = key;

	return a->binary == b->binary && a->function == b->function &&
	       a->is_inlined == b->is_inlined && !namesakes_compare(a, b);
}

static struct namesake *function_of(struct namesakes *namesakes, const struct frame *frame)
{
	uint64_t hash = hash_mix(hash_pointer(0, frame->function),
				 frame->is_inlined ? (uintptr_t)frame_declaration(frame)
						   : frame->symbol->start);
	struct namesake *function =
		hashset_find(&namesakes->functions, hash, is_function_of, frame);

	if (!function) {
		struct name_spelling *spelling = spelling_of(namesakes, frame);

		function = arena_copy(&namesakes->arena, &(struct namesake){ frame, spelling },
				      sizeof(*function));
		hashset_add(&namesakes->functions, hash, function);
		vec_push(&spelling->functions, function);
		spelling->has_inlined |= frame->is_inlined;
		spelling->is_settled = false;
	}
	return function;
}

void namesakes_add(struct namesakes *namesakes, const struct frame *frame)
{
	if (is_comparable(frame))
		function_of(namesakes, frame);
}

/* By declaration. Bodies come first, and the whole one before clones, whose names are longer. */
static int compare_copies(const void *left, const void *right)
{
	const struct frame *a = (*(struct namesake *const *)left)->frame;
	const struct frame *b = (*(struct namesake *const *)right)->frame;

	return ORDER((uintptr_t)frame_declaration(a), (uintptr_t)frame_declaration(b))
		       ?: ORDER(a->is_inlined, b->is_inlined)
		       ?: ORDER(strlen(a->symbol->mangled), strlen(b->symbol->mangled))
		       ?: strcmp(a->symbol->mangled, b->symbol->mangled);
}

/* A header's static function may have a body in each unit, and then none is the inlined one's. */
static void find_bodies(namesake_list *functions)
{
	struct namesake **first = functions->items;

	vec_sort(functions, compare_copies);
	vec_each(each, functions) {
		if (frame_declaration((*each)->frame) != frame_declaration((*first)->frame))
			first = each;

		bool has_body = (*each)->frame->is_inlined && !(*first)->frame->is_inlined &&
				compare_copies(first, first + 1);

		(*each)->body = has_body ? *first : NULL;
	}
}

static int compare_names(const void *left, const void *right)
{
	const struct namesake *a = *(struct namesake *const *)left;
	const struct namesake *b = *(struct namesake *const *)right;

	return strcmp(a->name, b->name)
		       ?: ORDER((uintptr_t)a->frame->binary, (uintptr_t)b->frame->binary);
}

/* Keeps those whose name two functions of one build have. */
static void keep_ambiguous(namesake_list *functions)
{
	struct namesake **items = functions->items;
	size_t kept = 0;

	vec_sort(functions, compare_names);
	for (size_t start = 0, end; start < functions->count; start = end) {
		bool is_shared = false;

		for (end = start + 1;
		     end < functions->count && !strcmp(items[end]->name, items[start]->name); end++)
			is_shared |= items[end]->frame->binary == items[end - 1]->frame->binary;
		while (is_shared && start < end)
			items[kept++] = items[start++];
	}
	functions->count = kept;
}

static void settle(struct namesakes *namesakes, struct name_spelling *spelling)
{
	namesake_list open = { 0 };

	if (spelling->has_inlined)
		find_bodies(&spelling->functions);
	vec_each(each, &spelling->functions) {
		(*each)->name = (*each)->frame->function;
		if (!(*each)->body)
			vec_push(&open, *each);
	}
	for (enum name_detail detail = DETAIL_PARAMETERS; detail <= DETAIL_PATH; detail++) {
		keep_ambiguous(&open);
		vec_each(each, &open) {
			autofree char *name = spell((*each)->frame, detail);

			namesakes->names = namesakes->names ?: strpool_new();
			(*each)->name = strpool_add(namesakes->names, name);
		}
	}
	vec_free(&open);
	spelling->is_settled = true;
}

const char *namesakes_name(struct namesakes *namesakes, const struct frame *frame)
{
	if (!is_comparable(frame))
		return frame->function;

	const struct namesake *function = function_of(namesakes, frame);

	if (!function->spelling->is_settled)
		settle(namesakes, function->spelling);
	return (function->body ?: function)->name;
}

bool choices_match_namesake(const struct choices *choices, const struct frame *frame)
{
	bool matches = false;

	if (!may_have_namesakes(frame) || !choices_may_extend(choices, frame->function) ||
	    !is_comparable(frame))
		return false;
	for (enum name_detail detail = DETAIL_PARAMETERS; detail <= DETAIL_PATH; detail++) {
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
	hashset_free(&namesakes->functions);
	if (namesakes->names)
		strpool_free(namesakes->names);
	arena_free(&namesakes->arena);
}
