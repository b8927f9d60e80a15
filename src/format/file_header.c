/* The sections of a file that is not in pipe format, and telling such a file from others. */
#include "format/decode.h"
#include "format/header_builder.h"

enum {
	SECTION_SIZE = 16,
	LARGEST_ATTR = 4096
};

enum {
	TAR_MAGIC_OFFSET = 257
};

#define SIGNATURE(text) text, sizeof(text) - 1

static const struct {
	const char *signature;
	size_t size;
	const char *description;
	size_t offset;
} other_formats[] = {
	{ SIGNATURE("ustar"), "a tar archive; unpack it with tar xf", TAR_MAGIC_OFFSET },
	{ SIGNATURE("\x1f\x8b"), "compressed with gzip; unpack it with gunzip" },
	{ SIGNATURE("\x28\xb5\x2f\xfd"), "compressed with zstd; unpack it with unzstd" },
	{ SIGNATURE("\xfd"
		    "7zXZ"),
	  "compressed with xz; unpack it with unxz" },
	{ SIGNATURE("BZh"), "compressed with bzip2; unpack it with bunzip2" },
	{ SIGNATURE("\x04\x22\x4d\x18"), "compressed with lz4; unpack it with unlz4" },
	{ SIGNATURE("7z\xbc\xaf"), "a 7z archive; unpack it with 7z x" },
	{ SIGNATURE("07070"), "a cpio archive; unpack it with cpio -i" },
	{ SIGNATURE("PK\x03\x04"), "a zip archive; unpack it with unzip" },
	{ SIGNATURE("\x17\x08\x44tracing"), "a trace.dat file; trace-cmd reads those" },
	{ SIGNATURE("\x7f"
		    "ELF"),
	  "an ELF program or library" },
	{ SIGNATURE("\xff\xfe"),
	  "UTF-16 text; copy the recording as bytes, not through a text shell" },
};

static bool is_text(struct bytes start)
{
	for (size_t i = 0; i < start.size; i++)
		if (start.data[i] < ' ' && (!start.data[i] || !strchr("\t\n\r\033", start.data[i])))
			return false;
	return true;
}

static struct error *name_other_format(struct bytes start)
{
	if (!start.size)
		return error_new("it is empty");
	if (!memcmp(start.data, "PERFILE2", MIN(start.size, 8)))
		return error_new("it ends within its header");
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++)
		if (start.size >= other_formats[i].offset + other_formats[i].size &&
		    !memcmp(start.data + other_formats[i].offset, other_formats[i].signature,
			    other_formats[i].size))
			return error_new("it is not perf.data but %s",
					 other_formats[i].description);
	start.size = MIN(start.size, PIPE_HEADER_SIZE);
	return error_new(is_text(start) ? "it is not perf.data but text"
					: "it is not perf.data: it does not start with PERFILE2");
}

struct error *header_identify(struct header *header, struct bytes start)
{
	if (start.size < PIPE_HEADER_SIZE)
		return name_other_format(start);

	uint64_t magic = load_u64(start.data, false);

	if (!memcmp(start.data, "PERFFILE",
		    8)) /* The first magic reads the same in either order. */
		header->swap = load_u64(start.data + 8, false) > UINT32_MAX;
	else if (magic == PERF_FILE_MAGIC || magic == bswap_64(PERF_FILE_MAGIC))
		header->swap = magic != PERF_FILE_MAGIC;
	else
		return name_other_format(start);
	header->version = memcmp(start.data, "PERFFILE", 8) != 0;
	header->is_pipe_format = load_u64(start.data + 8, header->swap) == PIPE_HEADER_SIZE;
	return NULL;
}

/* Follows an (offset, size) pair. */
static struct cursor take_section(struct cursor *table, struct bytes file)
{
	struct cursor whole = cursor_over(file.data, file.size, table->swap);

	cursor_take(&whole, cursor_u64(table));

	struct cursor section = cursor_slice(&whole, cursor_u64(table));

	section.overrun |= whole.overrun || table->overrun;
	return section;
}

static struct error *read_attrs(struct header *header, struct bytes file, struct cursor attrs,
				uint64_t stride)
{
	uint64_t id_bytes = 0;

	if (stride < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || stride > LARGEST_ATTR)
		return error_at(16, "an event's attributes cannot be %" PRIu64 " bytes long",
				stride);
	if (attrs.overrun)
		return error_at(24, "the list of events lies past the end of the file");
	while (cursor_left(&attrs) >= stride) {
		struct bytes attr = cursor_bytes(&attrs, stride - SECTION_SIZE);
		uint64_t offset = (uint64_t)(attrs.pos - file.data);
		struct cursor ids = take_section(&attrs, file);

		id_bytes += cursor_left(&ids);
		if (ids.overrun || id_bytes > file.size)
			return error_at(offset, "an event's ids lie past the end of the file");
		TRY(header_add_event(header, attr, ids));
	}
	return NULL;
}

