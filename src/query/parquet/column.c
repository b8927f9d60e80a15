/* The numbers of fields and of enums here are those of parquet.thrift in apache/parquet-format. */
#include "query/parquet/column.h"

#include "query/parquet/encodings.h"

enum physical_type {
	PHYSICAL_INT64 = 2,
	PHYSICAL_DOUBLE = 5,
	PHYSICAL_BYTE_ARRAY = 6
};

enum encoding {
	ENCODING_PLAIN = 0,
	ENCODING_RLE = 3,
	ENCODING_DELTA = 5,
	ENCODING_DICTIONARY = 8
};

enum {
	PAGE_DATA = 0,
	PAGE_DICTIONARY = 2,
	CODEC_ZSTD = 6,
	REPETITION_OPTIONAL = 1,
	CONVERTED_UTF8 = 0,
	CONVERTED_UINT_64 = 14,
};

enum {
	ZSTD_LEVEL = 1,
	/* Numbers keep their dictionary while it is small, or while they repeat this often. */
	SMALL_DICTIONARY = 256,
	LEAST_REPEATS = 4,
	RECENT_BITS = 9,
	LONGEST_STATISTIC = 1024,
};

struct parquet_room *parquet_room_new(void)
{
	struct parquet_room *room = xcalloc(1, sizeof(*room));

	room->compressor = ZSTD_createCCtx();
	if (!room->compressor)
		out_of_memory();
	return room;
}

void parquet_room_free(struct parquet_room *room)
{
	if (!room)
		return;
	ZSTD_freeCCtx(room->compressor);
	outbuf_free(&room->levels);
	outbuf_free(&room->page);
	outbuf_free(&room->compressed);
	free(room);
}

static enum physical_type physical_type(const struct sql_column *column)
{
	if (column->type == TYPE_TEXT)
		return PHYSICAL_BYTE_ARRAY;
	return column->type == TYPE_REAL ? PHYSICAL_DOUBLE : PHYSICAL_INT64;
}

static enum encoding direct_encoding(const struct sql_column *column)
{
	return column->type == TYPE_REAL ? ENCODING_PLAIN : ENCODING_DELTA;
}

static const struct text *text_at(const struct sql_table *table, uint64_t id)
{
	return table->owner->texts.by_id.items[id];
}

/* Compresses `room->page`, and appends it after its header. */
static void write_page(struct parquet_column *self, struct parquet_room *room, struct outbuf *out,
		       int type, size_t count, enum encoding encoding)
{
	size_t bound = ZSTD_compressBound(room->page.size), start = out->size;
	char *compressed = out_reserve(&room->compressed, bound);
	size_t size = ZSTD_compressCCtx(room->compressor, compressed, bound, room->page.data,
					room->page.size, ZSTD_LEVEL);
	struct thrift header = { out };

	if (ZSTD_isError(size)) /* With room for the bound, there is no other cause. */
		out_of_memory();
	thrift_i32(&header, 1, type);
	thrift_i32(&header, 2, room->page.size);
	thrift_i32(&header, 3, size);

	struct thrift details = thrift_struct(&header, type == PAGE_DATA ? 5 : 7);

	thrift_i32(&details, 1, count);
	thrift_i32(&details, 2, encoding);
	if (type == PAGE_DATA) {
		thrift_i32(&details, 3, ENCODING_RLE);
		thrift_i32(&details, 4, ENCODING_RLE);
	}
	thrift_end(&details);
	thrift_end(&header);
	self->uncompressed_size += out->size - start + room->page.size;
	out_bytes(out, compressed, size);
	room->page.size = 0;
}

/* Starts the page with which rows have a value, and returns those values. */
static const uint64_t *write_levels(const struct sql_column *column, size_t rows,
				    struct parquet_room *room)
{
	bool is_mixed = column->null_count && column->null_count < rows;

	room->levels.size = 0;
	for (size_t i = 0, count = 0; is_mixed && i < rows; i++) {
		room->present[count] = column->values[i];
		room->words[i] = !column->is_null[i];
		count += !column->is_null[i];
	}
	if (is_mixed)
		encode_packed(&room->levels, room->words, rows, 1);
	else
		encode_repeated(&room->levels, !column->null_count, rows, 1);
	out_le32(&room->page, (uint32_t)room->levels.size);
	out_bytes(&room->page, room->levels.data, room->levels.size);
	return is_mixed ? room->present : column->values;
}

struct dictionary_entry {
	uint64_t value, index;
};

/* Adds the value if it is new. Fails if the dictionary would then pass `most` entries. */
static bool find_entry(struct parquet_column *self, uint64_t value, size_t most,
		       struct dictionary_entry *entry)
{
	uintptr_t place = (uintptr_t)intmap_get(&self->indexes, value);

	if (unlikely(!place)) {
		if (self->dictionary.count >= most)
			return false;
		vec_push(&self->dictionary, value);
		place = self->dictionary.count;
		intmap_put(&self->indexes, value, (void *)place);
	}
	*entry = (struct dictionary_entry){ value, place - 1 };
	return true;
}

