/* Folded stacks, as flamegraph.pl and inferno read them. */
#include "model/frame_texts.h"
#include "view/report/reading.h"
#include "view/report/report.h"
#include "view/report/words.h"

struct folded_line {
	uint64_t weight;
	size_t length;
	char text[];
};

struct folder {
	struct reading reading;
	struct code_places *places;
	struct frame_texts names;
	VEC(struct folded_line *) lines;
	struct hashset by_text;
	struct outbuf text, name, out;
	struct arena arena;
};

static void folder_free(struct folder *folder)
{
	if (folder->places)
		places_free(folder->places);
	reading_free(&folder->reading);
	frame_texts_free(&folder->names);
	vec_free(&folder->lines);
	hashset_free(&folder->by_text);
	outbuf_free(&folder->text);
	outbuf_free(&folder->name);
	outbuf_free(&folder->out);
	arena_free(&folder->arena);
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

/* Code with no name goes by its file, so that its addresses make one box. */
static void spell_frame(const struct frame *frame, struct outbuf *out)
{
	bool needs_brackets = !frame->function && *frame->module != '[';

	out_text(out, needs_brackets ? "[" : "");
	out_name(out, frame->function ? frame->function : frame->module);
	out_text(out, needs_brackets ? "]" : "");
}

static void spell_call(struct outbuf *out, const struct frame *frame)
{
	scoped(outbuf_free) struct outbuf name = { 0 };

	spell_frame(frame, &name);
	out_char(out, ';');
	add_name(out, outbuf_string(&name));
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

static bool has_text(const void *item, const void *key)
{
	const struct folded_line *line = item;
	const struct outbuf *text = key;

	return line->length == text->size && !memcmp(line->text, text->data, text->size);
}

static void add_entry(struct folder *folder, const struct tally *tally,
		      const struct profile_entry *entry)
{
	struct outbuf *text = &folder->text;

	text->size = 0;
	vec_each(key, &folder->reading.keys)
		add_key(folder, key, tally, entry);
	for (uint32_t i = entry->stack->depth; i--;)
		out_frame_text(text, &folder->names, entry->stack->frames[i], spell_call);

	uint64_t hash = hash_bytes(text->data, text->size);
	struct folded_line *line = hashset_find(&folder->by_text, hash, has_text, text);

	if (!line) {
		line = arena_alloc(&folder->arena, sizeof(*line) + text->size + 1);
		line->length = text->size;
		memcpy(line->text, text->data, text->size);
		hashset_add(&folder->by_text, hash, line);
		vec_push(&folder->lines, line);
	}
	line->weight += entry->amount.weight;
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

static int compare_lines(const void *a, const void *b)
{
	return strcmp((*(struct folded_line *const *)a)->text,
		      (*(struct folded_line *const *)b)->text);
}

static struct error *print_lines(struct folder *folder, const struct sink *sink)
{
	vec_sort(&folder->lines, compare_lines);
	vec_each(line, &folder->lines) {
		out_bytes(&folder->out, (*line)->text, (*line)->length);
		out_char(&folder->out, ' ');
		out_unsigned(&folder->out, (*line)->weight);
		out_char(&folder->out, '\n');
		TRY(sink_flush_if_full(sink, &folder->out));
	}
	return sink_flush(sink, &folder->out);
}

struct error *report_folded(struct session *session, const struct report_options *options,
			    const struct sink *sink)
{
	scoped(folder_free) struct folder folder = { 0 };

	TRY(reading_start(&folder.reading, session, options));
	TRY(reading_choose_keys(&folder.reading, options->sort, "comm"));
	TRY(reading_run(&folder.reading, options,
			(struct profile_options){ .dimensions = KEEP_STACK }));
	folder.places =
		places_new(session, (struct place_options){ .full_paths = options->full_paths });
	add_tallies(&folder);
	return print_lines(&folder, sink);
}
