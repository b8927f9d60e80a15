#include "support.h"

#include <stdio.h>

#include "tracepoint/encode.h"
#include "tracepoint/printer.h"

#define PRINTK_FORMATS "0xffff0010 : \"say \\\"hi\\\"\\n\"\nrubbish\n"

struct payload {
	uint16_t common_type;
	uint8_t common_flags, common_preempt_count;
	int32_t common_pid;
	int32_t i;
	uint32_t u;
	int64_t l;
	uint64_t ul;
	int8_t c;
	uint8_t b;
	int16_t s;
	uint32_t text, longs, near;
	char comm[16];
	uint8_t bytes[28];
	uint32_t words[3];
	uint64_t dynamic[4];
};

#define FIELD(declaration, offset, size, is_signed)                                                \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* clang-format off */
static const char fields[] =
	FIELD("unsigned short common_type", 0, 2, 0)
	FIELD("int common_pid", 4, 4, 1)
	FIELD("int i", 8, 4, 1)
	FIELD("unsigned int u", 12, 4, 0)
	FIELD("long l", 16, 8, 1)
	FIELD("unsigned long ul", 24, 8, 0)
	FIELD("s8 c", 32, 1, 1)
	FIELD("tiny_t b", 33, 1, 0)
	FIELD("short s", 34, 2, 1)
	FIELD("__data_loc char[] text", 36, 4, 0)
	FIELD("__data_loc unsigned long[] longs", 40, 4, 0)
	FIELD("__rel_loc char[] near", 44, 4, 0)
	FIELD("char comm[2 * 8]", 48, 16, 0)
	FIELD("__u8 bytes[sizeof(struct sockaddr_in6)]", 64, 28, 0)
	FIELD("u32 words[3]", 92, 12, 0);
/* clang-format on */

static const struct payload example = {
	.common_pid = 77,
	.i = -2,
	.u = 5,
	.l = -3,
	.ul = 0xffff0010,
	.c = -1,
	.b = 'A',
	.s = 300,
	.text = 4 << 16 | 48,
	.longs = 16 << 16 | 104,
	.near = 3 << 16 | 2,
	.comm = "worker/1",
	.bytes = { 1, 2, 3, 4, 5, 6, 7, 8, [14] = 0xab, 1 },
	.words = { 10, 20, 30 },
	.dynamic = { 0x10000002f },
};

struct compiled {
	struct tp_catalog *catalog;
	const struct tp_format *format;
	struct tp_printer *printer;
	struct outbuf out;
};

static struct bytes bytes_of(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) };
}

static struct bytes contents(const struct outbuf *out)
{
	return (struct bytes){ (const uint8_t *)out->data, out->size };
}

static struct compiled compile_blob(struct bytes blob)
{
	struct compiled compiled = { 0 };

	assert_succeeds(tp_catalog_parse(blob, &compiled.catalog));
	compiled.format = tp_catalog_find(compiled.catalog, 7);
	assert_non_null(compiled.format);
	compiled.printer = tp_printer_compile(compiled.format);
	return compiled;
}

static void encode(const char *print, struct outbuf *blob)
{
	autofree char *text =
		xasprintf("name: probe\nID: 7\nformat:\n%s\nprint fmt: %s\n", fields, print);
	const struct tp_source_format formats[] = {
		{ "test", bytes_of("name: broken\nID: 8\nformat:\n\tfield:int x;\n") },
		{ "ftrace", bytes_of("name: print\nID: 5\n") },
		{ "test", bytes_of(text) },
	};

	tp_encode(&(struct tp_sources){ .printk_formats = bytes_of(PRINTK_FORMATS),
					.formats = formats,
					.format_count = ARRAY_SIZE(formats),
					.page_size = 4096 },
		  blob);
}

static struct compiled compile(const char *print)
{
	scoped(outbuf_free) struct outbuf blob = { 0 };

	encode(print, &blob);
	return compile_blob(contents(&blob));
}

static void release(struct compiled *compiled)
{
	tp_printer_free(compiled->printer);
	tp_catalog_free(compiled->catalog);
	outbuf_free(&compiled->out);
}

