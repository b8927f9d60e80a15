#include "query/tables/texts.h"

static bool has_content(const void *item, const void *key)
{
	const struct text *text = item;
	const struct bytes *content = key;

	return text->length == content->size && !memcmp(text->data, content->data, content->size);
}

static struct text *find_hashed(const struct texts *texts, uint64_t hash, const char *data,
				size_t length)
{
	return hashset_find(&texts->by_content, hash, has_content,
			    &(struct bytes){ (const uint8_t *)data, length });
}

struct text *texts_find(const struct texts *texts, const char *data, size_t length)
{
	return find_hashed(texts, hash_bytes(data, length), data, length);
}

static bool is_ascii_word(const char *data)
{
	uint64_t word;

	memcpy(&word, data, sizeof(word));
	return !(word & UINT64_C(0x8080808080808080));
}

/* How many bytes at the start are UTF-8. */
static size_t valid_length(const char *data, size_t length)
{
	size_t at = 0;

	for (size_t step = 1; step && at < length; at += step)
		step = length - at >= sizeof(uint64_t) && is_ascii_word(data + at)
			       ? sizeof(uint64_t)
			       : utf8_length(data + at, length - at);
	return at;
}

static void out_utf8(struct outbuf *out, const char *data, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		size_t valid = valid_length(data + at, length - at);

		out_bytes(out, data + at, valid);
		at += valid;
		if (at < length)
			out_escaped(out, data + at, 1);
	}
}

struct text *texts_add(struct texts *texts, const char *data, size_t length)
{
	uint64_t hash = hash_bytes(data, length);
	struct text *text = find_hashed(texts, hash, data, length);

	if (likely(text))
		return text;
	if (valid_length(data, length) < length) {
		texts->mended.size = 0;
		out_utf8(&texts->mended, data, length);
		data = outbuf_string(&texts->mended);
		length = texts->mended.size;
		hash = hash_bytes(data, length);
		text = find_hashed(texts, hash, data, length);
		if (text)
			return text;
	}
	text = arena_alloc(&texts->arena, sizeof(*text) + length + 1);
	text->id = (uint32_t)texts->by_id.count;
	text->length = (uint32_t)length;
	memcpy(text->data, data, length);
	vec_push(&texts->by_id, text);
	hashset_add(&texts->by_content, hash, text);
	return text;
}

void texts_free(struct texts *texts)
{
	vec_free(&texts->by_id);
	hashset_free(&texts->by_content);
	outbuf_free(&texts->mended);
	arena_free(&texts->arena);
}

int text_compare(const struct text *a, const struct text *b)
{
	return memcmp(a->data, b->data, MIN(a->length, b->length)) ?: ORDER(a->length, b->length);
}
