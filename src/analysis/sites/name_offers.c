#include "analysis/sites/name_offers.h"

#include "base/spelling.h"
#include "symbols/symbol_names.h"

void name_offers_add(struct name_offers *offers, const char *name, size_t rank)
{
	vec_each(offer, &offers->list)
		if (!strcmp(offer->name, name))
			return;
	vec_push(&offers->list, (struct name_offer){ xstrdup(name), rank });
}

void name_offers_add_if_near(struct name_offers *offers, const char *typed, const char *known)
{
	const char *last_word = strrchr(known, ':') ?: strrchr(known, '.');

	if (name_is_near(typed, known) || (last_word && name_is_near(typed, last_word + 1)))
		name_offers_add(offers, known,
				strlen(typed) <= LONGEST_MISTYPED ? edit_distance(typed, known)
								  : 0);
}

static int compare_offers(const void *first, const void *second)
{
	const struct name_offer *a = first, *b = second;

	return ORDER(a->rank, b->rank) ?: strcmp(a->name, b->name);
}

const char *name_offers_text(struct name_offers *offers)
{
	offers->text.size = 0;
	vec_sort(&offers->list, compare_offers);
	for (size_t i = 0; i < MIN(offers->list.count, (size_t)MOST_OFFERS); i++)
		out_printf(&offers->text, "%s'%s'", i ? ", " : "", offers->list.items[i].name);
	if (offers->list.count > MOST_OFFERS)
		out_printf(&offers->text, " and %zu more", offers->list.count - MOST_OFFERS);
	return outbuf_string(&offers->text);
}

void name_offers_free(struct name_offers *offers)
{
	vec_each(offer, &offers->list)
		free(offer->name);
	vec_free(&offers->list);
	outbuf_free(&offers->text);
}
