#include "export/pprof/tables.h"

#include "export/pprof/protobuf.h"
#include "model/frame_name.h"
#include "model/frames.h"

enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
};

enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE,
};

enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER,
};

enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
};

enum {
	/* Processes share a file's frames, so each file is given an address of its own. */
	FILE_BASE_SHIFT = 40,
};

struct mapping {
	const struct binary *binary;
	uint64_t id;
	uint64_t base;	       /* added to a frame's address */
	uint64_t start, limit; /* which hold every location */
	bool has_functions, has_lines;
};

struct pprof_function {
	uint64_t strings[3]; /* its name, system name and file */
	uint64_t id;
};

struct location {
	const struct frame *frame;
	bool is_after_call;
};

/* The part of a file that was first mapped as code. */
struct file_range {
	uint64_t offset, size;
};

struct pprof_tables {
	struct consumer map_watcher;
	struct session *session;
	bool with_inlines;
	struct outbuf *out;
	struct intmap strings; /* their numbers, by interned address */
	struct hashset functions;
	VEC(uint64_t) locations;      /* their ids, two for each frame */
	VEC(struct location) located; /* in the order of their ids */
	VEC(struct mapping *) mappings, mappings_by_binary;
	VEC(struct file_range) code_by_binary;
	uint64_t function_count;
	struct outbuf text, function, line, message; /* scratch */
	struct arena arena;
};

static bool is_mapping(struct consumer *self, uint32_t type)
{
	return is_mmap_type(type);
}

static struct error *note_code(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct pprof_tables *tables = container_of(self, struct pprof_tables, map_watcher);

	batch_each(sample, batch) {
		const struct record *record = &sample->record;

		if (!is_mapping(self, record->type) || record->misc & PERF_RECORD_MISC_MMAP_DATA)
			continue;

		const struct map *map = maps_find(sample->user_maps, record_mmap(record).start);

		if (!map)
			continue;
		vec_extend(&tables->code_by_binary, (size_t)map->binary->index + 1);

		struct file_range *code = &tables->code_by_binary.items[map->binary->index];

		if (!code->size)
			*code = (struct file_range){ map->offset, map->end - map->start };
	}
	return NULL;
}

struct consumer *pprof_map_watcher(struct pprof_tables *tables)
{
	return &tables->map_watcher;
}

struct pprof_tables *pprof_tables_new(struct session *session, bool with_inlines,
				      struct outbuf *out)
{
	struct pprof_tables *tables = xmalloc(sizeof(*tables));

	*tables = (struct pprof_tables){
		{ needs_no_samples, is_mapping, .consume = note_code }, session, with_inlines, out
	};
	pprof_string(tables, ""); /* must be the first */
	return tables;
}

void pprof_tables_free(struct pprof_tables *tables)
{
	intmap_free(&tables->strings);
	hashset_free(&tables->functions);
	vec_free(&tables->locations);
	vec_free(&tables->located);
	vec_free(&tables->mappings);
	vec_free(&tables->mappings_by_binary);
	vec_free(&tables->code_by_binary);
	outbuf_free(&tables->text);
	outbuf_free(&tables->function);
	outbuf_free(&tables->line);
	outbuf_free(&tables->message);
	arena_free(&tables->arena);
	free(tables);
}

uint64_t pprof_string(struct pprof_tables *tables, const char *text)
{
	uint64_t key = (uintptr_t)strpool_add(tables->session->strings, text);
	uint64_t *number = intmap_get(&tables->strings, key);

	if (!number) {
		number = arena_alloc(&tables->arena, sizeof(*number));
		*number = tables->strings.count;
		intmap_put(&tables->strings, key, number);
		out_name(&tables->text, text);
		proto_nest(tables->out, PROFILE_STRING, &tables->text);
	}
	return *number;
}

static bool is_function(const void *item, const void *key)
{
	const struct pprof_function *a = item, *b = key;

	return !memcmp(a->strings, b->strings, sizeof(a->strings));
}

