#include "view/script/source_code.h"

#include "symbols/source_files.h"

struct position {
	const struct source_file *file;
	uint32_t line;
};

struct source_code {
	struct source_files files;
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
	source_files_free(&code->files);
	vec_free(&code->threads);
	free(code);
}

const char *source_code_line(struct source_code *code, const struct source_site *site)
{
	if (!site->file)
		return NULL;
	/* Most libraries' sources are not on the machine, and that is no fault. */
	return (const char *)source_file_line(source_files_get(&code->files, site->file),
					      site->line)
		.data;
}

void source_code_print(struct source_code *code, struct resolver *resolver,
		       const struct sample *sample, struct outbuf *out)
{
	struct source_sites sites = resolver_sources(resolver, resolver_ip(resolver, sample).frame);
	const char *text = sites.count ? source_code_line(code, &sites.items[0]) : NULL;

	if (!text)
		return;

	struct position now = { source_files_get(&code->files, sites.items[0].file),
				sites.items[0].line };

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
