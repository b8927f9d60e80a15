#include "export/ctf/metadata.h"

#include <ctype.h>

#define INTEGER(bits, is_signed, base)                                                             \
	"integer { size = " #bits "; align = 8; signed = " #is_signed "; base = " #base "; }"
#define U32 INTEGER(32, false, decimal)
#define U64 INTEGER(64, false, decimal)
#define HEX64 INTEGER(64, false, hexadecimal)
#define STRING "string { encoding = UTF8; }"
#define TIME "integer { size = 64; align = 8; signed = false; map = clock.perf_clock.value; }"

/* Spelled out each time, since the name of an alias could not also be a field's. */
static const char *const types[] = {
	[CTF_U32] = U32,
	[CTF_S32] = INTEGER(32, true, decimal),
	[CTF_HEX32] = INTEGER(32, false, hexadecimal),
	[CTF_U64] = U64,
	[CTF_S64] = INTEGER(64, true, decimal),
	[CTF_HEX64] = HEX64,
	[CTF_DOUBLE] = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }",
	[CTF_STRING] = STRING,
	[CTF_FRAME] = "struct { " HEX64 " ip; " STRING " symbol; " STRING " dso; }",
};

/* streams.c writes these two headers and the context. */
static const char trace_block[] = "/* CTF 1.8 */\n\n"
				  "trace {\n"
				  "\tmajor = 1;\n"
				  "\tminor = 8;\n"
				  "\tbyte_order = le;\n"
				  "\tpacket.header := struct {\n"
				  "\t\t" U32 " magic;\n"
				  "\t\t" U32 " stream_id;\n"
				  "\t} align(8);\n"
				  "};\n\n";
static const char stream_block[] = "stream {\n"
				   "\tid = 0;\n"
				   "\tevent.header := struct {\n"
				   "\t\t" U32 " id;\n"
				   "\t\t" TIME " timestamp;\n"
				   "\t} align(8);\n"
				   "\tpacket.context := struct {\n"
				   "\t\t" TIME " timestamp_begin;\n"
				   "\t\t" TIME " timestamp_end;\n"
				   "\t\t" U64 " content_size;\n"
				   "\t\t" U64 " packet_size;\n"
				   "\t\t" U64 " events_discarded;\n"
				   "\t\t" U32 " cpu_id;\n"
				   "\t} align(8);\n"
				   "};\n";

static void out_setting(struct outbuf *out, const char *key, const char *value)
{
	scoped(outbuf_free) struct outbuf printable = { 0 };

	out_name(&printable, value);
	out_printf(out, "\t%s = \"", key);
	for (size_t i = 0; i < printable.size; i++) {
		if (printable.data[i] == '"' || printable.data[i] == '\\')
			out_char(out, '\\');
		out_char(out, printable.data[i]);
	}
	out_text(out, "\";\n");
}

/* Trace Compass knows a kernel trace by `domain`, and perf's event names by `tracer_name`. */
static void out_environment(struct outbuf *out, const struct header *header)
{
	const char *const settings[][2] = {
		{ "host", header->hostname },	{ "sysname", "Linux" },
		{ "release", header->release }, { "version", header->recorder_version },
		{ "machine", header->machine }, { "domain", "kernel" },
		{ "tracer_name", "perf" },
	};

	out_text(out, "env {\n");
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (settings[i][1])
			out_setting(out, settings[i][0], settings[i][1]);
	out_text(out, "};\n\n");
}

/* Readers merge traces of different origins only if each clock is absolute. */
static void out_clock(struct outbuf *out, const uint64_t *wall_offset)
{
	uint64_t offset = wall_offset ? *wall_offset : 0;

	out_text(out, "clock {\n\tname = perf_clock;\n");
	out_setting(out, "description", wall_offset ? "wall clock" : "perf clock");
	out_printf(out,
		   "\tfreq = %" PRIu64 ";\n\tprecision = 10;\n\toffset_s = %" PRIu64
		   ";\n\toffset = %" PRIu64 ";\n\tabsolute = %s;\n};\n\n",
		   NS_PER_SECOND, offset / NS_PER_SECOND, offset % NS_PER_SECOND,
		   wall_offset ? "TRUE" : "FALSE");
}