static uint64_t function_id(struct pprof_tables *tables, const char *name, const char *system_name,
			    const char *file)
{
	const char *const texts[] = { name, system_name, file };
	struct pprof_function key;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		key.strings[i] = pprof_string(tables, texts[i]);

	uint64_t hash = hash_bytes(key.strings, sizeof(key.strings));
	const struct pprof_function *known =
		hashset_find(&tables->functions, hash, is_function, &key);

	if (known)
		return known->id;
	key.id = ++tables->function_count;
	hashset_add(&tables->functions, hash, arena_copy(&tables->arena, &key, sizeof(key)));
	proto_number(&tables->function, FUNCTION_ID, key.id);
	for (unsigned i = 0; i < ARRAY_SIZE(texts); i++)
		proto_number(&tables->function, FUNCTION_NAME + i, key.strings[i]);
	proto_nest(tables->out, PROFILE_FUNCTION, &tables->function);
	return key.id;
}

static void add_line(struct pprof_tables *tables, const char *name, const char *system_name,
		     struct source_site site)
{
	proto_number(&tables->line, LINE_FUNCTION,
		     function_id(tables, name, system_name ?: name, site.file ?: ""));
	proto_number(&tables->line, LINE_NUMBER, site.line);
	proto_nest(&tables->message, LOCATION_LINE, &tables->line);
}

static const struct frame *code_of(const struct frame *frame, bool is_after_call)
{
	return is_after_call ? frame_beside(frame, frame->address - 1) : frame;
}

/* Returns whether any source line is known. */
static bool add_lines(struct pprof_tables *tables, const struct frame *frame, bool is_after_call)
{
	struct resolver *resolver = tables->session->resolver;
	const struct frame *code = code_of(frame, is_after_call);
	struct source_sites sites = is_after_call ? resolver_sources_of_call(resolver, frame)
						  : resolver_sources(resolver, frame);
	struct source_site host = { 0 };
	size_t count = 1;
	const struct frame *const *calls =
		tables->with_inlines ? frame_inlined(code, &count) : &code;

	for (size_t i = 0; i + 1 < MIN(count, sites.count); i++)
		add_line(tables, frame_distinct_name(calls[i]) ?: "[unknown]", NULL,
			 sites.items[i]);
	if (sites.count)
		host = sites.items[sites.count - 1];
	add_line(tables, frame_distinct_name(frame->is_inlined ? calls[count - 1] : frame),
		 frame->symbol->mangled, host);
	return host.line;
}

static struct mapping *new_mapping(struct pprof_tables *tables, const struct binary *binary)
{
	const struct binary_identity *identity = &binary->identity;
	struct mapping *mapping = arena_alloc(&tables->arena, sizeof(*mapping));

	vec_push(&tables->mappings, mapping);
	*mapping = (struct mapping){ binary, tables->mappings.count, .start = UINT64_MAX };
	if (identity->kind == BINARY_FILE || identity->kind == BINARY_VDSO) {
		vec_extend(&tables->code_by_binary, (size_t)binary->index + 1);

		struct file_range code = tables->code_by_binary.items[binary->index];

		mapping->base = mapping->id << FILE_BASE_SHIFT;
		mapping->start = mapping->base + code.offset;
		mapping->limit = mapping->start + code.size;
	} else if (identity->size) {
		mapping->start = identity->start;
		mapping->limit = identity->start + identity->size;
	}
	return mapping;
}

/* Widens the binary's mapping to hold the address. */
static struct mapping *mapping_for(struct pprof_tables *tables, const struct binary *binary,
				   uint64_t address)
{
	vec_extend(&tables->mappings_by_binary, (size_t)binary->index + 1);

	struct mapping **known = &tables->mappings_by_binary.items[binary->index];
	struct mapping *mapping = *known = *known ?: new_mapping(tables, binary);

	address += mapping->base;
	mapping->start = MIN(mapping->start, address);
	mapping->limit = MAX(mapping->limit, address + 1 ?: UINT64_MAX);
	return mapping;
}

