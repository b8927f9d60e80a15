/* Folded stacks, as flamegraph.pl and inferno read them. */
#include "model/frame_name.h"
#include "model/namesakes.h"
#include "view/report/reading.h"
#include "view/report/report.h"
#include "view/report/words.h"

/* Its text is many times its size, so that is made only as it is printed. */
struct folded_line {
	const char *keys; /* interned */
	const struct stack *stack;
	uint64_t weight;
};

struct folder {
	struct reading reading;
	struct code_places *places;
	string_list names;		     /* by frame; interned and escaped */
	VEC(const struct frame *) functions; /* those frames that have a symbol */
	VEC(struct folded_line) lines;
	struct outbuf text, name, out;
};

static void folder_free(struct folder *folder)
{
	if (folder->places)
		places_free(folder->places);
	reading_free(&folder->reading);
	vec_free(&folder->names);
	vec_free(&folder->functions);
	vec_free(&folder->lines);
	outbuf_free(&folder->text);
	outbuf_free(&folder->name);
	outbuf_free(&folder->out);
}

/* Readers split at ';', skip "# ", trim spaces, and take a last " 12" for a second weight. */
static bool would_mislead(const char *name, size_t at)
{
	if (name[at] == ' ')
		return !at || !name[at + 1 + strspn(name + at + 1, "0123456789.")];
	return name[at] == ';' || (name[at] == '#' && !at);
}

/* `name` has had its control characters escaped already. */
static void add_name(struct outbuf *out, const char *name)
{
	if (!*name)
		out_text(out, "[unknown]");
	for (size_t at = 0; name[at]; at++) {
		if (would_mislead(name, at))
			out_printf(out, "\\x%02x", name[at]);
		else
			out_char(out, name[at]);
	}
}

static void spell_frame(const struct frame *frame, struct outbuf *out)
{
	scoped(outbuf_free) struct outbuf name = { 0 };

	out_distinct_frame_name(&name, frame);
	out_name(out, outbuf_string(&name));
}

static const char *take_text(struct folder *folder)
{
	const char *text =
		strpool_add(folder->reading.session->strings, outbuf_string(&folder->text));

	folder->text.size = 0;
	return text;
}

static const char *name_of(struct folder *folder, const struct frame *frame, bool with_module)
{
	folder->name.size = 0;
	spell_frame(frame, &folder->name);
	if (with_module) {
		out_text(&folder->name, " [");
		out_name(&folder->name, frame->module);
		out_char(&folder->name, ']');
	}
	add_name(&folder->text, outbuf_string(&folder->name));
	return take_text(folder);
}

static void learn_name(struct folder *folder, const struct frame *frame)
{
	vec_extend(&folder->names, (size_t)frame->index + 1);
	if (likely(folder->names.items[frame->index]))
		return;
	folder->names.items[frame->index] = name_of(folder, frame, false);
	/* The loader's _start and the program's are one root. */
	if (may_have_namesakes(frame) && !frame->is_inlined &&
	    strcmp(frame->function, "_start") != 0)
		vec_push(&folder->functions, frame);
}

/* Notes the frame's module under the key, and says whether another was there. */
static bool meets_other_module(struct intmap *modules, uint64_t key, const struct frame *frame)
{
	const char *known = intmap_put(modules, key, (void *)frame->module);

	return known && known != frame->module;
}

/* A line has no column for the file, so two files' functions would merge under one path of calls.
 */
static void tell_modules_apart(struct folder *folder)
{
	scoped(intmap_free) struct intmap by_name = { 0 }, by_path = { 0 };
	scoped(intmap_free) struct intmap shared = { 0 }, merging = { 0 };
	const char **names = folder->names.items;

	vec_each(frame, &folder->functions)
		if (meets_other_module(&by_name, (uintptr_t)names[(*frame)->index], *frame))
			intmap_put(&shared, (uintptr_t)names[(*frame)->index], folder);
	if (!shared.count)
		return;

	autofree bool *is_shared = xcalloc(folder->names.count, sizeof(bool)); /* by frame */

	vec_each(frame, &folder->functions)
		is_shared[(*frame)->index] = intmap_get(&shared, (uintptr_t)names[(*frame)->index]);
	vec_each(line, &folder->lines) {
		uint64_t path = hash_pointer(0, line->keys);

		for (uint32_t i = line->stack->depth; i--;) {
			const struct frame *frame = line->stack->frames[i];
			uintptr_t name = (uintptr_t)names[frame->index];

			path = hash_mix(path, name);
			if (is_shared[frame->index] && meets_other_module(&by_path, path, frame))
				intmap_put(&merging, name, folder);
		}
	}
	vec_each(frame, &folder->functions)
		if (intmap_get(&merging, (uintptr_t)names[(*frame)->index]))
			names[(*frame)->index] = name_of(folder, *frame, true);
}

