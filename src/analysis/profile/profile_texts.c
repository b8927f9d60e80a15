#include "analysis/profile/profile_texts.h"

#include "base/text.h"

enum {
	MEMO_SLOTS = 4096,
	MEMO_BYTES = 96
};

/* How one event gives one text. */
struct text_source {
	struct tp_printer *printer;   /* NULL if it does not */
	const struct tp_field *field; /* NULL for the whole line */
	struct tp_format
		*bare_format; /* for raw values, a copy with nothing to print by; or NULL */
};

/* Payloads repeat, and comparing one costs far less than printing it. */
struct memo {
	const struct text_source *source;
	const struct maps *kernel_maps;
	const char *text;
	size_t size;
	uint8_t bytes[MEMO_BYTES];
};

struct profile_texts {
	struct strpool *strings;
	size_t name_count;
	VEC(struct text_source) sources; /* by event, then name */
	struct outbuf line;
	struct memo memos[MEMO_SLOTS];
};

static bool is_event(const struct event *event, const char *name, size_t length)
{
	autofree char *wanted = xstrndup(name, length);

	return event_is_tracepoint(event, wanted) || !strcmp(event->format->name, wanted);
}

static char *without_suffix(const char *name)
{
	return xstrndup(name,
			strlen(name) - (ends_with(name, RAW_SUFFIX) ? strlen(RAW_SUFFIX) : 0));
}

const struct tp_field *profile_text_field(const struct event *event, const char *whole_name)
{
	autofree char *name = without_suffix(whole_name);
	const char *dot = strrchr(name, '.');

	if (!event->format || (dot && !is_event(event, name, (size_t)(dot - name))))
		return NULL;
	return event_field(event, dot ? dot + 1 : name);
}

static struct text_source find_source(const struct event *event, const char *name)
{
	bool is_line = !strcmp(name, TRACE_TEXT) || !strcmp(name, TRACE_TEXT RAW_SUFFIX);
	struct text_source source = { .field = is_line ? NULL : profile_text_field(event, name) };

	if (!event->format || !event_has(event, PERF_SAMPLE_RAW) || !(is_line || source.field))
		return source;
	if (ends_with(name, RAW_SUFFIX)) {
		source.bare_format = xmemdup(event->format, sizeof(*event->format));
		source.bare_format->print_text = "";
	}
	source.printer = tp_printer_compile(source.bare_format ?: event->format);
	return source;
}

struct profile_texts *profile_texts_new(struct session *session, const string_list *names)
{
	struct profile_texts *texts = xcalloc(1, sizeof(*texts));

	texts->strings = session->strings;
	texts->name_count = names->count;
	vec_each(event, &session->header->events)
		vec_each(name, names)
			vec_push(&texts->sources, find_source(*event, *name));
	return texts;
}

void profile_texts_free(struct profile_texts *texts)
{
	vec_each(source, &texts->sources) {
		tp_printer_free(source->printer);
		free(source->bare_format);
	}
	vec_free(&texts->sources);
	outbuf_free(&texts->line);
	free(texts);
}

bool profile_texts_need_symbols(const struct profile_texts *texts)
{
	vec_each(source, &texts->sources)
		if (source->printer && tp_printer_needs_symbols(source->printer))
			return true;
	return false;
}

static const char *print_text(struct profile_texts *texts, const struct text_source *source,
			      const struct sample *sample, struct resolver *resolver)
{
	const struct tp_symbols *symbols = resolver_kernel_symbols(resolver, sample);
	struct outbuf *line = &texts->line;

	line->size = 0;
	if (source->field)
		tp_print_field(source->printer, source->field, sample->record.raw, symbols, line);
	else
		tp_print(source->printer, sample->record.raw, symbols, line);
	return strpool_add(texts->strings, outbuf_string(line));
}

const char *profile_text(struct profile_texts *texts, size_t index, const struct sample *sample,
			 struct resolver *resolver)
{
	const struct record *record = &sample->record;
	const struct text_source *source =
		&texts->sources.items[record->event->index * texts->name_count + index];

	if (!source->printer)
		return NULL;

	struct bytes key = source->field ? tp_field_bytes(source->field, record->raw) : record->raw;

	if (!key.size || key.size > MEMO_BYTES)
		return print_text(texts, source, sample, resolver);

	uint64_t hash = hash_pointer(hash_bytes(key.data, key.size), source);
	struct memo *memo = &texts->memos[hash % MEMO_SLOTS];

	if (memo->source != source || memo->kernel_maps != sample->kernel_maps ||
	    memo->size != key.size || memcmp(memo->bytes, key.data, key.size) != 0) {
		memo->source = source;
		memo->kernel_maps = sample->kernel_maps;
		memo->text = print_text(texts, source, sample, resolver);
		memo->size = key.size;
		memcpy(memo->bytes, key.data, key.size);
	}
	return memo->text;
}
