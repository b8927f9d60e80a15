#include "view/page/paths.h"

#include <malloc.h>
#include <math.h>

#include "analysis/profile/call_tree.h"
#include "model/frame_name.h"
#include "view/page/document.h"

static const double FIRST_LEAST_SHARE = 1e-7;

/* As web/data.js has them. */
enum function_kind {
	KIND_USER = 'u',
	KIND_KERNEL = 'k',
	KIND_INLINED = 'i',
	KIND_UNNAMED = 'n', /* all of a file's code that has no name */
	KIND_THREAD = 't',
	KIND_MARKER = 'm',
};

struct page_function {
	const char *name, *module;
	enum function_kind kind;
	const struct code_place *place; /* tells namesakes apart; or NULL */
	uint32_t index;
	uint32_t number;    /* on the page, from 1; 0 until it is used */
	double leaf_share;  /* the most that it has, as a leaf, of any profile */
	struct amount leaf; /* in the source at hand */
	trail_list trails;  /* of a thread's name, until its tree is walked */
};

/* Paths and functions go by their indexes. */
enum {
	ROOT_PATH = 0,
	MERGED_FUNCTION = 0,
};

struct page_path {
	uint32_t caller, function;
	uint32_t number; /* as a function's; always 0 for the root */
	uint32_t merged; /* see find_merged(); 0 until it is needed */
	double share;	 /* the most that it has of any profile */
};

/* The entries of a tally, which give up to two profiles. */
struct path_source {
	struct profile_entry *const *entries;
	uint32_t first, end; /* among all entries */
	bool is_second_session, has_weights, has_counts;
	struct amount whole;
	struct amount part; /* of the node at hand */
};

struct entry_path {
	uint32_t path;	    /* the longest start of it that was worked out */
	uint32_t leaf : 31; /* the function of its `frame`, which has its Self in every view */
	uint32_t is_short : 1;
};

struct page_paths {
	bool compares;
	struct session *first_session;
	struct code_places *places;
	VEC(struct path_source) sources;
	VEC(const struct profile_entry *) entries;
	struct entry_path *by_entry;
	struct call_tree tree;

	struct hashset functions_by_name;
	VEC(struct page_function *) functions, by_frame[2], used_functions;
	struct arena arena;

	VEC(struct page_path) all; /* those of the tree, then those that merging has made */
	size_t tree_count, heavy_count, most;
	double least_share;
	struct intmap merged_leaves; /* from a caller and a function, to a path */
	VEC(uint32_t) used, unnumbered, sources_met;
};

static bool is_same_function(const void *item, const void *key)
{
	const struct page_function *a = item, *b = key;

	return a->kind == b->kind && a->place == b->place && !strcmp(a->name, b->name) &&
	       !strcmp(a->module, b->module);
}

static struct page_function *intern_function(struct page_paths *paths, struct page_function key)
{
	uint64_t hash = hash_pointer(hash_bytes(key.name, strlen(key.name)), key.place) +
			hash_bytes(key.module, strlen(key.module));
	struct page_function *function =
		hashset_find(&paths->functions_by_name, hash, is_same_function, &key);

	if (!function) {
		key.index = (uint32_t)paths->functions.count;
		function = arena_copy(&paths->arena, &key, sizeof(key));
		hashset_add(&paths->functions_by_name, hash, function);
		vec_push(&paths->functions, function);
	}
	return function;
}

struct page_paths *paths_new(bool compares)
{
	struct page_paths *paths = xcalloc(1, sizeof(*paths));

	paths->compares = compares;
	intern_function(paths, (struct page_function){ "[merged]", "", KIND_MARKER });
	vec_push(&paths->all, (struct page_path){ .share = INFINITY });
	return paths;
}

void paths_free(struct page_paths *paths)
{
	if (paths->places)
		places_free(paths->places);
	vec_free(&paths->sources);
	vec_free(&paths->entries);
	free(paths->by_entry);
	hashset_free(&paths->functions_by_name);
	vec_free(&paths->functions);
	vec_free(&paths->by_frame[0]);
	vec_free(&paths->by_frame[1]);
	vec_free(&paths->used_functions);
	arena_free(&paths->arena);
	vec_free(&paths->all);
	intmap_free(&paths->merged_leaves);
	vec_free(&paths->used);
	vec_free(&paths->unnumbered);
	vec_free(&paths->sources_met);
	free(paths);
}

