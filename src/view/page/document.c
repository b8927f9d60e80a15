#include "view/page/document.h"

/* The files in web/, which the build embeds. */
extern const char page_markup[], page_style[], page_script[];

struct error *document_write(struct atomic_file *file, const struct outbuf *data)
{
	const struct {
		const char *mark, *text;
		size_t size;
	} parts[] = {
		{ "/* *.css */", page_style, strlen(page_style) },
		{ "{ \"data\": null }", data->data, data->size },
		{ "/* *.js */", page_script, strlen(page_script) },
	};
	const char *rest = page_markup;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		const char *mark = strstr(rest, parts[i].mark);

		TRY(sink_write(&file->sink, rest, (size_t)(mark - rest)));
		TRY(sink_write(&file->sink, parts[i].text, parts[i].size));
		rest = mark + strlen(parts[i].mark);
	}
	TRY(sink_write(&file->sink, rest, strlen(rest)));
	return atomic_file_commit(file);
}

void out_label(struct outbuf *out, const char *text)
{
	scoped(outbuf_free) struct outbuf escaped = { 0 };

	if (text)
		out_name(&escaped, text);
	out_json_text(out, text ? outbuf_string(&escaped) : NULL);
}

void out_label_member(struct outbuf *out, const char *key, const char *text)
{
	out_key(out, key);
	out_label(out, text);
}

void out_number_member(struct outbuf *out, const char *key, uint64_t value)
{
	out_key(out, key);
	out_unsigned(out, value);
}

void out_double_member(struct outbuf *out, const char *key, double value)
{
	out_key(out, key);
	out_json_double(out, value);
}
