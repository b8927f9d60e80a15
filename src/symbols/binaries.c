/* The set of binaries: one for each identity. */
#include "symbols/binary_state.h"
#include "symbols/jit.h"

static const char *keep_text(struct binaries *binaries, const char *text)
{
	return text ? arena_string(&binaries->arena, text, strlen(text)) : NULL;
}

static struct error *check_option(const char *option, const char *path, bool is_folder)
{
	struct stat status;

	if (!path)
		return NULL;
	if (stat(path, &status))
		return error_errno("%s %s", option, path);
	if (is_folder ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
		return error_new("%s %s: not a %s", option, path,
				 is_folder ? "folder" : "regular file");
	return NULL;
}

struct error *binaries_new(const struct symbol_options *options,
			   const struct recorded_system *system, struct binaries **binaries)
{
	TRY(check_option("--symfs", options->symfs, true));
	TRY(check_option("--kallsyms", options->kallsyms, false));
	TRY(check_option("--vmlinux", options->vmlinux, false));
	*binaries = xcalloc(1, sizeof(**binaries));
	search_setting_init(&(*binaries)->setting, options, system);
	/* The set may outlive the header that these are in. */
	(*binaries)->setting.system.release = keep_text(*binaries, system->release);
	(*binaries)->setting.system.machine = keep_text(*binaries, system->machine);
	(*binaries)->carried = carried_names_new(options->keep_mangled);
	pthread_mutex_init(&(*binaries)->lock, NULL);
	return NULL;
}

static void binary_state_free(struct binary_state *state)
{
	symbol_table_free(&state->table);
	symbol_table_free(&state->fetched);
	symbol_table_free(&state->bounds);
	intmap_free(&state->files_of_statics);
	vec_free(&state->segments);
	free((void *)state->status.advice);
	elf_end(state->mini_symbols);
	outbuf_free(&state->mini_image);
	search_free(&state->search);
	kallsyms_stream_free(state->own_stream);
	kernel_lists_free(state->lists);
	jit_free(state->jit);
	pthread_mutex_destroy(&state->lock);
}

void binaries_free(struct binaries *binaries)
{
	if (!binaries)
		return;
	vec_each(state, &binaries->all)
		binary_state_free(*state);
	vec_free(&binaries->all);
	hashset_free(&binaries->by_identity);
	carried_names_free(binaries->carried);
	arena_free(&binaries->arena);
	search_setting_free(&binaries->setting);
	pthread_mutex_destroy(&binaries->lock);
	free(binaries);
}

void binaries_avoid_servers(struct binaries *binaries)
{
	binaries->setting.options.servers = NULL;
}

void binaries_follow(struct binaries *binaries, struct binaries *earlier)
{
	binaries->earlier = earlier;
}

void binaries_add_names(struct binaries *binaries, const struct names_record *record)
{
	carried_names_add(binaries->carried, *record);
}

struct binary_state *host_kernel_of(struct binaries *binaries)
{
	struct binary_state *kernel;

