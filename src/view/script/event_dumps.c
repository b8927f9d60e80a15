#include "view/script/event_dumps.h"

#include "format/output.h"

struct event_dump {
	struct atomic_file file;
	struct outbuf text;
	uint64_t samples, size;
	uint32_t first_event;
};

/* An event's name comes from the recording, and must not choose the folder. */
static char *dump_path(const struct event_dumps *self, const struct event *event)
{
	char *path = xasprintf("%s.%s.dump", self->prefix, event->name);

	for (char *at = path + strlen(self->prefix); *at; at++)
		if (*at == '/' || (unsigned char)*at < ' ')
			*at = '_';
	return path;
}

static struct error *open_dump(struct event_dumps *self, const struct event *event)
{
	struct event_dump **slot = &self->dumps.items[event->index];
	autofree char *path = dump_path(self, event);

	vec_each(other, &self->dumps) {
		if (*other && !strcmp((*other)->file.path, path)) {
			*slot = *other;
			return NULL;
		}
	}
	*slot = xcalloc(1, sizeof(**slot));
	(*slot)->first_event = event->index;
	return output_create(self->header, path, &(*slot)->file);
}

struct error *event_dumps_add(struct event_dumps *self, const struct event *event,
			      struct outbuf *out)
{
	vec_extend(&self->dumps, (size_t)event->index + 1);
	if (!self->dumps.items[event->index])
		TRY(open_dump(self, event));

	struct event_dump *dump = self->dumps.items[event->index];

	out_bytes(&dump->text, out->data, out->size);
	dump->samples++;
	dump->size += out->size;
	out->size = 0;
	return sink_flush_if_full(&dump->file.sink, &dump->text);
}

/* Leaves each dump in one slot. */
static void drop_shared(struct event_dumps *self)
{
	for (size_t i = 0; i < self->dumps.count; i++)
		if (self->dumps.items[i] && self->dumps.items[i]->first_event != i)
			self->dumps.items[i] = NULL;
}

struct error *event_dumps_commit(struct event_dumps *self, struct outbuf *out)
{
	drop_shared(self);
	vec_each(each, &self->dumps) {
		struct event_dump *dump = *each;

		if (!dump)
			continue;
		out_printf(out, "[ dwell script: Wrote %.3f MB ", (double)dump->size / (1 << 20));
		out_name(out, dump->file.path);
		out_printf(out, " (%" PRIu64 " samples) ]\n", dump->samples);
		TRY(sink_flush(&dump->file.sink, &dump->text));
		TRY(atomic_file_commit(&dump->file));
	}
	return NULL;
}

void event_dumps_free(struct event_dumps *self)
{
	drop_shared(self);
	vec_each(dump, &self->dumps) {
		if (!*dump)
			continue;
		atomic_file_close(&(*dump)->file);
		outbuf_free(&(*dump)->text);
		free(*dump);
	}
	vec_free(&self->dumps);
}