/* Code with no name gets no line, so that a reader that has the binary can still name it. */
static void write_location(struct pprof_tables *tables, uint64_t id, const struct frame *frame,
			   bool is_after_call)
{
	struct outbuf *message = &tables->message;
	uint64_t address = frame->address - is_after_call;

	proto_number(message, LOCATION_ID, id);
	if (frame->binary) {
		struct mapping *mapping = mapping_for(tables, frame->binary, address);

		proto_number(message, LOCATION_MAPPING, mapping->id);
		proto_number(message, LOCATION_ADDRESS, mapping->base + address);
		if (frame->symbol) {
			mapping->has_functions = true;
			mapping->has_lines |= add_lines(tables, frame, is_after_call);
		}
	} else {
		proto_number(message, LOCATION_ADDRESS, address);
		add_line(tables, frame->function ?: "[unknown]", NULL, (struct source_site){ 0 });
	}
	proto_nest(tables->out, PROFILE_LOCATION, message);
}

uint64_t pprof_location(struct pprof_tables *tables, const struct frame *frame,
			bool is_return_address)
{
	/* The byte before must not be another function's. */
	bool is_after_call = is_return_address && frame->address &&
			     (!frame->symbol || frame->address > frame->symbol->start);
	size_t at = (size_t)frame->index * 2 + is_after_call;

	vec_extend(&tables->locations, at + 1);

	uint64_t *id = &tables->locations.items[at];

	if (!*id) {
		vec_push(&tables->located, (struct location){ frame, is_after_call });
		*id = tables->located.count;
	}
	return *id;
}

void pprof_write_locations(struct pprof_tables *tables)
{
	uint64_t id = 0;
	size_t count;

	/* A name depends on all the functions that the profile has. */
	vec_each(each, &tables->located)
		if (tables->with_inlines && each->frame->symbol)
			frame_inlined(code_of(each->frame, each->is_after_call), &count);
	vec_each(each, &tables->located)
		write_location(tables, ++id, each->frame, each->is_after_call);
}

static void write_mapping(struct pprof_tables *tables, const struct mapping *mapping)
{
	const struct binary_identity *identity = &mapping->binary->identity;
	struct outbuf *message = &tables->message;
	char id[BUILD_ID_TEXT_SIZE];

	proto_number(message, MAPPING_ID, mapping->id);
	proto_number(message, MAPPING_START, mapping->start);
	proto_number(message, MAPPING_LIMIT, mapping->limit);
	proto_number(message, MAPPING_OFFSET, mapping->base ? mapping->start - mapping->base : 0);
	proto_number(message, MAPPING_FILE, pprof_string(tables, identity->path));
	proto_number(message, MAPPING_BUILD_ID,
		     pprof_string(tables, build_id_text(&identity->build_id, id)));
	proto_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
	proto_number(message, MAPPING_HAS_FILES, mapping->has_lines);
	proto_number(message, MAPPING_HAS_LINES, mapping->has_lines);
	proto_number(message, MAPPING_HAS_INLINES, mapping->has_lines && tables->with_inlines);
	proto_nest(tables->out, PROFILE_MAPPING, message);
}

/* Readers take the first mapping for the program. */
void pprof_write_mappings(struct pprof_tables *tables)
{
	const struct mapping *program = NULL;

	vec_each(mapping, &tables->mappings) {
		const struct binary *binary = (*mapping)->binary;

		if (!program && binary->identity.kind == BINARY_FILE &&
		    !strstr(binary->short_name, ".so")) {
			program = *mapping;
			write_mapping(tables, program);
		}
	}
	vec_each(mapping, &tables->mappings)
		if (*mapping != program)
			write_mapping(tables, *mapping);
}
