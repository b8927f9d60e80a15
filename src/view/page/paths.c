#include "view/page/paths.h"

#include "view/page/document.h"

/* The greatest share that something has of any one profile. */
struct prominence {
	double share;
	double so_far;	/* in... */
	size_t profile; /* ...the newest profile that it is part of */
};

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
	struct prominence as_leaf;
	uint32_t number; /* from 1; 0 until it is used */
};

struct page_path {
	struct page_path *caller; /* NULL for the root */
	struct page_function *function;
	struct prominence prominence;
	uint32_t number; /* likewise; always 0 for the root */
};

struct paths {
	bool compares;
	struct session *session;
	struct code_places *places;
	size_t profile;
	double least_share;
	struct page_path root;
	struct page_function merged;
	struct hashset functions_by_name, paths_by_call;
	VEC(struct page_function *) by_frame, used_functions;
	VEC(struct page_path *) all, used, unnumbered;
	struct arena arena;
};

struct paths *paths_new(bool compares)
{
	return xmemdup(&(struct paths){ compares, .merged = { "[merged]", "", KIND_MARKER } },
		       sizeof(struct paths));
}

void paths_free(struct paths *paths)
{
	if (paths->places)
		places_free(paths->places);
	hashset_free(&paths->functions_by_name);
	hashset_free(&paths->paths_by_call);
	vec_free(&paths->by_frame);
	vec_free(&paths->used_functions);
	vec_free(&paths->all);
	vec_free(&paths->used);
	vec_free(&paths->unnumbered);
	arena_free(&paths->arena);
	free(paths);
}

void paths_start_profile(struct paths *paths, struct session *session)
{
	paths->profile++;
	if (session != paths->session)
		paths->by_frame.count = 0;
	if (!paths->places && !paths->compares)
		paths->places = places_new(session, (struct place_options){ 0 });
	paths->session = session;
}

static bool is_same_function(const void *item, const void *key)
{
	const struct page_function *a = item, *b = key;

	return a->kind == b->kind && a->place == b->place && !strcmp(a->name, b->name) &&
	       !strcmp(a->module, b->module);
}

static struct page_function *intern_function(struct paths *paths, struct page_function key)
{
	uint64_t hash = hash_pointer(hash_bytes(key.name, strlen(key.name)), key.place) +
			hash_bytes(key.module, strlen(key.module));
	struct page_function *function =
		hashset_find(&paths->functions_by_name, hash, is_same_function, &key);

	if (!function) {
		function = arena_copy(&paths->arena, &key, sizeof(key));
		hashset_add(&paths->functions_by_name, hash, function);
	}
	return function;
}

static struct page_function describe_frame(struct paths *paths, const struct frame *frame)
{
	const char *module =
		paths->compares ? module_across_recordings(frame->module) : frame->module;

	if (!frame->function)
		return (struct page_function){ "", module, KIND_UNNAMED };
	if (!frame->binary)
		return (struct page_function){ frame->function, "", KIND_MARKER };

	bool is_kernel = frame->level == 'k' || frame->level == 'g';

	return (struct page_function){ frame->function, module,
				       frame->is_inlined ? KIND_INLINED
				       : is_kernel	 ? KIND_KERNEL
							 : KIND_USER,
				       paths->compares ? NULL : places_find(paths->places, frame) };
}

static struct page_function *function_of(struct paths *paths, const struct frame *frame)
{
	vec_extend(&paths->by_frame, (size_t)frame->index + 1);

	struct page_function **function = &paths->by_frame.items[frame->index];

	if (unlikely(!*function))
		*function = intern_function(paths, describe_frame(paths, frame));
	return *function;
}

static bool is_same_call(const void *item, const void *key)
{
	const struct page_path *a = item, *b = key;

	return a->caller == b->caller && a->function == b->function;
}

static struct page_path *callee_of(struct paths *paths, struct page_path *caller,
				   struct page_function *function)
{
	struct page_path key = { caller, function };
	uint64_t hash = hash_pointer(hash_pointer(0, caller), function);
	struct page_path *path = hashset_find(&paths->paths_by_call, hash, is_same_call, &key);

	if (!path) {
		path = arena_copy(&paths->arena, &key, sizeof(key));
		hashset_add(&paths->paths_by_call, hash, path);
		vec_push(&paths->all, path);
	}
	return path;
}

static void add_share(const struct paths *paths, struct prominence *prominence, double share)
{
	prominence->so_far =
		share + (prominence->profile == paths->profile ? prominence->so_far : 0);
	prominence->profile = paths->profile;
	prominence->share = MAX(prominence->share, prominence->so_far);
}

struct page_path *paths_add(struct paths *paths, const struct profile_entry *entry, double share)
{
	struct page_path *path = &paths->root;

	if (!paths->compares) {
		struct page_function thread = { entry->comm, "", KIND_THREAD };

		path = callee_of(paths, path, intern_function(paths, thread));
		add_share(paths, &path->prominence, share);
	}
	for (uint32_t i = entry->stack->depth; i--;) {
		path = callee_of(paths, path, function_of(paths, entry->stack->frames[i]));
		add_share(paths, &path->prominence, share);
	}
	if (path->function)
		add_share(paths, &path->function->as_leaf, share);
	return path;
}

size_t paths_count(const struct paths *paths, double least_share)
{
	size_t count = 0;

	vec_each(path, &paths->all)
		count += (*path)->prominence.share >= least_share;
	return count;
}

void paths_prune(struct paths *paths, double least_share)
{
	vec_each(path, &paths->used)
		(*path)->number = 0;
	vec_each(function, &paths->used_functions)
		(*function)->number = 0;
	paths->used.count = paths->used_functions.count = 0;
	paths->least_share = least_share;
}

/* A leaf that is heavy over many light paths stays, so that its own weight is still exact. */
static struct page_path *merge(struct paths *paths, struct page_path *path)
{
	struct page_function *leaf = path->function;

	while (path->caller && path->prominence.share < paths->least_share)
		path = path->caller;
	path = callee_of(paths, path, &paths->merged);
	return leaf->as_leaf.share >= paths->least_share ? callee_of(paths, path, leaf) : path;
}

uint32_t paths_number(struct paths *paths, struct page_path *path, bool *is_merged)
{
	*is_merged = path->caller && path->prominence.share < paths->least_share;
	if (*is_merged)
		path = merge(paths, path);
	for (struct page_path *step = path; step->caller && !step->number; step = step->caller)
		vec_push(&paths->unnumbered, step);
	/* Callers come before their callees. */
	while (paths->unnumbered.count) {
		struct page_path *step = paths->unnumbered.items[--paths->unnumbered.count];

		vec_push(&paths->used, step);
		step->number = (uint32_t)paths->used.count;
		if (step->function->number)
			continue;
		vec_push(&paths->used_functions, step->function);
		step->function->number = (uint32_t)paths->used_functions.count;
	}
	return path->number;
}

void out_paths(struct outbuf *out, const struct paths *paths)
{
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
		out_unsigned(out, (*path)->number - (*path)->caller->number);
	}
	out_text(out, "],\"callees\":[0");
	vec_each(path, &paths->used) {
		out_char(out, ',');
		out_unsigned(out, (*path)->function->number);
	}
	out_char(out, ']');
}