static struct path_source *source_for(struct page_paths *paths, struct session *session,
				      const struct tally *tally)
{
	struct path_source source = { tally->entries.items, (uint32_t)paths->entries.count,
				      .is_second_session = session != paths->first_session };

	vec_each(known, &paths->sources)
		if (known->entries == source.entries)
			return known;
	vec_reserve(&paths->entries, paths->entries.count + tally->entries.count);
	vec_each(entry, &tally->entries) {
		vec_push(&paths->entries, *entry);
		amount_add(&source.whole, (*entry)->amount);
	}
	source.end = (uint32_t)paths->entries.count;
	vec_push(&paths->sources, source);
	return &vec_last(&paths->sources);
}

uint32_t paths_add(struct page_paths *paths, struct session *session, const struct tally *tally,
		   bool counts_spans)
{
	paths->first_session = paths->first_session ?: session;
	if (!paths->places && !paths->compares)
		paths->places = places_new(session, (struct place_options){ 0 });

	struct path_source *source = source_for(paths, session, tally);

	source->has_weights |= !counts_spans;
	source->has_counts |= counts_spans;
	return source->first;
}

/* Functions */

static NEVER_INLINE struct page_function *learn_function(struct page_paths *paths,
							 const struct frame *frame)
{
	const char *module =
		paths->compares ? module_across_recordings(frame->module) : frame->module;
	struct page_function key = { frame->function, "", KIND_MARKER };
	scoped(outbuf_free) struct outbuf name = { 0 };

	if (!frame->function) {
		out_frame_name(&name,
			       paths->compares ? &(struct frame){ .module = module } : frame);
		key = (struct page_function){
			strpool_add(paths->first_session->strings, outbuf_string(&name)), module,
			frame->is_inlined ? KIND_INLINED : KIND_UNNAMED
		};
	} else if (frame->binary || frame->level == 'k') {
		bool is_kernel = frame->level == 'k' || frame->level == 'g';

		key.module = module;
		key.kind = frame->is_inlined ? KIND_INLINED : is_kernel ? KIND_KERNEL : KIND_USER;
		key.place = paths->compares ? NULL : places_find(paths->places, frame);
		key.name = frame_distinct_name(frame);
	}
	return intern_function(paths, key);
}

static inline struct page_function *
function_of(struct page_paths *paths, const struct path_source *source, const struct frame *frame)
{
	typeof(&paths->functions) by_frame = &paths->by_frame[source->is_second_session];

	vec_extend(by_frame, (size_t)frame->index + 1);
	if (unlikely(!by_frame->items[frame->index]))
		by_frame->items[frame->index] = learn_function(paths, frame);
	return by_frame->items[frame->index];
}

static inline struct path_source *source_of(const struct page_paths *paths, uint32_t entry)
{
	size_t low = 0;

	for (size_t high = paths->sources.count - 1; low < high;) {
		size_t middle = (low + high) / 2;

		if (paths->sources.items[middle].end <= entry)
			low = middle + 1;
		else
			high = middle;
	}
	return &paths->sources.items[low];
}

static uint32_t name_by_function(struct call_tree *tree, uint32_t entry, const struct frame *frame)
{
	struct page_paths *paths = container_of(tree, struct page_paths, tree);

	return function_of(paths, source_of(paths, entry), frame)->index;
}

/* The walk through the tree */

static double share_in(const struct path_source *source, struct amount part)
{
	double weight = (double)part.weight / (double)MAX(source->whole.weight, 1);
	double count = (double)part.count / (double)MAX(source->whole.count, 1);

	return MAX(source->has_weights ? weight : 0, source->has_counts ? count : 0);
}

static double share_of(struct page_paths *paths, const struct call_node *node)
{
	double share = 0;

	if (paths->sources.count == 1)
		return share_in(paths->sources.items, node->total);
	for (uint32_t i = 0; i < node->trail_count; i++) {
		struct path_source *source = source_of(paths, node->trails[i].entry);

		if (!source->part.count)
			vec_push(&paths->sources_met, (uint32_t)(source - paths->sources.items));
		amount_add(&source->part, paths->entries.items[node->trails[i].entry]->amount);
	}
	while (paths->sources_met.count) {
		struct path_source *source =
			&paths->sources.items[paths->sources_met.items[--paths->sources_met.count]];

		share = MAX(share, share_in(source, source->part));
		source->part = (struct amount){ 0 };
	}
	return share;
}

static uint32_t add_path(struct page_paths *paths, struct page_path path)
{
	vec_push(&paths->all, path);
	return (uint32_t)paths->all.count - 1;
}

