#include "base/build_id.h"

#include <stdio.h>
#include <string.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
	const struct build_id unknown = { 0 };
	struct build_id id = { .size = (uint8_t)MIN(size, BUILD_ID_MAX) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return build_id_equal(&id, &unknown) ? unknown : id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}
