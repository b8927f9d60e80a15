/* Every format of a kernel, on seeded payloads, against libtraceevent. */
#include "support.h"

#include <glob.h>
#include <netinet/in.h>
#include <stdio.h>
#include <traceevent/event-parse.h>
#include <traceevent/trace-seq.h>
#include <zstd.h>

#include "base/files.h"
#include "base/vec.h"
#include "tracepoint/encode.h"
#include "tracepoint/printer.h"

/* Each format file of the amd64 lab guest, after a line "system: NAME". */
#define FIXTURE "tests/unit/data/formats-amd64.txt.zst"
#define SYSTEM_LINE "system: "
#define EVENTS "/sys/kernel/tracing/events/"
#define FUNCTION_START UINT64_C(0x100)

enum {
	ROUNDS = 24,
	DYNAMIC_SIZE = 64,
	PAYLOAD_SIZE = 16384,
	LARGEST_FILE = 1 << 24,
};

struct tally {
	size_t formats, compared, partial, by_name, different;
};

/*
 * Events that libtraceevent accepts and gets wrong, by their names or a piece of their print
 * format. test_tracepoint.c has the right answer to each kind.
 */
static const char *const oracle_faults[] = {
	/* It lacks these conversions. */
	"%*p",
	"%c",
	/* It does not pad a number that stands in for a name. */
	"zone=%-8s",
	"zoneidx=%-8s",
	"zone_idx=%-8s",
	"devres_log",
	/* It ignores this cast, and the width of an int. */
	"(bool)REC->boost",
	"(1 << REC->alarm_type)",
	/* It mistakes the order of operators. */
	"timer_start",
	"mm_page_alloc_extfrag",
	"raid56_",
	"aer_event",
	"kvm_irq_line",
	"spi_setup",
	"(100 * REC->busy_time)",
	/* It takes an enum that the kernel left unresolved for 0 or -1. */
	"{I_DIRTY_SYNC,",
	"{ FAULT_FLAG_WRITE,",
	"BTRFS_ORDERED_REGULAR",
	"EXTENT_FLAG_PINNED",
	"btrfs_qgroup_reserve_data",
	"VMSCAN_THROTTLE_WRITEBACK",
	"APICV_INHIBIT_REASON",
	/* It takes bit 63 for the name of no flags. */
	"INO2_SF",
	"CMTIME1",
	"SG_CHAIN",
};

/* libtraceevent leaks on some formats. LeakSanitizer looks this function up by name. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);

const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent";
}

static const char *find_function(void *self, uint64_t address, uint64_t *offset)
{
	*offset = address - FUNCTION_START;
	return address >= FUNCTION_START ? "function" : NULL;
}

static char *resolve_function(void *self, unsigned long long *address, char **module)
{
	uint64_t offset = 0;
	const char *name = find_function(self, *address, &offset);

	*address -= offset;
	return (char *)name;
}

/* Not negative, since libtraceevent computes without signs. */
static uint64_t random_integer(uint64_t *seed, uint32_t size, bool small)
{
	uint64_t value = next_random(seed) >> (65 - 8 * size);

	switch (small ? 0 : next_random(seed) % 4) {
	case 0:
		return value % 8;
	case 1:
		return UINT64_C(1) << value % (8 * size - 1);
	case 2:
		return value % 128;
	default:
		return value;
	}
}

static void fill(const struct tp_field *field, uint8_t *at, size_t size, uint64_t *seed, bool small)
{
	if (field->kind == TP_ARRAY && size == sizeof(struct sockaddr_in6)) {
		for (size_t i = 0; i < size; i++)
			at[i] = next_random(seed) % 2 ? 0 : (uint8_t)next_random(seed);
		memcpy(at, &(sa_family_t){ next_random(seed) % 2 ? AF_INET : AF_INET6 },
		       sizeof(sa_family_t));
		return;
	}
	if (field->kind == TP_STRING || (field->kind == TP_ARRAY && field->element_size == 1)) {
		for (size_t length = size ? next_random(seed) % size : 0; length--;)
			*at++ = (uint8_t)('a' + next_random(seed) % 26);
		return;
	}
	for (; size >= field->element_size; size -= field->element_size) {
		uint64_t value = htole64(random_integer(seed, field->element_size, small));

		at = mempcpy(at, &value, field->element_size);
	}
}

