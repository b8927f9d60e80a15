#include "rewrite/archive/tar.h"

#include <stdio.h>
#include <tar.h>

#include "base/compression.h"

enum {
	BLOCK_SIZE = 512,
	PIECE_SIZE = 1 << 20,
	EXTENDED_HEADER = 'x'
};

#define LARGEST_PLAIN_NUMBER UINT64_C(077777777777)

struct tar_header {
	char name[100], mode[8], owner[8], group[8], size[12], modified[12], checksum[8];
	char type, link[100], magic[TMAGLEN], version[TVERSLEN];
	char unused[247];
};

_Static_assert(sizeof(struct tar_header) == BLOCK_SIZE, "a header is one block");

void tar_start(struct tar *tar, const struct sink *sink, mode_t mode, time_t modified)
{
	*tar = (struct tar){ sink, mode, modified, ZSTD_createCCtx() };
	if (!tar->compressor)
		out_of_memory();
	ZSTD_CCtx_setParameter(tar->compressor, ZSTD_c_checksumFlag, 1);
}

/* In pieces, so that a large file is not held in memory. */
static struct error *compress(struct tar *tar, const void *data, size_t size)
{
	for (size_t done = 0; done < size; done += PIECE_SIZE) {
		TRY(out_compressed(&tar->compressed, tar->compressor, (const char *)data + done,
				   MIN(size - done, PIECE_SIZE), ZSTD_e_continue));
		TRY(sink_flush_if_full(tar->sink, &tar->compressed));
	}
	return NULL;
}

static struct error *write_blocks(struct tar *tar, const void *data, size_t size)
{
	static const char zeros[BLOCK_SIZE];

	TRY(compress(tar, data, size));
	return compress(tar, zeros, -size % BLOCK_SIZE);
}

static void put_octal(char *field, size_t width, uint64_t value)
{
	autofree char *text =
		xasprintf("%0*" PRIo64, (int)width - 1, MIN(value, LARGEST_PLAIN_NUMBER));

	memcpy(field, text, width);
}

static struct error *write_member(struct tar *tar, char type, const char *name,
				  struct bytes content)
{
	struct tar_header header = { .type = type, .magic = TMAGIC, .version = TVERSION };
	unsigned sum = 0;

	memcpy(header.name, name, strnlen(name, sizeof(header.name)));
	put_octal(header.mode, sizeof(header.mode), tar->mode);
	put_octal(header.owner, sizeof(header.owner), 0);
	put_octal(header.group, sizeof(header.group), 0);
	put_octal(header.size, sizeof(header.size), content.size);
	put_octal(header.modified, sizeof(header.modified), (uint64_t)MAX(tar->modified, 0));
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	put_octal(header.checksum, sizeof(header.checksum) - 1, sum);
	TRY(write_blocks(tar, &header, sizeof(header)));
	return write_blocks(tar, content.data, content.size);
}

/* A record opens with its own length in decimal, those digits included. */
static void add_record(struct outbuf *records, const char *key, const char *value)
{
	size_t rest = strlen(" =\n") + strlen(key) + strlen(value), length = rest;

	while (length != rest + (size_t)snprintf(NULL, 0, "%zu", length))
		length++;
	out_printf(records, "%zu %s=%s\n", length, key, value);
}

struct error *tar_add(struct tar *tar, const char *name, struct bytes content)
{
	scoped(outbuf_free) struct outbuf records = { 0 };
	autofree char *size = xasprintf("%zu", content.size);

	if (strlen(name) > sizeof(((struct tar_header *)NULL)->name))
		add_record(&records, "path", name);
	if (content.size > LARGEST_PLAIN_NUMBER)
		add_record(&records, "size", size);
	if (records.size)
		TRY(write_member(tar, EXTENDED_HEADER, "extended-header", outbuf_bytes(&records)));
	return write_member(tar, REGTYPE, name, content);
}

struct error *tar_finish(struct tar *tar)
{
	static const char end[2 * BLOCK_SIZE];

	TRY(out_compressed(&tar->compressed, tar->compressor, end, sizeof(end), ZSTD_e_end));
	return sink_flush(tar->sink, &tar->compressed);
}

void tar_free(struct tar *tar)
{
	ZSTD_freeCCtx(tar->compressor);
	outbuf_free(&tar->compressed);
}
