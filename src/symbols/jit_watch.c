#include "symbols/jit_watch.h"

#include "symbols/jit_state.h"

struct jit_watch {
	struct binary_state *source;
	struct jit *jit;	  /* NULL until it is read */
	struct jit_watch *parent; /* or NULL */
};

struct jit_watch *jit_watch_new(struct binary *binary)
{
	struct jit_watch *watch = xcalloc(1, sizeof(*watch));

	watch->source = state_of(binary);
	if (watch->source->jit->parent)
		watch->parent = jit_watch_new(watch->source->jit->parent);
	return watch;
}

void jit_watch_free(struct jit_watch *watch)
{
	if (watch->parent)
		jit_watch_free(watch->parent);
	jit_free(watch->jit);
	free(watch);
}

/* It was set before any address could be found in the binary. */
uint64_t jit_watch_start(const struct jit_watch *watch)
{
	return watch->source->jit->first_mapped;
}

/* Of a file that has not been found so far, only another search can tell. */
static bool may_have_changed(const struct jit *jit, size_t dump_count, bool is_last)
{
	struct stat status;

	if (!jit)
		return true;
	for (const struct jit_file *file = jit->files; file; file = file->next) {
		if (fstat(file->fd, &status) || (uint64_t)status.st_size != file->content.size ||
		    timespec_ns(status.st_mtim) != file->written)
			return true;
		dump_count -= !file->map;
	}
	return dump_count || is_last;
}

static bool reread_own(struct jit_watch *watch, bool is_last)
{
	struct binary_state *source = watch->source;
	struct binary_state copy = { source->binary, source->set, .jit = jit_new() };
	struct jit *jit = copy.jit;

	pthread_mutex_lock(&source->lock);
	jit->header = source->jit->header;
	jit->first_mapped = source->jit->first_mapped;
	vec_each(dump, &source->jit->dumps)
		jit_add_dump(jit, *dump, dump->dump);
	pthread_mutex_unlock(&source->lock);
	if (may_have_changed(watch->jit, jit->dumps.count, is_last)) {
		jit->is_watched = true;
		jit->earlier = watch->jit;
		load_jit(&copy);
		jit->earlier = NULL;
		set_status(&copy, BINARY_NOT_NEEDED, NULL);
		search_free(&copy.search);
	}
	if (!jit->files) {
		jit_free(jit);
		return false;
	}
	jit_free(watch->jit);
	watch->jit = jit;
	return true;
}

bool jit_watch_reread(struct jit_watch *watch, bool is_last)
{
	bool has_news = reread_own(watch, is_last);

	/* A parent's names may lie in its buffers until it ends. */
	if (watch->parent && (is_last || !watch->parent->jit))
		has_news |= jit_watch_reread(watch->parent, is_last);
	return has_news;
}

const struct symbol *jit_watch_symbol(const struct jit_watch *watch, uint64_t address,
				      uint64_t time)
{
	const struct symbol *own = watch->jit ? jit_symbol(watch->jit, address, time) : NULL;

	if (own || !watch->parent)
		return own;
	return jit_watch_symbol(watch->parent, address, jit_watch_start(watch) ?: time);
}