static const char *find_function(void *self, uint64_t address, uint64_t *offset)
{
	*offset = address - 0xffff0000;
	return *offset < 0x100 ? "do_it" : NULL;
}

static const struct tp_symbols symbols = { .find = find_function };

static const char *print(struct compiled *compiled, const void *payload, size_t size)
{
	compiled->out.size = 0;
	tp_print(compiled->printer, (struct bytes){ payload, size }, &symbols, &compiled->out);
	return outbuf_string(&compiled->out);
}

static void check_with(const struct payload *payload, const char *format, const char *wanted)
{
	scoped(release) struct compiled compiled = compile(format);

	assert_string_equal(print(&compiled, payload, sizeof(*payload)), wanted);
}

static void check(const char *format, const char *wanted)
{
	check_with(&example, format, wanted);
}

static struct payload random_payload(uint64_t *seed)
{
	struct payload payload = example;

	payload.i = (int32_t)next_random(seed) >> (1 + next_random(seed) % 31);
	payload.u = (uint32_t)next_random(seed) >> next_random(seed) % 32;
	payload.l = (int64_t)next_random(seed) >> (1 + next_random(seed) % 63);
	payload.ul = next_random(seed) >> next_random(seed) % 64;
	payload.c = (int8_t)next_random(seed);
	payload.b = (uint8_t)next_random(seed);
	payload.s = (int16_t)next_random(seed);
	return payload;
}