void ctf_metadata_start(struct ctf_metadata *metadata, const struct header *header,
			const uint64_t *wall_offset)
{
	*metadata = (struct ctf_metadata){ .names = strpool_new() };
	out_text(&metadata->text, trace_block);
	out_environment(&metadata->text, header);
	out_clock(&metadata->text, wall_offset);
	out_text(&metadata->text, stream_block);
}

void ctf_metadata_free(struct ctf_metadata *metadata)
{
	outbuf_free(&metadata->text);
	strpool_free(metadata->names);
	intmap_free(&metadata->taken);
	arena_free(&metadata->arena);
}

void ctf_begin_event(struct ctf_metadata *metadata, uint32_t id, const char *name)
{
	out_printf(&metadata->text, "\nevent {\n\tid = %" PRIu32 ";\n", id);
	out_setting(&metadata->text, "name", name);
	out_text(&metadata->text, "\tstream_id = 0;\n\tfields := struct {\n");
}

void ctf_end_event(struct ctf_metadata *metadata)
{
	out_text(&metadata->text, "\t} align(8);\n};\n");
	intmap_free(&metadata->taken);
}

static bool needs_underscore(const char *name)
{
	static const char *const keywords[] = {
		"_",	     "_Bool",	"_Complex", "_Imaginary", "align",	    "callsite",
		"char",	     "clock",	"const",    "double",	  "enum",	    "env",
		"event",     "float",	"int",	    "integer",	  "floating_point", "long",
		"short",     "signed",	"stream",   "string",	  "struct",	    "trace",
		"typealias", "typedef", "unsigned", "variant",	  "void",
	};

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (!strcmp(name, keywords[i]))
			return true;
	return isdigit((unsigned char)*name);
}

/* Readers drop one leading underscore, so names must differ without it. */
static uint64_t key_of(struct ctf_metadata *metadata, const char *name)
{
	return (uintptr_t)strpool_add(metadata->names, name + (*name == '_'));
}

/* A name that no other field of the event has. The caller frees it. */
static char *claim_name(struct ctf_metadata *metadata, const char *wanted)
{
	const char *prefix = needs_underscore(wanted) ? "_" : "";
	char *name = xasprintf("%s%s", prefix, wanted);
	unsigned *clashes = intmap_get(&metadata->taken, key_of(metadata, name));

	while (intmap_get(&metadata->taken, key_of(metadata, name))) {
		free(name);
		name = xasprintf("%s%s_dupl_%u", prefix, wanted, ++*clashes);
	}
	intmap_put(&metadata->taken, key_of(metadata, name),
		   arena_alloc(&metadata->arena, sizeof(*clashes)));
	return name;
}

void ctf_declare(struct ctf_metadata *metadata, enum ctf_type type, const char *name)
{
	autofree char *own = claim_name(metadata, name);

	out_printf(&metadata->text, "\t\t%s %s;\n", types[type], own);
}

void ctf_declare_array(struct ctf_metadata *metadata, enum ctf_type type, const char *name,
		       uint32_t count)
{
	autofree char *own = claim_name(metadata, name);

	out_printf(&metadata->text, "\t\t%s %s[%" PRIu32 "];\n", types[type], own, count);
}

void ctf_declare_sequence(struct ctf_metadata *metadata, enum ctf_type type, const char *name,
			  const char *count_name)
{
	autofree char *own = claim_name(metadata, name);
	autofree char *count = claim_name(metadata, count_name);

	out_printf(&metadata->text, "\t\t%s %s;\n\t\t%s %s[%s];\n", types[CTF_U32], count,
		   types[type], own, count);
}
