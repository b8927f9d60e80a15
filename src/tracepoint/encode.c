#include "tracepoint/encode.h"

#include "base/vec.h"
#include "tracepoint/catalog.h"

#define VERSION "0.6"
/* Its formats have a section of their own, ahead of the named systems. */
#define FTRACE "ftrace"

static void put_u32(struct outbuf *out, size_t value)
{
	out_bytes(out, &(uint32_t){ (uint32_t)value }, sizeof(uint32_t));
}

static void put_name(struct outbuf *out, const char *name)
{
	out_bytes(out, name, strlen(name) + 1);
}

static void put_text(struct outbuf *out, struct bytes text)
{
	out_bytes(out, &(uint64_t){ text.size }, sizeof(uint64_t));
	out_bytes(out, text.data, text.size);
}

static void put_system(struct outbuf *out, const struct tp_sources *sources, const char *system)
{
	size_t count = 0;

	for (size_t i = 0; i < sources->format_count; i++)
		count += strcmp(sources->formats[i].system, system) == 0;
	put_u32(out, count);
	for (size_t i = 0; i < sources->format_count; i++)
		if (strcmp(sources->formats[i].system, system) == 0)
			put_text(out, sources->formats[i].text);
}

static void put_named_systems(struct outbuf *out, const struct tp_sources *sources)
{
	string_list systems = { 0 };

	for (size_t i = 0; i < sources->format_count; i++) {
		const char *system = sources->formats[i].system;
		bool listed = strcmp(system, FTRACE) == 0;

		vec_each(other, &systems)
			listed |= strcmp(*other, system) == 0;
		if (!listed)
			vec_push(&systems, system);
	}
	put_u32(out, systems.count);
	vec_each(system, &systems) {
		put_name(out, *system);
		put_system(out, sources, *system);
	}
	vec_free(&systems);
}

void tp_encode(const struct tp_sources *sources, struct outbuf *out)
{
	out_text(out, TP_MAGIC);
	put_name(out, VERSION);
	out_char(out, BYTE_ORDER == BIG_ENDIAN);
	out_char(out, sizeof(long));
	put_u32(out, sources->page_size);
	put_name(out, "header_page");
	put_text(out, sources->header_page);
	put_name(out, "header_event");
	put_text(out, sources->header_event);
	put_system(out, sources, FTRACE);
	put_named_systems(out, sources);
	put_u32(out, 0); /* kallsyms */
	put_u32(out, sources->printk_formats.size);
	out_bytes(out, sources->printk_formats.data, sources->printk_formats.size);
	put_text(out, (struct bytes){ 0 }); /* saved command lines */
}