/* The same text goes to dwell, and to this compiler and its printf. */
#define CHECK_AS_C(...)                                                                            \
	do {                                                                                       \
		scoped(release) struct compiled compiled = compile(#__VA_ARGS__);                  \
		for (uint64_t seed = 1, round = 0; round < 500; round++) {                         \
			const struct payload payload = random_payload(&seed), *REC = &payload;     \
			autofree char *wanted = xasprintf(__VA_ARGS__);                            \
			assert_string_equal(print(&compiled, REC, sizeof(*REC)), wanted);          \
		}                                                                                  \
	} while (0)

#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"

static void expressions_follow_c(void **state)
{
	CHECK_AS_C("%d %u %ld %lu", REC->i + REC->c, REC->i + REC->u, REC->u + REC->l,
		   REC->i * REC->ul);
	CHECK_AS_C("%d %d %d %d", REC->i < 0, REC->i < REC->u, REC->l >= REC->u, REC->c <= REC->b);
	CHECK_AS_C("%d %d %ld %lu", REC->i / 7, REC->i % -7, REC->l / (REC->b + 1), REC->ul % 1000);
	CHECK_AS_C("%d %u %ld %u", REC->i >> 3, REC->u >> 3, REC->l >> REC->b % 64, REC->u << 9);
	CHECK_AS_C("%d %d", REC->s - REC->b + 1 - REC->c, 100 * REC->s / (REC->b | 1) * 3);
	CHECK_AS_C("%d %u", REC->i & 6 | REC->b ^ 3 & REC->s, REC->u & (1 | 2 | 4) + 1 << 2);
	CHECK_AS_C("%d %d %d %u", !REC->i, ~REC->b, -REC->c, -REC->u);
	CHECK_AS_C("%d", REC->i > 5 && REC->u & 1 || REC->c == -1 != !REC->b);
	CHECK_AS_C("%ld %s", REC->b & 1 ? REC->i : REC->l,
		   REC->c > 9	? "a"
		   : REC->c < 0 ? "b"
				  "c"
				: "");
	CHECK_AS_C("%d %d %d %lu", (_Bool)REC->u, (short)REC->l, (unsigned char)REC->i,
		   (unsigned long)REC->i);
	CHECK_AS_C("%d %d %ld", REC->i == -1U, REC->i < 0x80000000, REC->u + 2147483648);
	CHECK_AS_C("%zu %zu %d %u", sizeof(long), sizeof(REC->words), 'a' + 010, REC->u ?: 9);
	CHECK_AS_C("%u %u %u", REC->words[REC->b % 3], *(REC->words + 1), ((uint8_t *)&REC->u)[1]);
	CHECK_AS_C("%x %d", __builtin_bswap32(REC->u), __builtin_clzll(REC->ul | 1));
	CHECK_AS_C("%d", ({
			   int x = (REC->i);
			   typeof(x) y = 128;
			   _Static_assert(1, "");
			   (x) < (y) ? x : y;
		   }));
}

static void conversions_follow_printf(void **state)
{
	CHECK_AS_C("%5d|%-5d|%05d|%+d|% d|%.3d|%8.3d|%.0d", REC->c, REC->c, REC->c, REC->c, REC->c,
		   REC->c, REC->c, REC->b & 1);
	CHECK_AS_C("%#x|%#010x|%X|%#X|%o|%#o|%03o|%%", REC->u, REC->u, REC->u, REC->u, REC->u,
		   REC->u, REC->b);
	CHECK_AS_C("%hhd %hhu %hd %hx %i %lo %016lx", REC->i, REC->i, REC->i, REC->i, REC->i,
		   REC->ul, REC->l);
	CHECK_AS_C("%*d|%0*d|%.*s|%-*s|", REC->c, REC->i, REC->c, REC->s, REC->c % 12, REC->comm,
		   REC->c, REC->comm);
	CHECK_AS_C("%3c|%c|%10s|%.3s\t\x41\101", 'x', REC->b & 1 ? 'a' : '-', REC->comm,
		   &REC->comm[2]);
}

static void kernel_helpers(void **state)
{
	check("\"%s %s %u\", __get_str(text), __get_rel_str(near), __get_dynamic_array_len(longs)",
	      "work rke 16");
	check("\"%s\", __print_flags(REC->u | 24, \"|\", {9, \"A\"}, {1, \"B\"}, {0, \"Z\"}, "
	      "{(gfp_t)1 << 2, \"C\"})",
	      "A|C|0x10");
	check("\"[%s]\", __print_flags(REC->u & 2, \"|\", {1ULL << 63, \"TOP\"}, {ENUM, \"E\"}, "
	      "{-1, NULL})",
	      "[]");
	check("\"%s\", __print_flags(REC->u, \"|\", {1 << ENUM, \"E\"}, {4, \"C\"})", "C|0x1");
	check("\"%s %-5s|\", __print_symbolic(REC->i, {-2, \"ENOENT\"}), __print_symbolic(REC->u, "
	      "{1, \"A\"}, { })",
	      "ENOENT 0x5  |");
	check("\"%s\", __print_symbolic(REC->u + 2, {SCHED_SOFTIRQ, \"SCHED\"})", "SCHED");
	check("\"%s,%s\", __print_hex(REC->bytes, 3), __print_hex_str(REC->bytes + 1, 2)",
	      "01 02 03,0203");
	check("\"%s\", __print_array(REC->words, 1000, sizeof(u32))", "10 20 30");
	check("\"%s\", __print_dynamic_array(longs, 8)", "{0x10000002f,0x0}");
	check("\"%s %s\", __get_bitmask(longs), __get_cpumask(longs)",
	      "00000000,00000000,00000001,0000002f 0-3,5,32");
	check("\"%d %d\", REC->ent.pid, (tiny_t)(REC)->s", "77 44");
	check("\"%s|%s|%s\", REC->ul, REC->u, REC->u ? NULL : \"\"", "say \"hi\"|5|(null)");
}

static void a_table_may_have_any_number_of_flags(void **state)
{
	scoped(outbuf_free) struct outbuf format = { 0 };

	out_text(&format, "\"%s\", __print_flags(REC->ul, \"|\"");
	for (int i = 200; i > 0; i--)
		out_printf(&format, ", {%d, \"F%d\"}", i, i);
	out_text(&format, ", {1UL << 63, \"TOP\"})");
	check_with(&(struct payload){ .ul = 1UL << 63 | 1 << 20 | 255 }, outbuf_string(&format),
		   "F200|F55|TOP|0x100000");
}

static void pointer_family(void **state)
{
	check("\"%p %p %pK %pe\", REC->ul, NULL, REC->u, REC->l", "0xffff0010 (nil) 0x5 -3");
	check("\"%pS %ps %pB %pS\", (void *)REC->ul, REC->ul, REC->ul + 0xf0, REC->u",
	      "do_it+0x10 do_it do_it+0x100 0x5");
	check("\"%pI4 %pi4 %pI4h\", REC->bytes, REC->bytes, &REC->u",
	      "1.2.3.4 001.002.003.004 0.0.0.5");
	check("\"%pI6c %pI6\", REC->bytes, REC->bytes",
	      "102:304:506:708::ab01 0102:0304:0506:0708:0000:0000:0000:ab01");
	check("\"%pM %pmR %pMF\", REC->bytes, REC->bytes, REC->bytes",
	      "01:02:03:04:05:06 060504030201 01-02-03-04-05-06");
	check("\"%pUL\", REC->bytes", "04030201-0605-0807-0000-00000000AB01");
	check("\"%*phD %2ph %pa\", 3, REC->bytes, REC->bytes, &REC->ul",
	      "01-02-03 01 02 0x00000000ffff0010");
	check("\"%*pb %*pbl\", 36, __get_dynamic_array(longs), 5, __get_dynamic_array(longs)",
	      "1,0000002f 0-3");
	check("\"%*pE\", 3, REC->comm", "wor");
	check_with(&(struct payload){ .bytes = { 10, 0, 0, 80, [18] = 0xff, 0xff, 10, 0, 0, 1 } },
		   "\"%pISpc\", REC->bytes", "[::ffff:10.0.0.1]:80");
	check_with(&(struct payload){ 0 }, "\"%pI6c %pIS\", REC->bytes, REC->bytes", ":: (einval)");
}

#define BY_NAME                                                                                    \
	"i=-2 u=5 l=-3 ul=0xffff0010 c=-1 b=65 s=300 text=work longs={0x10000002f,0x0} near=rke "  \
	"comm=worker/1 bytes={0x1,0x2,0x3,0x4,0x5,0x6,0x7,0x8,0x0,0x0,0x0,0x0,0x0,0x0,0xab,0x1,"   \
	"0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0} words={0xa,0x14,0x1e}"

static void what_only_the_kernel_knew_is_not_guessed(void **state)
{
	check("\"age=%lu u=%u\", (jiffies - REC->l + REC->i) / 250, REC->u",
	      "age=?(l=-3 i=-2) u=5");
	check("\"%s %d\", REC->u == MODE ? \"on\" : \"off\", sizeof(struct page)", "?(u=5) ?");
	check("\"page=%p\", ((struct page *)vmemmap_base) + (REC->u)", "page=0x5");
	check("\"%u\", jiffies_to_msecs(REC->u)", BY_NAME);
	check("\"%d %d\", REC->i", BY_NAME);
	check("\"%d\", REC->missing", BY_NAME);
	check("\"unended", BY_NAME);
}

static void text_is_escaped_and_stays_on_one_line(void **state)
{
	check_with(&(struct payload){ .comm = "abcdefghi\n\033\xc3\xa9\x7f\xffz", .b = 7 },
		   "\"a\\nb \033 %s %c%c %s\\n\", REC->comm, REC->b, 0, __print_symbolic(0, {0, "
		   "\"\\r\"})",
		   "a\\nb \\x1b abcdefghi\\n\\x1b\xc3\xa9\\x7f\\xffz \\x07 \\r");
}

static void a_short_payload_reads_as_zeros(void **state)
{
	scoped(release) struct compiled compiled =
		compile("\"%d %ld [%s%s] %u\", REC->i, REC->l, REC->comm, __get_str(text), "
			"REC->words[REC->u]");
	autofree void *cut = xmemdup(&example, 20);

	assert_string_equal(print(&compiled, cut, 20), "-2 0 [] 0");
	assert_string_equal(print(&compiled, NULL, 0), "0 0 [] 0");
	check("\"%d %d %ld\", REC->i / 0, REC->i % (REC->u - 5), (1L << 63) / (REC->i + 1)",
	      "0 0 -9223372036854775808");
}

static void check_repeated(const char *start, const char *piece, size_t count, const char *end)
{
	scoped(outbuf_free) struct outbuf format = { 0 };

	out_text(&format, start);
	while (count--)
		out_text(&format, piece);
	out_text(&format, end);
	check(outbuf_string(&format), BY_NAME);
}

static void nesting_work_and_output_are_bounded(void **state)
{
	scoped(outbuf_free) struct outbuf format = { 0 };

	check_repeated("\"%d\", ", "(", 100000, "1");
	check_repeated("\"%d\", ", "-", 100000, "1");
	check_repeated("\"%d\", ", "1?1:", 50000, "1");
	check_repeated("\"%d\", 1", "+REC->i", 30000, "");
	check_repeated("\"%d\", ({ int x = REC->i;", "int x = x + x;", 60, "x; })");

	out_char(&format, '"');
	for (int i = 0; i < 500; i++)
		out_text(&format, "%999999999d");
	out_char(&format, '"');
	for (int i = 0; i < 500; i++)
		out_text(&format, ",1");
	scoped(release) struct compiled compiled = compile(outbuf_string(&format));

	assert_int_equal(strlen(print(&compiled, NULL, 0)), 65 * 1024 + strlen("..."));
}

static const char *print_field(struct compiled *compiled, const char *name)
{
	compiled->out.size = 0;
	tp_print_field(compiled->printer, tp_format_field(compiled->format, name),
		       (struct bytes){ (const uint8_t *)&example, sizeof(example) }, &symbols,
		       &compiled->out);
	return outbuf_string(&compiled->out);
}

static void a_field_shows_as_in_the_line(void **state)
{
	scoped(release) struct compiled compiled =
		compile("\"u=%s%s ul=%pS ss=%d s=0x%x at 0x%02x (%u, %u)\", __print_flags(REC->u & "
			"3, \"|\", {1, \"S\"}, {2, \"D\"}),"
			"REC->u & 4 ? \"+\" : \"\", REC->ul, REC->s / 2, REC->s, REC->b, "
			"REC->words[0], REC->words[1]");

	assert_true(tp_printer_needs_symbols(compiled.printer));
	assert_string_equal(print_field(&compiled, "u"), "S+");
	assert_string_equal(print_field(&compiled, "ul"), "do_it+0x10");
	assert_string_equal(print_field(&compiled, "s"), "0x12c");
	assert_string_equal(print_field(&compiled, "b"), "0x41");
	assert_string_equal(print_field(&compiled, "words"), "{0xa,0x14,0x1e}");
	assert_string_equal(print_field(&compiled, "common_pid"), "77");
}

static void tables_are_listed_by_field(void **state)
{
	scoped(release) struct compiled compiled =
		compile("\"%s %s\", REC->u ? __print_flags(REC->u & 7, \",\", {1 << 1, \"B\"}, {1 "
			"<< 31, \"TOP\"}) : \"none\","
			"__print_symbolic(REC->i, {-1, \"BAD\"})");
	const struct tp_field *u = tp_format_field(compiled.format, "u");
	const struct tp_field *i = tp_format_field(compiled.format, "i");
	const struct tp_names *flags = tp_printer_flags(compiled.printer, u);

	assert_false(tp_printer_needs_symbols(compiled.printer));
	assert_int_equal(flags->count, 2);
	assert_string_equal(flags->delimiter, ",");
	assert_string_equal(flags->items[1].name, "TOP");
	assert_int_equal(flags->items[1].value, 0x80000000);
	assert_int_equal(tp_printer_symbolic(compiled.printer, i)->items[0].value, -1);
	assert_null(tp_printer_flags(compiled.printer, i));
	assert_null(tp_printer_symbolic(compiled.printer, u));
}

static void the_catalog_holds_what_was_encoded(void **state)
{
	scoped(release) struct compiled compiled = compile("\"\"");
	const struct tp_field *words = tp_format_field(compiled.format, "words");

	assert_int_equal(tp_catalog_count(compiled.catalog), 2);
	assert_null(tp_catalog_find(compiled.catalog, 8));
	assert_string_equal(tp_catalog_find(compiled.catalog, 5)->system, "ftrace");
	assert_int_equal(tp_catalog_page_size(compiled.catalog), 4096);
	assert_int_equal(tp_catalog_long_size(compiled.catalog), sizeof(long));
	assert_string_equal(compiled.format->system, "test");
	assert_int_equal(compiled.format->common_count, 2);
	assert_string_equal(words->type, "u32[3]");
	assert_int_equal(words->element_size, 4);
	assert_int_equal(tp_format_field(compiled.format, "text")->kind, TP_STRING);
}

static void a_cut_catalog_is_an_error_or_has_every_format(void **state)
{
	scoped(outbuf_free) struct outbuf blob = { 0 };
	struct tp_catalog *catalog = NULL;

	encode("\"\"", &blob);
	for (size_t size = 0; size < blob.size; size++) {
		autofree uint8_t *cut = xmemdup(blob.data, size);
		struct error *error = tp_catalog_parse((struct bytes){ cut, size }, &catalog);

		if (error)
			assert_fails_with(error, "tracepoint formats");
		else
			assert_int_equal(tp_catalog_count(catalog), 2);
		tp_catalog_free(catalog);
	}
}

static void put_big_endian(struct outbuf *out, uint64_t value, size_t size)
{
	while (size--)
		out_char(out, (char)(value >> 8 * size));
}

static void put_sized(struct outbuf *out, const char *text)
{
	put_big_endian(out, strlen(text), 8);
	out_text(out, text);
}

static void a_big_endian_kernel_with_short_longs(void **state)
{
	static const char start[] = TP_MAGIC "0.5\0\1\10\0\1\0\0header_page";
	static const uint8_t payload[] = { 0xff, 0xff, 0xff, 0xfe, 0, 8, 0, 8,
					   0,	 0,    1,    1,	   0, 0, 0, 2 };
	scoped(outbuf_free) struct outbuf blob = { 0 };

	out_bytes(&blob, start, sizeof(start));
	put_sized(&blob, FIELD("local_t commit", 8, 4, 1));
	out_bytes(&blob, "header_event", sizeof("header_event"));
	put_sized(&blob, "");
	put_big_endian(&blob, 1, 4);
	put_sized(&blob, "name: old\nID: 7\n\tfield:long l;\toffset:0;\tsize:4;\n"
			 "\tfield:__data_loc unsigned long[] mask;\toffset:4;\tsize:4;\n"
			 "print fmt: \"%ld %lx %d %s\", REC->l, REC->l, REC->l == ~1UL, "
			 "__get_cpumask(mask)");
	put_big_endian(&blob, 0, 4);
	scoped(release) struct compiled compiled = compile_blob(contents(&blob));

	assert_int_equal(tp_catalog_long_size(compiled.catalog), 4);
	assert_int_equal(tp_catalog_page_size(compiled.catalog), 65536);
	assert_string_equal(print(&compiled, payload, sizeof(payload)), "-2 fffffffe 1 0,8,33");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expressions_follow_c),
		cmocka_unit_test(conversions_follow_printf),
		cmocka_unit_test(kernel_helpers),
		cmocka_unit_test(a_table_may_have_any_number_of_flags),
		cmocka_unit_test(pointer_family),
		cmocka_unit_test(what_only_the_kernel_knew_is_not_guessed),
		cmocka_unit_test(text_is_escaped_and_stays_on_one_line),
		cmocka_unit_test(a_short_payload_reads_as_zeros),
		cmocka_unit_test(nesting_work_and_output_are_bounded),
		cmocka_unit_test(a_field_shows_as_in_the_line),
		cmocka_unit_test(tables_are_listed_by_field),
		cmocka_unit_test(the_catalog_holds_what_was_encoded),
		cmocka_unit_test(a_cut_catalog_is_an_error_or_has_every_format),
		cmocka_unit_test(a_big_endian_kernel_with_short_longs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
