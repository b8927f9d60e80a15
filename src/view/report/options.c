#include "view/report/options.h"

#include <limits.h>

/* As in perf, a word may be cut short, and the first that fits is meant. */
static const struct graph_word {
	const char *name;
	enum {
		SETS_STYLE,
		SETS_ORDER,
		SETS_KEY,
		SETS_VALUE
	} sets;
	int value;
} graph_words[] = {
	{ "graph", SETS_STYLE, GRAPH_TREE },
	{ "flat", SETS_STYLE, GRAPH_FLAT },
	{ "fractal", SETS_STYLE, GRAPH_FRACTAL },
	{ "folded", SETS_STYLE, GRAPH_FOLDED },
	{ "none", SETS_STYLE, GRAPH_NONE },
	{ "caller", SETS_ORDER, ORDER_CALLER },
	{ "callee", SETS_ORDER, ORDER_CALLEE },
	{ "function", SETS_KEY, false },
	{ "address", SETS_KEY, true },
	{ "srcline", SETS_KEY, true },
	{ "percent", SETS_VALUE, GRAPH_PERCENT },
	{ "period", SETS_VALUE, GRAPH_PERIOD },
	{ "count", SETS_VALUE, GRAPH_COUNT },
};

static bool apply_word(const char *text, struct graph_options *options)
{
	const struct graph_word *word = graph_words;

	while (strncmp(word->name, text, strlen(text)) != 0)
		if (++word == graph_words + ARRAY_SIZE(graph_words))
			return false;
	switch (word->sets) {
	case SETS_STYLE:
		options->style = word->value;
		break;
	case SETS_ORDER:
		options->order = word->value;
		options->has_order = true;
		break;
	case SETS_KEY:
		options->by_line = word->value;
		break;
	case SETS_VALUE:
		options->value = word->value;
		break;
	}
	return true;
}

/* The first number is the threshold, and the second the print limit. */
static bool apply_number(const char *text, unsigned ordinal, struct graph_options *options)
{
	char *end;
	double number = strtod(text, &end);

	if (*end || !(number >= 0 && number <= UINT_MAX) || ordinal > 1)
		return false;
	if (!ordinal) {
		options->threshold = number;
		options->has_threshold = true;
		return true;
	}
	options->print_limit = (unsigned)number;
	return options->print_limit == number;
}

struct error *graph_options_parse(const char *text, struct graph_options *options)
{
	autofree char *copy = xstrdup(text);
	char *rest = NULL;
	unsigned numbers = 0;

	options->is_asked_for = true;
	for (char *word = strtok_r(copy, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
		if (!apply_word(word, options) && !apply_number(word, numbers++, options))
			return error_new(
				"cannot use '%s'; give any of graph, fractal, flat, folded or "
				"none; a threshold and then a print limit; caller or callee; "
				"function or address; percent, period or count",
				word);
	return NULL;
}
