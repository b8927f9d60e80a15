#include "view/script/source_code.h"

#include "base/files.h"
#include "base/hash.h"

enum {
	LONGEST_SOURCE_FILE = 64 << 20
};

struct source_file {
	const char *path;
	struct outbuf text;
	VEC(size_t) starts; /* of each line */
};

struct position {
	const struct source_file *file;
	uint32_t line;
};

struct source_code {
	struct hashset files;
	VEC(struct position) threads; /* what each showed last */
};

struct source_code *source_code_new(void)
{
	return xcalloc(1, sizeof(struct source_code));
}

void source_code_free(struct source_code *code)
{
	if (!code)
		return;
	hashset_each(slot, &code->files) {
		struct source_file *file = slot->value;

		outbuf_free(&file->text);
		vec_free(&file->starts);
		free(file);
	}
	hashset_free(&code->files);
	vec_free(&code->threads);
	free(code);
}

static bool has_path(const void *file, const void *path)
{
	return !strcmp(((const struct source_file *)file)->path, path);
}

static const struct source_file *find_file(struct source_code *code, const char *path)
{
	uint64_t hash = hash_bytes(path, strlen(path));
	struct source_file *file = hashset_find(&code->files, hash, has_path, path);

	if (file)
		return file;
	file = xcalloc(1, sizeof(*file));
	file->path = path;
	hashset_add(&code->files, hash, file);
	/* Most libraries' sources are not on the machine, and that is no fault. */
	error_free(read_file(path, LONGEST_SOURCE_FILE, &file->text));
	for (const char *text = outbuf_string(&file->text), *at = text; *at; at += *at == '\n') {
		vec_push(&file->starts, (size_t)(at - text));
		at = strchrnul(at, '\n');
	}
	return file;
}

const char *source_code_line(struct source_code *code, const struct source_site *site)
{
	const struct source_file *file = site->file ? find_file(code, site->file) : NULL;

	if (!file || !site->line || site->line > file->starts.count)
		return NULL;
	return file->text.data + file->starts.items[site->line - 1];
}

void source_code_print(struct source_code *code, struct resolver *resolver,
		       const struct sample *sample, struct outbuf *out)
{
	struct source_sites sites = resolver_sources(resolver, resolver_ip(resolver, sample).frame);
	const char *text = sites.count ? source_code_line(code, &sites.items[0]) : NULL;

	if (!text)
		return;

	struct position now = { find_file(code, sites.items[0].file), sites.items[0].line };

	vec_extend(&code->threads, sample->thread->index + 1);

	struct position *before = &code->threads.items[sample->thread->index];

	if (before->file == now.file && before->line == now.line)
		return;
	*before = now;
	out_printf(out, "|%-8" PRIu32 " ", now.line);
	for (const char *at = text;; at++) {
		size_t length = strcspn(at, "\t\r\n");

		out_escaped(out, at, length);
		at += length;
		if (*at != '\t')
			break;
		out_char(out, '\t');
	}
	out_char(out, '\n');
}