	pthread_mutex_lock(&binaries->lock);
	kernel = binaries->kernel;
	pthread_mutex_unlock(&binaries->lock);
	return kernel;
}

static uint64_t hash_identity(const struct binary_identity *identity)
{
	uint64_t hash = hash_bytes(identity->path, strlen(identity->path));

	hash = hash_mix(hash, hash_bytes(identity->build_id.bytes, BUILD_ID_MAX));
	hash = hash_mix(hash_mix(hash, identity->fingerprint), identity->origin.inode);
	return hash_mix(hash_mix(hash, identity->start), identity->generation);
}

/* Maps that were read from /proc have no generation. The time of the first mapping stands. */
static bool is_same_origin(const struct file_origin *a, const struct file_origin *b)
{
	return a->inode == b->inode &&
	       (a->generation == b->generation || !a->generation || !b->generation);
}

static bool has_identity(const void *item, const void *key)
{
	const struct binary_identity *a = &((const struct binary *)item)->identity, *b = key;

	return a->kind == b->kind && !strcmp(a->path, b->path) &&
	       build_id_equal(&a->build_id, &b->build_id) && a->start == b->start &&
	       a->size == b->size && a->anchor_address == b->anchor_address &&
	       !strcmp(a->anchor ? a->anchor : "", b->anchor ? b->anchor : "") &&
	       a->pid == b->pid && a->generation == b->generation && a->is_32_bit == b->is_32_bit &&
	       a->fingerprint == b->fingerprint && is_same_origin(&a->origin, &b->origin);
}

static bool goes_stale(const struct binary_state *state)
{
	enum binary_kind kind = state->binary.identity.kind;

	return state->is_loaded && (kind == BINARY_JIT ||
				    (kind == BINARY_FILE && state->status.state == BINARY_MISSING));
}

void binaries_renew(struct binaries *binaries)
{
	hashset_free(&binaries->by_identity);
	vec_each(item, &binaries->all) {
		struct binary_state *state = *item;

		if (state->is_replaced && state->jit) {
			jit_free(state->jit);
			state->jit = jit_new();
		}
		state->is_replaced |= goes_stale(state);
		if (!state->is_replaced)
			hashset_add(&binaries->by_identity, hash_identity(&state->binary.identity),
				    state);
	}
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]", as kallsyms has it. */
static char *module_name(const char *file_name)
{
	const char *extension = strstr(file_name, ".ko");
	size_t length = extension ? (size_t)(extension - file_name) : strlen(file_name);
	char *name;

	if (file_name[0] == '[' && file_name[1])
		return xstrdup(file_name);
	name = xasprintf("[%.*s]", (int)length, file_name);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static char *short_name_of(const struct binary_identity *identity)
{
	const char *slash = strrchr(identity->path, '/');
	const char *file_name = slash && slash[1] ? slash + 1 : identity->path;

	switch (identity->kind) {
	case BINARY_MODULE:
		return module_name(file_name);
	case BINARY_JIT:
		return xasprintf("[JIT] tid %d", identity->pid);
	case BINARY_KERNEL_CODE:
		return xstrdup(identity->path);
	default:
		return xstrdup(file_name);
	}
}

static struct binary_state *add_binary(struct binaries *binaries,
				       const struct binary_identity *identity)
{
	struct binary_state *state = arena_alloc(&binaries->arena, sizeof(*state));
	autofree char *short_name = short_name_of(identity);

	state->binary = (struct binary){ .identity = *identity,
					 .short_name = keep_text(binaries, short_name),
					 .index = (uint32_t)binaries->all.count };
	state->binary.identity.path = keep_text(binaries, identity->path);
	state->binary.identity.anchor = keep_text(binaries, identity->anchor);
	state->set = binaries;
	state->search.setting = &binaries->setting;
	state->search.identity = &state->binary.identity;
	pthread_mutex_init(&state->lock, NULL);
	if (identity->kind == BINARY_JIT)
		state->jit = jit_new();
	/* In a pipe, the kernel's build id may come after its mapping. */
	if (is_host_kernel(identity) &&
	    (!binaries->kernel ||
	     (identity->build_id.size && !binaries->kernel->binary.identity.build_id.size)))
		binaries->kernel = state;
	vec_push(&binaries->all, state);
	return state;
}

struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity)
{
	uint64_t hash = hash_identity(identity);
	struct binary_state *state;

	pthread_mutex_lock(&binaries->lock);
	state = hashset_find(&binaries->by_identity, hash, has_identity, identity);
	if (!state) {
		state = add_binary(binaries, identity);
		hashset_add(&binaries->by_identity, hash, state);
	}
	pthread_mutex_unlock(&binaries->lock);
	return &state->binary;
}

size_t binaries_count(struct binaries *binaries)
{
	size_t count;

	pthread_mutex_lock(&binaries->lock);
	count = binaries->all.count;
	pthread_mutex_unlock(&binaries->lock);
	return count;
}

struct binary *binaries_at(struct binaries *binaries, size_t index)
{
	struct binary_state *state;

	pthread_mutex_lock(&binaries->lock);
	state = binaries->all.items[index];
	pthread_mutex_unlock(&binaries->lock);
	return &state->binary;
}