/* Fills `indexes`, or fails and adds nothing. */
static bool look_up(struct parquet_column *self, const uint64_t *values, size_t count, size_t most,
		    uint64_t *indexes)
{
	size_t before = self->dictionary.count;
	/* A few values collide in a table that just fits them, and each time a branch is missed. */
	struct dictionary_entry recent[1 << RECENT_BITS];

	if (!find_entry(self, values[0], most, &recent[0]))
		return false;
	for (size_t i = 1; count > 1 && i < ARRAY_SIZE(recent); i++)
		recent[i] = recent[0];
	indexes[0] = recent[0].index;
	for (size_t i = 1; i < count; i++) {
		struct dictionary_entry *entry =
			&recent[hash_mix(0, values[i]) >> (64 - RECENT_BITS)];

		if (unlikely(entry->value != values[i]) &&
		    !find_entry(self, values[i], most, entry)) {
			self->dictionary.count = before;
			return false;
		}
		indexes[i] = entry->index;
	}
	return true;
}

/* The compressor works on bytes, and finds more where no index straddles two. */
static unsigned index_width(size_t entries)
{
	unsigned bits = MAX(bits_of(entries - 1), 1);

	return bits > 16 ? bits : 1U << bits_of(bits - 1);
}

static bool write_indexes(struct parquet_column *self, const struct sql_column *column,
			  const uint64_t *values, size_t count, struct parquet_room *room)
{
	bool is_constant = are_all_equal(values, count);
	size_t most = column->type == TYPE_TEXT
			      ? SIZE_MAX
			      : MAX(SMALL_DICTIONARY,
				    (self->row_count - self->null_count) / LEAST_REPEATS);

	if (self->has_left_dictionary ||
	    !look_up(self, values, is_constant ? 1 : count, most, room->words))
		return false;

	unsigned width = index_width(self->dictionary.count);

	out_char(&room->page, (char)width);
	if (is_constant)
		encode_repeated(&room->page, room->words[0], count, width);
	else
		encode_packed(&room->page, room->words, count, width);
	return true;
}

static void widen_range(struct parquet_column *self, const struct sql_column *column,
			const uint64_t *values, size_t count)
{
	struct key_range range = key_range_of(column->type, values, count);

	self->range.least = MIN(self->range.least, range.least);
	self->range.greatest = MAX(self->range.greatest, range.greatest);
}

static enum encoding write_values(struct parquet_column *self, const struct sql_column *column,
				  const uint64_t *values, size_t count, struct parquet_room *room)
{
	if (write_indexes(self, column, values, count, room))
		return ENCODING_DICTIONARY;
	self->has_left_dictionary = true;
	widen_range(self, column, values, count);
	if (direct_encoding(column) == ENCODING_DELTA)
		encode_deltas(&room->page, values, count);
	else
		for (size_t i = 0; i < count; i++)
			out_le64(&room->page, values[i]);
	return direct_encoding(column);
}

void parquet_column_add(struct parquet_column *self, const struct sql_table *table,
			const struct sql_column *column, struct parquet_room *room)
{
	const uint64_t *values = write_levels(column, table->count, room);
	size_t count = table->count - column->null_count, known = self->dictionary.count;

	if (!self->row_count)
		self->range = EMPTY_KEY_RANGE;
	self->row_count += table->count;
	self->null_count += column->null_count;
	write_page(self, room, &self->pages, PAGE_DATA, table->count,
		   count ? write_values(self, column, values, count, room) : ENCODING_PLAIN);
	for (size_t i = known; column->type == TYPE_TEXT && i < self->dictionary.count; i++)
		self->text_size += text_at(table, self->dictionary.items[i])->length;
}

static void write_dictionary(struct parquet_column *self, const struct sql_table *table,
			     const struct sql_column *column, struct parquet_room *room,
			     struct outbuf *out)
{
	vec_each(value, &self->dictionary) {
		if (column->type == TYPE_TEXT) {
			const struct text *text = text_at(table, *value);

			out_le32(&room->page, (uint32_t)text->length);
			out_bytes(&room->page, text->data, text->length);
		} else {
			out_le64(&room->page, *value);
		}
	}
	write_page(self, room, out, PAGE_DICTIONARY, self->dictionary.count, ENCODING_PLAIN);
}

static void write_text_bounds(const struct parquet_column *self, const struct sql_table *table,
			      struct thrift *statistics)
{
	const struct text *least = text_at(table, self->dictionary.items[0]), *greatest = least;

	vec_each(id, &self->dictionary) {
		const struct text *text = text_at(table, *id);

		least = text_compare(text, least) < 0 ? text : least;
		greatest = text_compare(text, greatest) > 0 ? text : greatest;
	}
	if (MAX(least->length, greatest->length) > LONGEST_STATISTIC)
		return;
	thrift_binary(statistics, 5, greatest->data, greatest->length);
	thrift_binary(statistics, 6, least->data, least->length);
}

