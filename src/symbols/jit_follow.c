#include "symbols/jit_follow.h"

#include <sys/mman.h>

#include "base/files.h"
#include "symbols/jit_function.h"
#include "symbols/jit_state.h"

enum {
	/* A dump with so many functions and no unwind tables is taken never to get any. */
	FEWEST_TO_JUDGE = 256,
	FEWEST_TWINS = 8,
	TWINS_COMPARED = 32,
	LARGEST_TWIN = 64,
	MOST_BUFFERED_TWINS = 64,
	ROW_ALIGNMENT = 4096,
};

static struct jit_file *newest_piece(struct jit *jit, size_t dump)
{
	struct jit_file *file = jit->files;

	while (file && file->dump != dump)
		file = file->next;
	return file;
}

static bool reopen(const struct jit_file *file, const char *path, int *fd, struct stat *status)
{
	close_fd(fd);
	*fd = -1;
	error_free(open_regular(path, fd, status));
	return *fd >= 0 && status->st_dev == file->device && status->st_ino == file->inode;
}

static size_t mapped_room(const struct jit_file *list, const uint8_t *data)
{
	for (; list; list = list->next)
		if (list->content.data == data && list->mapped_size)
			return list->mapped_size;
	return 0;
}

/* With room to grow, as a process may have only so many mappings. */
static bool map_content(const struct jit *jit, struct jit_file *piece, int fd)
{
	const uint8_t *data = piece->content.data;
	size_t size = piece->content.size;

	if (size <= (mapped_room(jit->files, data) ?: mapped_room(jit->retired, data)))
		return true;
	data = mmap(NULL, 2 * size, PROT_READ, MAP_SHARED, fd, 0);
	if (data == MAP_FAILED)
		return false;
	piece->content.data = data;
	piece->mapped_size = 2 * size;
	return true;
}

/* A new piece takes in those before it that are no larger, so a lookup passes only a few. */
static void retire_small_pieces(struct jit *jit, struct jit_file *piece)
{
	for (struct jit_file *last; (last = jit->files) && last->dump == piece->dump &&
				    last->to - last->from <= piece->content.size - piece->from;) {
		piece->from = last->from;
		jit->files = last->next;
		last->next = jit->retired;
		jit->retired = last;
	}
}

static void add_piece(struct binary_state *state, const struct jit_file *last)
{
	struct jit *jit = state->jit;
	scoped(close_fd) int fd = -1;
	struct stat status;

	/* The path through a process's root ends with the process. */
	if ((!reopen(last, last->path, &fd, &status) &&
	     !reopen(last, last->recorded_path, &fd, &status)) ||
	    (uint64_t)status.st_size <= last->content.size)
		return;

	struct jit_file *piece = xmalloc(sizeof(*piece));

	*piece = (struct jit_file){ .recorded_path = xstrdup(last->recorded_path),
				    .path = xstrdup(last->path),
				    .fd = -1,
				    .content = { last->content.data, (size_t)status.st_size },
				    .from = last->to,
				    .dump = last->dump,
				    .device = last->device,
				    .inode = last->inode,
				    .mode = last->mode };
	if (!map_content(jit, piece, fd)) {
		jit_file_free(piece);
		return;
	}
	retire_small_pieces(jit, piece);
	error_free(jit_read_dump(state, &status, piece));
	/* A piece has too few of the times that the shift is worked out from. */
	piece->has_times = last->has_times;
	piece->shift = last->shift;
	jit_table_finish(&piece->table);
	piece->next = jit->files;
	jit->files = piece;
}

void jit_follow(struct binary *binary)
{
	struct binary_state *state = state_of(binary);
	struct jit *jit = state->jit;

	if (jit->parent)
		jit_follow(jit->parent);
	if (!jit->dumps.count)
		return;

	bool has_tables = jit_may_have_unwind_tables(binary);

	pthread_mutex_lock(&state->lock);
	for (size_t dump = 0; dump < jit->dumps.count; dump++) {
		const struct jit_file *last = newest_piece(jit, dump);

		state->search.log.places.size = 0;
		if (!last)
			jit_find_dump(state, dump);
		else if (has_tables || last->table.loads.count < FEWEST_TO_JUDGE)
			add_piece(state, last);
	}
	pthread_mutex_unlock(&state->lock);
}

bool jit_awaits_unwind_tables(struct binary *binary)
{
	struct jit *jit = state_of(binary)->jit;

	return jit_may_have_unwind_tables(binary) ||
	       (jit->dumps.count && !newest_piece(jit, jit->dumps.count - 1));
}

static bool is_twin(const struct jit_load *load, const struct jit_load *other)
{
	const struct jit_body *a = load->body, *b = other->body;

	return a && b && a->bytes && b->bytes && a->size == b->size && a->size <= LARGEST_TWIN &&
	       a->frames.size && !memcmp(a->bytes, b->bytes, a->size);
}

/* The latest load, if those before it are its twins; `*stride` is how far apart they lie. */
static const struct jit_load *latest_twin(const struct jit *jit, uint64_t *stride)
{
	const struct jit_load *latest = NULL, *later = NULL;
	size_t count = 0;

	*stride = UINT64_MAX;
	for (const struct jit_file *file = jit->files; file; file = file->next) {
		for (size_t i = file->table.loads.count; i-- && count < TWINS_COMPARED; count++) {
			const struct jit_load *load = &file->table.loads.items[i];

			latest = latest ?: load;
			if (!is_twin(load, latest))
				return NULL;
			if (later && later->symbol.start > load->symbol.start)
				*stride = MIN(*stride, later->symbol.start - load->symbol.start);
			later = load;
		}
	}
	return count >= FEWEST_TWINS && *stride <= ROW_ALIGNMENT ? latest : NULL;
}

const struct symbol *jit_twin_symbol(struct binary *binary, uint64_t *address)
{
	const struct jit *jit = state_of(binary)->jit;
	uint64_t stride;

	load_once(state_of(binary));

	const struct jit_load *twin = latest_twin(jit, &stride);

	if (!twin)
		return jit->parent ? jit_twin_symbol(jit->parent, address) : NULL;
	/* It is further along the twin's row, or early in a new one. */
	for (int is_new_row = 0; is_new_row < 2; is_new_row++) {
		for (uint64_t i = 0; i < MOST_BUFFERED_TWINS; i++) {
			uint64_t first = *address - i * stride;
			uint64_t offset =
				is_new_row ? first % ROW_ALIGNMENT : first - twin->symbol.start;

			if (offset < twin->body->size) {
				*address = twin->symbol.start + offset;
				return &twin->symbol;
			}
		}
	}
	return NULL;
}
