/* A reporter that keeps a copy of each warning, for the browser, the page and Python. */
#pragma once

#include <pthread.h>

#include "base/reporter.h"
#include "base/vec.h"

struct notices {
	struct reporter reporter;
	const struct reporter *next;
	pthread_mutex_t lock;
	VEC(char *) warnings;
	size_t passed_on;
	bool is_holding;
	bool drops_repeats;
};

/* `next` may be NULL. The notices must not move afterwards. */
void notices_init(struct notices *notices, const struct reporter *next);
/* Safe on all zeros. */
void notices_free(struct notices *notices);
/* While they are held, warnings do not reach the next reporter; they do when that ends. */
void notices_hold(struct notices *notices, bool is_holding);