/* Lists the node's calls and what is below them, if it is heavy. A root stands for `thread`. */
static void walk(struct page_paths *paths, struct call_node *node, uint32_t caller,
		 const struct page_function *thread)
{
	double share = share_of(paths, node);
	bool is_path = thread || !node->is_root;
	bool is_light = is_path && share < paths->least_share;
	uint32_t last = caller;

	/* The last call is listed first, while the trails can still be told where they are. */
	if (is_path && !is_light)
		last = add_path(paths, (struct page_path){ .share = share });
	for (uint32_t i = 0; i < node->trail_count; i++) {
		paths->by_entry[node->trails[i].entry].path = last;
		paths->by_entry[node->trails[i].entry].is_short = is_light;
	}
	if (is_light)
		return;
	call_node_open(&paths->tree, node);
	if (is_path) {
		for (uint32_t i = 0; i + 1 < node->length; i++)
			caller = add_path(paths,
					  (struct page_path){ caller,
							      call_node_name(&paths->tree, node, i),
							      .share = share });
		paths->all.items[last].caller = caller;
		paths->all.items[last].function =
			thread ? thread->index
			       : call_node_name(&paths->tree, node, node->length - 1);
		paths->heavy_count += thread ? 1 : node->length;
	}
	paths->tree_count = paths->all.count;
	while (paths->heavy_count > paths->most)
		paths_merge_more(paths);
	for (uint32_t i = 0; i < node->child_count; i++)
		walk(paths, &node->children[i], last, NULL);
	call_node_free(node);
}

static void walk_trails(struct page_paths *paths, trail_list *trails,
			const struct page_function *thread)
{
	struct call_node root = call_tree_root(&paths->tree, trails->items, trails->count);

	walk(paths, &root, ROOT_PATH, thread);
	vec_free(trails);
}

/* Weighs the leaves, and gives each entry's trail to its thread's name, or else to `unnamed`. */
static void sort_source(struct page_paths *paths, const struct path_source *source,
			trail_list *unnamed)
{
	struct page_function *thread = NULL;
	VEC(struct page_function *) leaves = { 0 };

	for (uint32_t at = source->first; at < source->end; at++) {
		const struct profile_entry *entry = paths->entries.items[at];

		if (!paths->compares && (!thread || thread->name != entry->comm))
			thread = intern_function(
				paths, (struct page_function){ entry->comm, "", KIND_THREAD });

		trail_list *trails = thread ? &thread->trails : unnamed;
		struct page_function *leaf =
			entry->stack->depth ? function_of(paths, source, entry->frame) : thread;

		vec_push(trails, (struct trail){ at });
		if (!leaf)
			continue;
		if (!leaf->leaf.count)
			vec_push(&leaves, leaf);
		amount_add(&leaf->leaf, entry->amount);
		paths->by_entry[at].leaf = leaf->index;
	}
	vec_each(leaf, &leaves) {
		(*leaf)->leaf_share = MAX((*leaf)->leaf_share, share_in(source, (*leaf)->leaf));
		(*leaf)->leaf = (struct amount){ 0 };
	}
	vec_free(&leaves);
}

void paths_find(struct page_paths *paths, size_t most)
{
	trail_list unnamed = { 0 };

	malloc_trim(0); /* the fold's tables, before as much is taken again */
	paths->most = most;
	paths->tree_count = paths->all.count;
	paths->by_entry = xcalloc(paths->entries.count, sizeof(*paths->by_entry));
	paths->tree = (struct call_tree){ paths->entries.items, ORDER_CALLER, name_by_function };
	vec_each(source, &paths->sources)
		sort_source(paths, source, &unnamed);
	if (unnamed.count)
		walk_trails(paths, &unnamed, NULL);
	/* Walking adds functions. */
	for (size_t i = 0; i < paths->functions.count; i++)
		if (paths->functions.items[i]->trails.count)
			walk_trails(paths, &paths->functions.items[i]->trails,
				    paths->functions.items[i]);
	call_tree_free(&paths->tree);
	vec_free(&paths->entries);
	malloc_trim(0);
}

double paths_least_share(const struct page_paths *paths)
{
	return paths->least_share;
}

size_t paths_count(const struct page_paths *paths)
{
	return paths->heavy_count;
}

