#include "symbols/source_files.h"

#include "base/files.h"
#include "base/text.h"

enum {
	LONGEST_SOURCE_FILE = 64 << 20
};

static bool has_path(const void *file, const void *path)
{
	return !strcmp(((const struct source_file *)file)->path, path);
}

/* Where the line that holds `at` ends. A NUL in it does not. */
static size_t line_end(const struct source_file *file, size_t at)
{
	const char *text = file->text.data;

	while ((at += strcspn(text + at, "\r\n")) < file->text.size && !text[at])
		at++;
	return at;
}

static struct error *load(struct source_file *file)
{
	scoped(close_fd) int fd = -1;
	struct stat status;

	TRY(open_regular(file->path, &fd, &status));
	file->modified = status.st_mtim;
	TRY(read_to_end(fd, file->path, LONGEST_SOURCE_FILE, &file->text));

	const char *text = outbuf_string(&file->text);

	for (size_t at = (size_t)((after_prefix(text, BYTE_ORDER_MARK) ?: text) - text);
	     at < file->text.size; at += starts_with(text + at, "\r\n") ? 2 : 1) {
		vec_push(&file->starts, at);
		at = line_end(file, at);
	}
	return NULL;
}

const struct source_file *source_files_get(struct source_files *files, const char *path)
{
	uint64_t hash = hash_bytes(path, strlen(path));
	struct source_file *file = hashset_find(&files->by_path, hash, has_path, path);

	if (!file) {
		file = xcalloc(1, sizeof(*file));
		file->path = xstrdup(path);
		file->failure = load(file);
		hashset_add(&files->by_path, hash, file);
	}
	return file;
}

void source_files_free(struct source_files *files)
{
	hashset_each(slot, &files->by_path) {
		struct source_file *file = slot->value;

		free(file->path);
		error_free(file->failure);
		outbuf_free(&file->text);
		vec_free(&file->starts);
		free(file);
	}
	hashset_free(&files->by_path);
}

struct bytes source_file_line(const struct source_file *file, uint32_t number)
{
	if (!number || number > file->starts.count)
		return (struct bytes){ 0 };

	size_t start = file->starts.items[number - 1];

	return (struct bytes){ (const uint8_t *)file->text.data + start,
			       line_end(file, start) - start };
}