static void make_payload(const struct tp_format *format, uint8_t *payload, uint64_t *seed)
{
	/* libtraceevent trusts a count, and reads past the payload. */
	bool small = strstr(format->print_text, "__print_hex") ||
		     strstr(format->print_text, "__print_array") ||
		     strstr(format->print_text, "%*");
	uint32_t end = PAYLOAD_SIZE / 2;

	memset(payload, 0, PAYLOAD_SIZE);
	memcpy(payload, &(uint16_t){ (uint16_t)format->id }, sizeof(uint16_t));
	for (uint32_t i = format->common_count; i < format->field_count; i++) {
		const struct tp_field *field = &format->fields[i];
		uint8_t *at = payload + field->offset;
		uint32_t base = field->storage == TP_REL_LOC ? field->offset + field->size : 0;

		assert_true(field->offset + field->size <= PAYLOAD_SIZE / 2);
		if (field->storage == TP_IN_PLACE) {
			fill(field, at, field->size ?: DYNAMIC_SIZE, seed, small);
			continue;
		}
		memcpy(at, &(uint32_t){ DYNAMIC_SIZE << 16 | (end - base) }, sizeof(uint32_t));
		fill(field, payload + end, DYNAMIC_SIZE, seed, small);
		end += DYNAMIC_SIZE;
	}
}

static bool oracle_is_trusted(const struct tp_format *format)
{
	for (size_t i = 0; i < ARRAY_SIZE(oracle_faults); i++)
		if (strstr(format->print_text, oracle_faults[i]) ||
		    strstr(format->name, oracle_faults[i]))
			return false;
	return true;
}

/* What libtraceevent prints, with its newlines as dwell shows them. */
static void ask_oracle(struct tep_handle *oracle, uint8_t *payload, struct outbuf *out)
{
	struct tep_record record = { .data = payload, .size = PAYLOAD_SIZE };
	struct trace_seq text;

	trace_seq_init(&text);
	tep_print_event(oracle, &text, &record, "%s", TEP_PRINT_INFO);
	while (text.len && text.buffer[text.len - 1] == '\n')
		text.len--;
	for (size_t i = 0; i < text.len; i++) {
		if (text.buffer[i] == '\t')
			out_char(out, '\t');
		else if (text.buffer[i])
			out_escaped(out, &text.buffer[i], 1);
	}
	trace_seq_destroy(&text);
}

static bool agrees(struct tep_handle *oracle, const struct tp_format *format,
		   const struct tp_printer *printer, bool compare)
{
	static uint8_t payload[PAYLOAD_SIZE];
	scoped(outbuf_free) struct outbuf ours = { 0 };
	scoped(outbuf_free) struct outbuf theirs = { 0 };
	uint64_t seed = format->id + 1;

	for (int round = 0; round < ROUNDS; round++) {
		ours.size = theirs.size = 0;
		make_payload(format, payload, &seed);
		tp_print(printer, (struct bytes){ payload, sizeof(payload) },
			 &(struct tp_symbols){ .find = find_function }, &ours);
		if (!compare)
			continue;
		ask_oracle(oracle, payload, &theirs);
		if (strcmp(outbuf_string(&ours), outbuf_string(&theirs)) != 0) {
			printf("%s:%s\n   dwell: %s\n  oracle: %s\n", format->system, format->name,
			       ours.data, theirs.data);
			return false;
		}
	}
	return true;
}

static void check_format(struct tep_handle *oracle, const struct tp_format *format,
			 struct tally *tally)
{
	struct tep_event *event = tep_find_event(oracle, (int)format->id);
	struct tp_printer *printer = tp_printer_compile(format);
	enum tp_rendering rendering = tp_printer_rendering(printer);
	bool oracle_renders = event && !(event->flags & TEP_EVENT_FL_FAILED);
	/* It has code of its own for ftrace's events. */
	bool compare = oracle_renders && rendering == TP_RENDERS_ALL &&
		       strcmp(format->system, "ftrace") != 0 && oracle_is_trusted(format);