/* The bitmap is made of the writer's longs, whose size only the always-present host name tells. */
static void read_feature_bits(struct cursor bitmap, bool present[FEATURE_BITS])
{
	struct cursor peek = bitmap;
	bool has_32_bit_words = !(cursor_u64(&peek) >> FEATURE_HOSTNAME & 1);

	peek = bitmap;
	has_32_bit_words &= cursor_u32(&peek) >> FEATURE_HOSTNAME & 1;
	for (unsigned first = 0, width = has_32_bit_words ? 32 : 64; first < FEATURE_BITS;
	     first += width) {
		uint64_t word = has_32_bit_words ? cursor_u32(&bitmap) : cursor_u64(&bitmap);

		for (unsigned bit = 0; bit < width; bit++)
			present[first + bit] = word >> bit & 1;
	}
}

/* Returns how many features lie past the end of the file. */
static unsigned read_features(struct header *header, struct bytes file, struct cursor bitmap)
{
	struct cursor table = cursor_over(file.data, file.size, header->swap);
	bool present[FEATURE_BITS];
	unsigned missing = 0;

	read_feature_bits(bitmap, present);
	cursor_take(&table, header->data_offset + header->data_size);
	for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
		if (!present[feature])
			continue;

		struct cursor section = take_section(&table, file);

		if (section.overrun)
			missing++;
		else
			header->features[feature] = cursor_bytes(&section, cursor_left(&section));
	}
	return missing;
}

static struct error *find_extension(struct header *header, struct bytes file, const uint8_t *start)
{
	const uint8_t *end = file.data + MIN(header->data_offset, file.size);
	struct cursor gap =
		cursor_over(start, start < end ? (size_t)(end - start) : 0, header->swap);
	const uint8_t *magic = cursor_take(&gap, strlen(EXTENSION_MAGIC));

	if (!magic || memcmp(magic, EXTENSION_MAGIC, strlen(EXTENSION_MAGIC)) != 0)
		return NULL;

	uint32_t version = cursor_u32(&gap);

	cursor_u32(&gap);
	if (version > EXTENSION_VERSION)
		return error_new("a newer dwell wrote it, in format version %" PRIu32, version);
	header->extension = cursor_bytes(&gap, cursor_u64(&gap));
	return NULL;
}

/* A finished file's own features take precedence, as they were added first. */
static struct error *apply_extension(struct header *header)
{
	struct cursor records =
		cursor_over(header->extension.data, header->extension.size, header->swap);

	while (cursor_left(&records) >= RECORD_HEADER_SIZE) {
		struct record record;

		record_start(&record, records.pos, header->swap);
		if (record.size < RECORD_HEADER_SIZE || !cursor_take(&records, record.size) ||
		    !cursor_take(&records, record_payload_size(&record)))
			return error_new("the copy of its features before the data is damaged");
		record.size = (uint32_t)(records.pos - record.bytes);
		if (record.type != RECORD_BUILD_ID || !header_has(header, FEATURE_BUILD_ID))
			TRY(header_apply_record(header, &record));
	}
	return NULL;
}

static void warn_of_cut(const struct header *header, const struct reporter *reporter,
			const char *how)
{
	report_warning(
		reporter, "%s %s; every whole record is read%s", header->name, how,
		header->extension.size
			? ""
			: ", but its build ids, event names and tracepoint formats are missing");
}

static void locate_features(struct header *header, struct bytes file, struct cursor bitmap,
			    const struct reporter *reporter)
{
	uint64_t available = file.size - header->data_offset;

	header->is_cut = header->data_size > available;
	if (header->is_cut) {
		autofree char *how = xasprintf("is cut short: it holds %" PRIu64 " of %" PRIu64
					       " bytes of records",
					       available, header->data_size);

		warn_of_cut(header, reporter, how);
		report_cut_file(reporter);
		header->data_size = available;
		return;
	}

	unsigned missing = read_features(header, file, bitmap);
	bool has_features = header_has(header, FEATURE_HOSTNAME) && !missing;

	/* A size of 0 is what the recorder writes first. With features after it, it is the truth.
	 */
	if (!header->data_size && !has_features) {
		memset(header->features, 0, sizeof(header->features));
		header->is_cut = true;
		header->data_size = available;
		warn_of_cut(header, reporter,
			    "was never finished: its recorder was killed or still runs");
	} else if (missing) {
		report_warning(
			reporter,
			"%s is cut short: its records are whole, but %u of the sections that "
			"describe them and their machine %s missing",
			header->name, missing, missing == 1 ? "is" : "are");
		report_cut_file(reporter);
	}
}

struct error *header_read_file(struct header *header, struct bytes file,
			       const struct reporter *reporter)
{
	struct cursor fields = cursor_over(file.data, file.size, header->swap);

	cursor_u64(&fields); /* the magic */
	uint64_t size = cursor_u64(&fields), stride = cursor_u64(&fields);

	if (size < OLD_FILE_HEADER_SIZE || size > LARGEST_ATTR)
		return error_at(8, "a header cannot be %" PRIu64 " bytes long", size);
	if (size > file.size)
		return error_new("it ends within its header");
	fields.end = file.data + size;

	struct cursor attrs = take_section(&fields, file);

	header->data_offset = cursor_u64(&fields);
	header->data_size = cursor_u64(&fields);
	cursor_take(&fields, SECTION_SIZE); /* event types, never used */
	TRY(read_attrs(header, file, attrs, stride));
	if (header->data_offset > file.size)
		return error_at(40, "the records start past the end of the file");
	TRY(find_extension(header, file, attrs.end));
	locate_features(header, file, fields, reporter);
	return apply_extension(header);
}
