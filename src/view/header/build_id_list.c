#include "view/header/build_id_list.h"

#include "pipeline/pipeline.h"

struct listed {
	const char *path; /* interned */
	struct build_id id;
	bool is_hit;
};

struct build_id_list {
	struct consumer consumer;
	struct session *session;
	const struct sink *sink;
	bool with_hits;
	VEC(struct listed *) entries; /* the header's, then in order of appearance */
	struct hashset known;
	struct intmap hits; /* by binary */
	struct arena arena;
};

static bool is_entry(const void *item, const void *key)
{
	const struct listed *a = item, *b = key;

	return a->path == b->path && build_id_equal(&a->id, &b->id);
}

static struct listed *add(struct build_id_list *list, const char *path, struct build_id id)
{
	struct listed key = { strpool_add(list->session->strings, path), id };
	uint64_t hash = hash_pointer(hash_bytes(id.bytes, sizeof(id.bytes)), key.path);
	struct listed *entry = hashset_find(&list->known, hash, is_entry, &key);

	if (!entry) {
		entry = arena_copy(&list->arena, &key, sizeof(key));
		hashset_add(&list->known, hash, entry);
		vec_push(&list->entries, entry);
	}
	return entry;
}

/* Where perf found a vmlinux, it filed the kernel's id under that file's path. */
static const char *listed_path(const struct header *header, const struct binary_identity *identity)
{
	if (identity->kind == BINARY_KERNEL)
		vec_each(entry, &header->build_ids)
			if (build_id_equal(&entry->id, &identity->build_id))
				return entry->path;
	return identity->path;
}

static enum need needs(struct consumer *self, const struct event *event)
{
	return container_of(self, struct build_id_list, consumer)->with_hits ? NEED_RECORD
									     : NEED_NOTHING;
}

static struct error *note_hits(struct consumer *self, const struct batch *batch, struct outbuf *out)
{
	struct build_id_list *list = container_of(self, struct build_id_list, consumer);

	batch_each(sample, batch) {
		bool in_kernel = record_cpumode(&sample->record) == PERF_RECORD_MISC_KERNEL;
		const struct map *map = maps_find(
			in_kernel ? sample->kernel_maps : sample->user_maps, sample->record.ip);

		if (map)
			intmap_put(&list->hits, (uintptr_t)map->binary, list);
	}
	return NULL;
}

static struct error *print(struct consumer *self)
{
	struct build_id_list *list = container_of(self, struct build_id_list, consumer);
	struct binaries *binaries = list->session->binaries;
	scoped(outbuf_free) struct outbuf out = { 0 };
	char text[BUILD_ID_TEXT_SIZE];

	vec_each(entry, &list->session->header->build_ids)
		add(list, entry->path, entry->id);
	/* A pipe has its ids among its records, and newer recorders put them in each mapping. */
	for (size_t i = 0; i < binaries_count(binaries); i++) {
		const struct binary *binary = binaries_at(binaries, i);
		bool is_hit = intmap_get(&list->hits, (uintptr_t)binary);

		if (is_hit || binary->identity.build_id.size)
			add(list, listed_path(list->session->header, &binary->identity),
			    binary->identity.build_id)
				->is_hit |= is_hit;
	}
	vec_each(entry, &list->entries) {
		if (list->with_hits && !(*entry)->is_hit)
			continue;
		out_printf(&out, "%-40s ", build_id_text(&(*entry)->id, text));
		out_name(&out, (*entry)->path);
		out_char(&out, '\n');
	}
	return sink_flush(list->sink, &out);
}

static void free_list(struct build_id_list *list)
{
	vec_free(&list->entries);
	hashset_free(&list->known);
	intmap_free(&list->hits);
	arena_free(&list->arena);
}

static bool has_ids_among_records(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.build_id)
			return true;
	return header->is_pipe_format || header->is_cut;
}

struct error *build_id_list_print(struct session *session, bool with_hits, const struct sink *sink)
{
	scoped(free_list) struct build_id_list list = {
		.consumer = { .needs = needs, .consume = note_hits, .finish = print },
		.session = session,
		.sink = sink,
		/* With no list in its header, a recording has only its samples to say what matters.
		 */
		.with_hits = with_hits || !session->header->build_ids.count,
	};
	struct consumer *consumer = &list.consumer;

	if (list.with_hits || has_ids_among_records(session->header))
		return pipeline_run(session, &consumer, 1);
	return print(consumer);
}