static void add_key(struct folder *folder, const struct sort_key *key, const struct tally *tally,
		    const struct profile_entry *entry)
{
	struct key_value cell = key_is_of_frame(key)
					? cell_of_frame(key, entry, NULL, folder->places)
					: cell_of_entry(key, tally, entry, folder->places);
	bool is_padded = key->kind == KEY_THREAD || key->kind == KEY_PROCESS;

	folder->name.size = 0;
	if (cell.place)
		spell_frame(cell.place->frame, &folder->name);
	else
		out_cell(&folder->name, key, &cell, entry);

	const char *name = outbuf_string(&folder->name);

	if (folder->text.size)
		out_char(&folder->text, ';');
	add_name(&folder->text, name + (is_padded ? strspn(name, " ") : 0));
}

static void add_entry(struct folder *folder, const struct tally *tally,
		      const struct profile_entry *entry)
{
	for (uint32_t i = 0; i < entry->stack->depth; i++)
		learn_name(folder, entry->stack->frames[i]);
	vec_each(key, &folder->reading.keys)
		add_key(folder, key, tally, entry);
	vec_push(&folder->lines,
		 (struct folded_line){ take_text(folder), entry->stack, entry->amount.weight });
}

/* Events do not add up, so unless a key tells them apart only the first with samples is taken. */
static void add_tallies(struct folder *folder)
{
	const struct reading *reading = &folder->reading;
	scoped(outbuf_free) struct outbuf others = { 0 };
	const struct tally *taken = NULL;

	vec_each(tally, &reading->tallies) {
		if (!(*tally)->entries.count)
			continue;
		if (taken && !sort_keys_have(&reading->keys, KEY_EVENT)) {
			out_printf(&others, "%s%s", others.size ? ", " : "", (*tally)->event->name);
			continue;
		}
		taken = *tally;
		vec_each(entry, &taken->entries)
			add_entry(folder, taken, *entry);
	}
	if (taken && others.size)
		report_warning(reading->session->reporter,
			       "these are the stacks of %s, without %s; choose with --event, or "
			       "have them all with --sort event,comm",
			       taken->event->name, outbuf_string(&others));
}

/* Backwards from the ends of two runs of frames, up to `most`. */
static uint32_t count_same_callers(const struct frame *const *a, const struct frame *const *b,
				   uint32_t most)
{
	ptrdiff_t at = -1;

	while (at >= -(ptrdiff_t)most && a[at] == b[at])
		at--;
	return (uint32_t)(-at - 1);
}

/* As strcmp() would order the lines' texts. A ';' follows a part if any calls are left. */
static int compare_lines(const void *left, const void *right, void *context)
{
	const struct folded_line *a = left, *b = right;
	const char *const *names = ((const struct folder *)context)->names.items;
	const char *x = a->keys, *y = b->keys;
	uint32_t after_x = a->stack->depth, after_y = b->stack->depth;

	while (x == y && after_x && after_y) {
		uint32_t same =
			count_same_callers(a->stack->frames + after_x, b->stack->frames + after_y,
					   MIN(after_x, after_y) - 1);

		after_x -= same + 1;
		after_y -= same + 1;
		x = names[a->stack->frames[after_x]->index];
		y = names[b->stack->frames[after_y]->index];
	}
	if (x == y)
		return !!after_x - !!after_y;
	for (; *x && *x == *y; y++)
		x++;
	return (uint8_t)(*x ?: after_x ? ';' : 0) - (uint8_t)(*y ?: after_y ? ';' : 0);
}

static struct error *print_lines(struct folder *folder, const struct sink *sink)
{
	struct outbuf *out = &folder->out;

	vec_sort_with(&folder->lines, compare_lines, folder);
	vec_each(line, &folder->lines) {
		if (line != &vec_last(&folder->lines) && !compare_lines(line, line + 1, folder)) {
			line[1].weight += line->weight;
			continue;
		}
		out_text(out, line->keys);
		for (uint32_t i = line->stack->depth; i--;) {
			out_char(out, ';');
			out_text(out, folder->names.items[line->stack->frames[i]->index]);
		}
		out_char(out, ' ');
		out_unsigned(out, line->weight);
		out_char(out, '\n');
		TRY(sink_flush_if_full(sink, out));
	}
	return sink_flush(sink, out);
}

struct error *report_folded(struct session *session, const struct report_options *options,
			    const struct sink *sink)
{
	scoped(folder_free) struct folder folder = { 0 };

	TRY(reading_start(&folder.reading, session, options));
	TRY(reading_choose_keys(&folder.reading, options->sort,
				options->refinement.parent ? "comm," PARENT_KEY : "comm"));
	TRY(reading_run(&folder.reading, options,
			(struct profile_options){ .dimensions = KEEP_STACK }));
	folder.places =
		places_new(session, (struct place_options){ .full_paths = options->full_paths });
	add_tallies(&folder);
	tell_modules_apart(&folder);
	return print_lines(&folder, sink);
}