void paths_merge_more(struct page_paths *paths)
{
	for (size_t before = paths->heavy_count; paths->heavy_count == before;) {
		paths->least_share = MAX(2 * paths->least_share, FIRST_LEAST_SHARE);
		paths->heavy_count = 0;
		for (size_t i = ROOT_PATH + 1; i < paths->tree_count; i++)
			paths->heavy_count += paths->all.items[i].share >= paths->least_share;
	}
}

/* Numbering */

void paths_forget_numbers(struct page_paths *paths)
{
	paths->all.count = paths->tree_count;
	vec_each(path, &paths->all)
		path->number = path->merged = 0;
	vec_each(function, &paths->used_functions)
		(*function)->number = 0;
	paths->used.count = paths->used_functions.count = 0;
	intmap_free(&paths->merged_leaves);
}

/* The "[merged]" under the path or, if that is light, under its last heavy caller. */
static NEVER_INLINE uint32_t find_merged(struct page_paths *paths, uint32_t path)
{
	uint32_t kept = path;

	while (paths->all.items[kept].share < paths->least_share)
		kept = paths->all.items[kept].caller;

	uint32_t merged = paths->all.items[kept].merged
				  ?: add_path(paths, (struct page_path){ kept, MERGED_FUNCTION });

	return paths->all.items[path].merged = paths->all.items[kept].merged = merged;
}

/* A leaf that is heavy over many light paths stays, so that its own weight is still exact. */
static uint32_t merge(struct page_paths *paths, uint32_t path, uint32_t leaf)
{
	uint32_t merged = paths->all.items[path].merged ?: find_merged(paths, path);

	if (paths->functions.items[leaf]->leaf_share < paths->least_share)
		return merged;

	uint64_t call = (uint64_t)merged << 32 | leaf;

	path = (uint32_t)(uintptr_t)intmap_get(&paths->merged_leaves, call);
	if (!path) {
		path = add_path(paths, (struct page_path){ merged, leaf });
		intmap_put(&paths->merged_leaves, call, (void *)(uintptr_t)path);
	}
	return path;
}

uint32_t paths_number(struct page_paths *paths, uint32_t entry, bool *is_merged)
{
	struct entry_path own = paths->by_entry[entry];

	*is_merged = own.is_short || paths->all.items[own.path].share < paths->least_share;

	uint32_t path = *is_merged ? merge(paths, own.path, own.leaf) : own.path;
	struct page_path *all = paths->all.items;

	for (uint32_t step = path; step != ROOT_PATH && !all[step].number; step = all[step].caller)
		vec_push(&paths->unnumbered, step);
	/* Callers come before their callees. */
	while (paths->unnumbered.count) {
		uint32_t step = paths->unnumbered.items[--paths->unnumbered.count];
		struct page_function *function = paths->functions.items[all[step].function];

		vec_push(&paths->used, step);
		all[step].number = (uint32_t)paths->used.count;
		if (function->number)
			continue;
		vec_push(&paths->used_functions, function);
		function->number = (uint32_t)paths->used_functions.count;
	}
	return all[path].number;
}

uint32_t paths_function_number(const struct page_paths *paths, const struct frame *frame)
{
	const struct page_function *function = frame->index < paths->by_frame[0].count
						       ? paths->by_frame[0].items[frame->index]
						       : NULL;

	return function ? function->number : 0;
}

uint32_t paths_self_height(const struct page_paths *paths, uint32_t entry)
{
	struct entry_path own = paths->by_entry[entry];
	uint32_t height = 0;

	for (uint32_t step = own.path; step != ROOT_PATH; step = paths->all.items[step].caller) {
		if (paths->all.items[step].function == own.leaf)
			return height;
		height++;
	}
	return 0;
}

void out_paths(struct outbuf *out, const struct page_paths *paths)
{
	const struct page_path *all = paths->all.items;

	out_key(out, "functions");
	out_text(out, "[[\"all\",\"\",\"t\"]");
	vec_each(function, &paths->used_functions) {
		out_text(out, ",[");
		out_label(out, (*function)->name);
		out_char(out, ',');
		out_label(out, (*function)->module);
		out_printf(out, ",\"%c\"]", (*function)->kind);
	}
	out_text(out, "],\"callers\":[0");
	vec_each(path, &paths->used) {
		out_char(out, ',');
		out_unsigned(out, all[*path].number - all[all[*path].caller].number);
	}
	out_text(out, "],\"callees\":[0");
	vec_each(path, &paths->used) {
		out_char(out, ',');
		out_unsigned(out, paths->functions.items[all[*path].function]->number);
	}
	out_char(out, ']');
}
