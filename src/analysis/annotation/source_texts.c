/* Gives an annotation's source rows and lines their text, and says where it cannot be trusted. */
#include <sys/stat.h>

#include "analysis/annotation/draft.h"
#include "symbols/source_files.h"

enum {
	TAB_WIDTH = 8,
	LONGEST_LINE = 1000, /* generated code can be a megabyte on one line */
};

struct text_reader {
	struct annotation *annotation;
	const struct annotation_options *options;
	struct source_files files;
	struct intmap by_name; /* files, by the address of a site's name for them */
	struct intmap doubted; /* those that have a note, by address */
	struct timespec built; /* zeros if unknown */
	const struct source_file *first_unread;
	size_t unread_count;
	struct outbuf scratch;
};

static struct timespec time_of_build(struct binary *binary)
{
	struct elf_handle handle;
	struct stat status = { 0 };

	if (binary_open_elf(binary, ELF_CODE, &handle)) {
		if (handle.path && fstat(handle.fd, &status))
			status = (struct stat){ 0 };
		elf_handle_close(&handle);
	}
	return status.st_mtim;
}

/* As objdump does it. */
static char *moved_path(const struct annotation_options *options, const char *path)
{
	if (!options->prefix || *path != '/')
		return xstrdup(path);
	for (unsigned i = 0; i < options->prefix_strip && strchr(path + 1, '/'); i++)
		path = strchr(path + 1, '/');
	return xasprintf("%s%s", options->prefix, path);
}

static bool is_later(struct timespec a, struct timespec b)
{
	return (ORDER(a.tv_sec, b.tv_sec) ?: ORDER(a.tv_nsec, b.tv_nsec)) > 0;
}

static void judge(struct text_reader *reader, const struct source_file *file, bool lacks_line)
{
	bool is_newer = reader->built.tv_sec && is_later(file->modified, reader->built);

	if ((!lacks_line && !is_newer) || intmap_put(&reader->doubted, (uintptr_t)file, reader))
		return;
	if (file->failure) {
		reader->first_unread = reader->first_unread ?: file;
		reader->unread_count++;
	} else {
		annotation_note(reader->annotation,
				"%s is %s %s, so its lines may not be those that ran", file->path,
				is_newer ? "newer than" : "too short to be the source of",
				reader->annotation->frame->module);
	}
}

static const char *spelled(struct text_reader *reader, struct bytes line)
{
	struct outbuf *out = &reader->scratch;
	size_t column = 0;

	out->size = 0;
	for (size_t i = 0; i < line.size; i++) {
		bool starts_character = (line.data[i] & 0xc0) != 0x80;

		if (out->size >= LONGEST_LINE && starts_character) {
			out_text(out, "...");
			break;
		}
		if (line.data[i] == '\t') {
			out_repeat(out, ' ', (ptrdiff_t)(TAB_WIDTH - column % TAB_WIDTH));
			column = 0;
		} else if (line.data[i]) {
			out_char(out, (char)line.data[i]);
			column += starts_character;
		} else {
			out_text(out, "\\x00");
		}
	}
	return arena_string(&reader->annotation->arena, outbuf_string(out), out->size);
}

static const char *text_at(struct text_reader *reader, const struct source_site *site)
{
	if (!site->file || !site->line)
		return "";

	const struct source_file *file = intmap_get(&reader->by_name, (uintptr_t)site->file);

	if (!file) {
		autofree char *path = moved_path(reader->options, site->file);

		file = source_files_get(&reader->files, path);
		intmap_put(&reader->by_name, (uintptr_t)site->file, (void *)file);
	}

	struct bytes line = source_file_line(file, site->line);

	judge(reader, file, !line.data);
	return line.size ? spelled(reader, line) : "";
}

void annotation_read_sources(struct annotation *annotation,
			     const struct annotation_options *options)
{
	struct text_reader reader = { annotation, options,
				      .built = time_of_build(annotation->frame->binary) };

	/* The hottest come first, so that theirs is the missing file that is named. */
	vec_each(line, &annotation->lines)
		line->text = text_at(&reader, &line->site);
	vec_each(row, &annotation->rows)
		if (row->kind != ROW_INSTRUCTION)
			row->text = text_at(&reader, &row->site);
	if (reader.unread_count == 1)
		annotation_note(annotation, "the source is missing: %s",
				reader.first_unread->failure->message);
	else if (reader.unread_count)
		annotation_note(annotation, "%zu source files are missing: %s", reader.unread_count,
				reader.first_unread->failure->message);
	if (reader.unread_count)
		annotation_note(annotation,
				"--prefix and --prefix-strip find sources that have moved");
	source_files_free(&reader.files);
	intmap_free(&reader.by_name);
	intmap_free(&reader.doubted);
	outbuf_free(&reader.scratch);
}
