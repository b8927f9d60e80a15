#include "tracepoint/c_types.h"

#include <string.h>

enum {
	LONG = 0xff /* stands for the size of a long */
};

/* The first row that matches counts, so "long int" is a long. */
static const struct {
	const char *words[10];
	struct tp_type type;
} known_types[] = {
	{ { "u8", "__u8", "uint8_t", "u_char", "u_int8_t", "bool", "_Bool" }, { 1, false } },
	{ { "s8", "__s8", "int8_t", "char" }, { 1, true } },
	{ { "u16", "__u16", "uint16_t", "__le16", "__be16", "umode_t", "ushort" }, { 2, false } },
	{ { "s16", "__s16", "int16_t", "short" }, { 2, true } },
	{ { "u32", "__u32", "uint32_t", "__le32", "__be32", "uint", "gfp_t", "dev_t", "uid_t",
	    "gid_t" },
	  { 4, false } },
	{ { "u64", "__u64", "uint64_t", "__le64", "__be64", "sector_t" }, { 8, false } },
	{ { "s64", "__s64", "int64_t", "long long", "loff_t", "ktime_t" }, { 8, true } },
	{ { "size_t", "ulong", "uintptr_t", "pgoff_t", "cpumask_t" }, { LONG, false } },
	{ { "long", "ssize_t", "ptrdiff_t" }, { LONG, true } },
	{ { "s32", "__s32", "int32_t", "int", "unsigned", "signed", "pid_t", "enum" },
	  { 4, true } },
};

bool tp_type_has_word(const char *text, size_t length, const char *word)
{
	size_t size = strlen(word);

	for (size_t at = 0; at + size <= length; at++)
		if ((at == 0 || text[at - 1] == ' ') && text[at] == word[0] &&
		    memcmp(text + at, word, size) == 0 &&
		    (at + size == length || text[at + size] == ' '))
			return true;
	return false;
}

struct tp_type tp_type_named(const char *text, size_t length, uint32_t long_size)
{
	if (memchr(text, '*', length))
		return (struct tp_type){ (uint8_t)long_size, false };
	for (size_t row = 0; row < ARRAY_SIZE(known_types); row++) {
		const char *const *words = known_types[row].words;
		struct tp_type type = known_types[row].type;

		for (size_t i = 0; i < ARRAY_SIZE(known_types[row].words) && words[i]; i++) {
			if (!tp_type_has_word(text, length, words[i]))
				continue;
			type.size = type.size == LONG ? (uint8_t)long_size : type.size;
			type.is_signed &= !tp_type_has_word(text, length, "unsigned");
			return type;
		}
	}
	return (struct tp_type){ 0 };
}
