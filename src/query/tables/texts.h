/* Every text in the tables, kept once and numbered from 0. All zeros is an empty set. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/outbuf.h"
#include "base/vec.h"

struct text {
	uint32_t id, length;
	/* If it is the id of a stack, the ids of the names of its functions; else NULL. */
	const uint32_t *functions;
	uint32_t function_count;
	char data[]; /* UTF-8, ended by a NUL */
};

struct texts {
	VEC(struct text *) by_id;
	struct hashset by_content;
	struct outbuf mended;
	struct arena arena;
};

/* A byte that is not UTF-8 becomes the four letters \xNN, since readers of Parquet refuse it. */
struct text *texts_add(struct texts *texts, const char *data, size_t length);
/* NULL if it is not there. */
struct text *texts_find(const struct texts *texts, const char *data, size_t length);
void texts_free(struct texts *texts);

/* Byte by byte, as SQLite and Parquet order text. */
int text_compare(const struct text *a, const struct text *b);