static void write_number_bounds(const struct parquet_column *self, const struct sql_column *column,
				struct thrift *statistics)
{
	uint64_t least = value_of_key(column->type, self->range.least);
	uint64_t greatest = value_of_key(column->type, self->range.greatest);

	/* The two zeros are equal, so a bound at either must admit both. */
	if (column->type == TYPE_REAL && real_of_word(least) == 0)
		least = word_of_real(-0.0);
	if (column->type == TYPE_REAL && real_of_word(greatest) == 0)
		greatest = word_of_real(0.0);
	thrift_binary(statistics, 5, &(uint64_t){ htole64(greatest) }, sizeof(greatest));
	thrift_binary(statistics, 6, &(uint64_t){ htole64(least) }, sizeof(least));
}

static void write_statistics(const struct parquet_column *self, const struct sql_table *table,
			     const struct sql_column *column, struct thrift statistics)
{
	thrift_i64(&statistics, 3, self->null_count);
	if (column->type == TYPE_TEXT && self->dictionary.count)
		write_text_bounds(self, table, &statistics);
	else if (self->null_count < self->row_count)
		write_number_bounds(self, column, &statistics);
	/* The count of NaNs. A table has none: as in SQLite, they are NULL. */
	if (column->type == TYPE_REAL)
		thrift_i64(&statistics, 9, 0);
	thrift_end(&statistics);
}

static void write_encodings(const struct parquet_column *self, const struct sql_column *column,
			    struct thrift *details)
{
	enum encoding used[4] = { ENCODING_PLAIN, ENCODING_RLE };
	size_t count = 2;

	if (self->has_left_dictionary && direct_encoding(column) != ENCODING_PLAIN)
		used[count++] = direct_encoding(column);
	if (self->dictionary.count)
		used[count++] = ENCODING_DICTIONARY;
	thrift_list(details, 2, THRIFT_I32, count);
	for (size_t i = 0; i < count; i++)
		out_zigzag(details->out, used[i]);
}

void parquet_column_end(struct parquet_column *self, const struct sql_table *table,
			const struct sql_column *column, struct parquet_room *room,
			struct parquet_output *output)
{
	size_t start = output->data->size;

	widen_range(self, column, self->dictionary.items, self->dictionary.count);
	if (self->dictionary.count)
		write_dictionary(self, table, column, room, output->data);

	size_t dictionary_size = output->data->size - start;
	struct thrift chunk = { output->metadata };

	out_bytes(output->data, self->pages.data, self->pages.size);
	thrift_i64(&chunk, 2, 0);

	struct thrift details = thrift_struct(&chunk, 3);

	thrift_i32(&details, 1, physical_type(column));
	write_encodings(self, column, &details);
	thrift_list(&details, 3, THRIFT_BINARY, 1);
	out_varint(details.out, strlen(column->name));
	out_text(details.out, column->name);
	thrift_i32(&details, 4, CODEC_ZSTD);
	thrift_i64(&details, 5, self->row_count);
	thrift_i64(&details, 6, self->uncompressed_size);
	thrift_i64(&details, 7, dictionary_size + self->pages.size);
	thrift_i64(&details, 9, output->offset + dictionary_size);
	if (dictionary_size)
		thrift_i64(&details, 11, output->offset);
	write_statistics(self, table, column, thrift_struct(&details, 12));
	thrift_end(&details);
	thrift_end(&chunk);
	output->offset += dictionary_size + self->pages.size;
	output->uncompressed_size += self->uncompressed_size;
	parquet_column_free(self);
}

void parquet_column_free(struct parquet_column *self)
{
	outbuf_free(&self->pages);
	vec_free(&self->dictionary);
	intmap_free(&self->indexes);
	*self = (struct parquet_column){ 0 };
}

static void write_logical_type(struct thrift logical, const struct sql_column *column)
{
	if (column->type == TYPE_TEXT) {
		thrift_empty_struct(&logical, 1);
	} else {
		struct thrift integer = thrift_struct(&logical, 10);

		thrift_field(&integer, 1, THRIFT_BYTE);
		out_char(integer.out, 64);
		thrift_field(&integer, 2, THRIFT_FALSE);
		thrift_end(&integer);
	}
	thrift_end(&logical);
}

void parquet_describe_column(struct outbuf *out, const struct sql_column *column)
{
	struct thrift element = { out };

	thrift_i32(&element, 1, physical_type(column));
	thrift_i32(&element, 3, REPETITION_OPTIONAL);
	thrift_binary(&element, 4, column->name, strlen(column->name));
	if (column->type == TYPE_TEXT || type_is_unsigned(column->type)) {
		thrift_i32(&element, 6,
			   column->type == TYPE_TEXT ? CONVERTED_UTF8 : CONVERTED_UINT_64);
		write_logical_type(thrift_struct(&element, 10), column);
	}
	thrift_end(&element);
}
