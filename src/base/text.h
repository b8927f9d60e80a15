/* Small questions about C strings, and pieces of wording. */
#pragma once

#include <string.h>

#include "base/common.h"

/* Some editors start a UTF-8 file with it. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length >= strlen(suffix) && !strcmp(text + length - strlen(suffix), suffix);
}

/* What follows `prefix` in `text`, or NULL if it does not start with that. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* Whether `word` is one of `words`, which spaces part. */
static inline bool has_word(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (; *words; words += strcspn(words, " "), words += *words == ' ')
		if (strcspn(words, " ") == length && !strncmp(words, word, length))
			return true;
	return false;
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
