#include "analysis/profile/places.h"

#include "base/text.h"
#include "model/frame_name.h"
#include "model/namesakes.h"

#define JIT_MODULE "[JIT]"

struct code_places {
	struct session *session;
	struct place_options options;
	VEC(const struct code_place *) by_frame, by_index;
	struct hashset by_name;
	struct arena arena;
};

struct code_places *places_new(struct session *session, struct place_options options)
{
	return xmemdup(&(struct code_places){ session, options }, sizeof(struct code_places));
}

void places_free(struct code_places *places)
{
	vec_free(&places->by_frame);
	vec_free(&places->by_index);
	hashset_free(&places->by_name);
	arena_free(&places->arena);
	free(places);
}

static uint64_t nameless_address(const struct frame *frame)
{
	return frame->function ? 0 : frame->address;
}

static bool has_same_name(const void *item, const void *key)
{
	const struct code_place *a = item, *b = key;

	return a->frame->path == b->frame->path && a->frame->function == b->frame->function &&
	       a->frame->is_inlined == b->frame->is_inlined && a->line == b->line &&
	       nameless_address(a->frame) == nameless_address(b->frame);
}

static struct code_place *add_place(struct code_places *places, struct code_place key)
{
	key.index = (uint32_t)places->by_index.count;

	struct code_place *place = arena_copy(&places->arena, &key, sizeof(key));

	vec_push(&places->by_index, place);
	return place;
}

static const struct code_place *intern_place(struct code_places *places, const struct frame *frame)
{
	frame = frame_at_nameless_start(frame);

	struct code_place key = { .frame = frame };

	if (places->options.by_line && frame->symbol)
		key.line = places_source_line(places, frame, frame->site);

	uint64_t hash = hash_pointer(hash_mix(0, nameless_address(frame)), frame->path);

	hash = hash_pointer(hash_pointer(hash, frame->function), key.line);

	struct code_place *place = hashset_find(&places->by_name, hash, has_same_name, &key);

	if (!place) {
		place = add_place(places, key);
		hashset_add(&places->by_name, hash, place);
	}
	for (; namesakes_compare(place->frame, frame); place = place->namesake)
		if (!place->namesake)
			place->namesake = add_place(places, key);
	return place;
}

const struct code_place *places_find(struct code_places *places, const struct frame *frame)
{
	vec_extend(&places->by_frame, (size_t)frame->index + 1);
	if (unlikely(!places->by_frame.items[frame->index]))
		places->by_frame.items[frame->index] = intern_place(places, frame);
	return places->by_frame.items[frame->index];
}

const struct code_place *places_find_named(struct code_places *places, const struct frame *frame)
{
	if (frame->function)
		return places_find(places, frame);

	scoped(outbuf_free) struct outbuf name = { 0 };

	out_frame_name(&name, frame);
	return places_find(places,
			   resolver_marker(places->session->resolver, outbuf_string(&name)));
}

const struct code_place *places_at(const struct code_places *places, uint32_t index)
{
	return places->by_index.items[index];
}

const char *module_across_recordings(const char *module)
{
	return starts_with(module, JIT_MODULE " ") ? JIT_MODULE : module;
}

int place_compare(const struct code_place *a, const struct code_place *b)
{
	const struct frame *x = a->frame, *y = b->frame;
	int order = ORDER(!x->function, !y->function);

	if (!order && x->function)
		order = strcmp(x->function, y->function);
	if (!order)
		order = ORDER(nameless_address(x), nameless_address(y));
	if (!order)
		order = strcmp(x->path, y->path);
	if (!order && a->line && b->line)
		order = strcmp(a->line, b->line);
	if (!order)
		order = namesakes_compare(x, y);
	return order ? order : ORDER(x->is_inlined, y->is_inlined);
}

/* Its file is as it should be shown, or NULL. */
static struct source_site find_site(struct code_places *places, const struct frame *frame,
				    unsigned index)
{
	struct source_sites sites = resolver_sources(places->session->resolver, frame);
	struct source_site site = { 0 };

	if (index < sites.count)
		site = sites.items[index];
	if (site.file && !places->options.full_paths)
		site.file = basename(site.file);
	return site;
}

const char *places_source_line(struct code_places *places, const struct frame *frame, unsigned site)
{
	struct source_site found = find_site(places, frame, site);
	autofree char *text = NULL;

	if (found.file && found.line)
		text = xasprintf("%s:%" PRIu32, found.file, found.line);
	else if (frame->symbol)
		text = xasprintf("%s+%" PRIu64, frame->symbol->name,
				 frame->address - frame->symbol->start);
	else if (frame->binary)
		text = xasprintf("%s[%" PRIx64 "]", frame->module, frame->address);
	else
		text = xstrdup(frame->function ? frame->function : "??:0");
	return strpool_add(places->session->strings, text);
}

const char *places_source_file(struct code_places *places, const struct frame *frame, unsigned site)
{
	const char *file = find_site(places, frame, site).file;

	return strpool_add(places->session->strings, file ? file : "");
}

const char *places_symbol_offset(struct code_places *places, const struct frame *frame)
{
	autofree char *text = NULL;

	if (frame->symbol)
		text = xasprintf("[%c] %s+0x%" PRIx64, frame->level, frame->symbol->name,
				 frame->address - frame->symbol->start);
	else if (frame->function)
		text = xasprintf("[%c] %s", frame->level, frame->function);
	else
		text = xasprintf("[%c] 0x%016" PRIx64, frame->level, frame->address);
	return strpool_add(places->session->strings, text);
}

bool map_holds_frame(const struct map *map, const struct frame *frame)
{
	return map->binary == frame->binary && frame->address - map->offset < map->end - map->start;
}

uint64_t frame_address_in(const struct frame *frame, const struct profile_entry *entry)
{
	for (size_t i = 0; entry->first_maps && entry->first_maps[i]; i++) {
		const struct map *map = entry->first_maps[i];

		if (map_holds_frame(map, frame))
			return frame->address - map->offset + map->start;
	}
	return frame->address;
}

char frame_level_in(const struct frame *frame, const struct profile_entry *entry)
{
	if (frame->binary || frame->function || !entry->stack)
		return frame->level;

	const struct frame *const *frames = entry->stack->frames;
	char level = frames[0]->level;

	for (uint32_t i = entry->stack->depth - 1; i && frames[i] != frame; i--)
		if (frames[i]->binary)
			level = frames[i]->level;
	return frame == frames[0] ? frame->level : level;
}

const char *places_intern(struct code_places *places, const char *text)
{
	return strpool_add(places->session->strings, text);
}