	tally->formats++;
	tally->compared += compare;
	tally->partial += rendering == TP_RENDERS_PART;
	tally->by_name += rendering == TP_RENDERS_FIELDS;
	tally->different += !agrees(oracle, format, printer, compare);
	if (rendering != TP_RENDERS_ALL)
		printf("%s: %s:%s%s\n", rendering == TP_RENDERS_PART ? "in part" : "by name",
		       format->system, format->name,
		       oracle_renders ? ", which libtraceevent renders" : "");
	tp_printer_free(printer);
	assert_false(oracle_renders && rendering == TP_RENDERS_FIELDS);
}

/* `listing` is laid out as the fixture is, and is cut up in place. */
static struct tally check_listing(char *listing)
{
	VEC(struct tp_source_format) formats = { 0 };
	struct tep_handle *oracle = tep_alloc();
	scoped(outbuf_free) struct outbuf encoded = { 0 };
	struct tp_catalog *catalog = NULL;
	struct tally tally = { 0 };

	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(oracle, sizeof(long));
	tep_set_function_resolver(oracle, resolve_function, NULL);
	for (char *at = listing; *at;) {
		const char *system = strsep(&at, "\n") + strlen(SYSTEM_LINE);
		char *last = strstr(at, "\n" SYSTEM_LINE);
		size_t size = last ? (size_t)(last + 1 - at) : strlen(at);

		vec_push(&formats, (struct tp_source_format){ system, { (uint8_t *)at, size } });
		tep_parse_event(oracle, at, size, system);
		at += size;
	}
	tp_encode(&(struct tp_sources){ .formats = formats.items, .format_count = formats.count },
		  &encoded);
	assert_succeeds(tp_catalog_parse((struct bytes){ (uint8_t *)encoded.data, encoded.size },
					 &catalog));
	assert_int_equal(tp_catalog_count(catalog), formats.count);
	for (size_t i = 0; i < formats.count; i++)
		check_format(oracle, tp_catalog_at(catalog, i), &tally);
	printf("%zu formats: %zu compared, %zu rendered in part, %zu by name\n", tally.formats,
	       tally.compared, tally.partial, tally.by_name);
	tp_catalog_free(catalog);
	tep_free(oracle);
	vec_free(&formats);
	assert_true(tally.compared > tally.formats * 8 / 10);
	return tally;
}

/* DWELL_FORMATS may name another listing, such as that of another guest. */
static void formats_of_the_lab_guest(void **state)
{
	scoped(outbuf_free) struct outbuf packed = { 0 };
	autofree char *listing = xmalloc(LARGEST_FILE + 1);

	assert_succeeds(read_file(getenv("DWELL_FORMATS") ?: FIXTURE, LARGEST_FILE, &packed));
	size_t size = ZSTD_decompress(listing, LARGEST_FILE, packed.data, packed.size);

	assert_false(ZSTD_isError(size));
	listing[size] = '\0';
	struct tally tally = check_listing(listing);

	assert_int_equal(tally.different, 0);
	assert_true(tally.partial + tally.by_name < tally.formats / 50);
}

static void formats_of_the_running_kernel(void **state)
{
	scoped(outbuf_free) struct outbuf listing = { 0 };
	glob_t paths;

	if (glob(EVENTS "*/*/format", 0, NULL, &paths) != 0) {
		print_message("skipped: cannot read " EVENTS "\n");
		skip();
	}
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *system = paths.gl_pathv[i] + strlen(EVENTS);

		out_printf(&listing, SYSTEM_LINE "%.*s\n", (int)strcspn(system, "/"), system);
		assert_succeeds(read_file(paths.gl_pathv[i], LARGEST_FILE, &listing));
	}
	globfree(&paths);
	outbuf_string(&listing);
	struct tally tally = check_listing(listing.data);

	/* Another kernel brings more events with the faults that are listed above. */
	assert_true(tally.different <= tally.compared / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formats_of_the_lab_guest),
		cmocka_unit_test(formats_of_the_running_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
