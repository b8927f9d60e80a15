#include "query/parquet/encodings.h"

#include "query/parquet/thrift.h"

enum {
	GROUP = 8, /* values are packed eight at a time, which makes whole bytes */
	MINIBLOCK = 32,
	MINIBLOCKS = 4,
	BLOCK = MINIBLOCK * MINIBLOCKS,
};

/* From the lowest bit up. `count` is a multiple of GROUP. */
static void pack(struct outbuf *out, const uint64_t *values, size_t count, unsigned width)
{
	size_t size = count / GROUP * width;
	char *to = out_reserve(out, size + sizeof(uint64_t));
	uint64_t word = 0;
	unsigned used = 0;

	for (size_t i = 0; width && i < count; i++) {
		word |= values[i] << used;
		used += width;
		if (used >= 64) {
			to = put_little(to, word, sizeof(word));
			used -= 64;
			word = used ? values[i] >> (width - used) : 0;
		}
	}
	put_little(to, word, sizeof(word));
	out->size += size;
}

void encode_repeated(struct outbuf *out, uint64_t value, size_t count, unsigned width)
{
	out_varint(out, count << 1);
	out_little(out, value, (width + 7) / 8);
}

/* The same as pack(), where a group fits a word. */
static void pack_narrow(struct outbuf *out, const uint64_t *values, size_t count, unsigned width)
{
	char *to = out_reserve(out, count / GROUP * width + sizeof(uint64_t));

	for (const uint64_t *group = values; group < values + count; group += GROUP, to += width) {
		uint64_t word = 0;

#pragma GCC unroll 8
		for (unsigned i = 0; i < GROUP; i++)
			word |= group[i] << i * width;
		put_little(to, word, sizeof(word));
	}
	out_commit(out, to);
}

/* Runs among them are left to the compressor. */
void encode_packed(struct outbuf *out, uint64_t *values, size_t count, unsigned width)
{
	while (count % GROUP)
		values[count++] = 0;
	out_varint(out, count / GROUP << 1 | 1);
	if (width <= 8)
		pack_narrow(out, values, count, width);
	else
		pack(out, values, count, width);
}

/* The `count` values that follow `values[0]`. Differences wrap around, as the format has it. */
static void encode_block(struct outbuf *out, const uint64_t *values, size_t count)
{
	uint64_t deltas[BLOCK], bits[MINIBLOCKS] = { 0 };
	int64_t least = INT64_MAX;

	for (size_t i = 0; i < count; i++) {
		deltas[i] = values[i + 1] - values[i];
		least = MIN(least, (int64_t)deltas[i]);
	}
	for (size_t i = count; i < BLOCK; i++)
		deltas[i] = (uint64_t)least;
	out_zigzag(out, least);
	for (size_t mini = 0; mini < MINIBLOCKS; mini++) {
		for (size_t i = mini * MINIBLOCK; i < (mini + 1) * MINIBLOCK; i++)
			bits[mini] |= deltas[i] -= (uint64_t)least;
		out_char(out, (char)bits_of(bits[mini]));
	}
	for (size_t mini = 0; mini < MINIBLOCKS; mini++)
		pack(out, deltas + mini * MINIBLOCK, MINIBLOCK, bits_of(bits[mini]));
}

void encode_deltas(struct outbuf *out, const uint64_t *values, size_t count)
{
	out_varint(out, BLOCK);
	out_varint(out, MINIBLOCKS);
	out_varint(out, count);
	out_zigzag(out, (int64_t)values[0]);
	for (size_t at = 0; at + 1 < count; at += BLOCK)
		encode_block(out, values + at, MIN(BLOCK, count - 1 - at));
}
