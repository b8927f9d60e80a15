#include "analysis/details/memory_weight.h"

#include "analysis/details/detail_weigher.h"
#include "format/memory_access.h"
#include "model/variables.h"

enum {
	CACHE_LINE_SIZE = 64
};

enum {
	/* These follow from the data source alone. */
	LABEL_LEVEL,
	LABEL_SNOOP,
	LABEL_TLB,
	LABEL_LOCKED,
	LABEL_BLOCKED,

	LABEL_LATENCY,
	LABEL_INSTRUCTION_LATENCY,
	LABEL_DATA,
	LABEL_DATA_FILE,
	LABEL_CACHE_LINE,
	LABEL_PHYSICAL_ADDRESS,
	LABEL_PAGE_SIZE,
};

static const struct label labels[] = {
	{ "mem", "Memory access", LABEL_TEXT, "the level that served it, or that it missed" },
	{ "snoop", "Snoop", LABEL_TEXT, "what other caches answered" },
	{ "tlb", "TLB access", LABEL_TEXT, "how its address was translated" },
	{ "locked", "Locked", LABEL_TEXT, "whether it was a locked instruction" },
	{ "blocked", "Blocked", LABEL_TEXT, "what of an earlier store it waited for" },
	{ "local_weight", "Local Weight", LABEL_NUMBER, "its latency" },
	{ "local_ins_lat", "Local INSTR Latency", LABEL_NUMBER, "its whole instruction's latency" },
	{ "symbol_daddr", "Data Symbol", LABEL_TEXT, "the variable and offset, or the address" },
	{ "dso_daddr", "Data Object", LABEL_TEXT, "the file or the kind of memory" },
	{ "dcacheline", "Data Cacheline", LABEL_TEXT, "likewise, of the 64 bytes around it" },
	{ "phys_daddr", "Data Physical Address", LABEL_ADDRESS, "its physical address" },
	{ "data_page_size", "Data Page Size", LABEL_NUMBER, "the bytes in its page" },
};

static void label_source(struct detail_worker *worker, struct span *span, uint64_t source)
{
	static void (*const writers[])(struct outbuf *, union perf_mem_data_src) = {
		out_memory_level, out_memory_snoop, out_memory_tlb,
		out_memory_lock,  out_memory_block,
	};

	for (unsigned i = 0; i < ARRAY_SIZE(writers); i++) {
		uint64_t key = source << 3 | i; /* The top bits are reserved. */

		if (!worker_wants(worker, i) ||
		    (span->labels[i].text = intmap_get(&worker->texts, key)))
			continue;
		writers[i](&worker->text, (union perf_mem_data_src){ .val = source });
		span->labels[i].text = worker_take_text(worker);
		intmap_put(&worker->texts, key, (void *)span->labels[i].text);
	}
}

/* Not through the resolver, which would keep a frame for each address. */
static struct mapped_variable find_data(struct detail_worker *worker, const struct sample *sample,
					uint64_t address)
{
	struct mapped_variable found = variable_at(&worker->variables, sample->user_maps, address);

	if (found.place.symbol)
		return found;

	const struct map *user = maps_find(sample->user_maps, address);
	const struct map *map = user ?: maps_find(sample->kernel_maps, address);

	if (!map)
		return (struct mapped_variable){ 0 };

	uint64_t own = map_address(map, address);
	const struct symbol *symbol =
		user ? NULL : binary_symbol(map->binary, own, sample->record.time);

	return (struct mapped_variable){ { symbol, symbol ? own - symbol->start : 0 },
					 symbol || !map->is_backdrop ? map->binary : NULL };
}

static const char *data_label(struct detail_worker *worker, struct variable_place place,
			      uint64_t address)
{
	struct outbuf *text = &worker->text;

	out_text(text, address > INT64_MAX ? "[k] " : "[.] ");
	if (place.symbol) {
		out_text(text, place.symbol->name);
		out_text(text, "+0x");
		out_hex(text, place.offset);
	} else {
		out_text(text, "0x");
		out_commit(text, put_hex_digits(out_reserve(text, NUMBER_ROOM), address, 16));
	}
	return worker_take_text(worker);
}

static const char *file_label(struct detail_worker *worker, const struct binary *binary)
{
	/* The low bits keep it apart from the keys of label_source(). */
	uint64_t key = (binary ? binary->index + UINT64_C(1) : 0) << 3 | 7;
	const char *text = intmap_get(&worker->texts, key);

	if (!text) {
		text = strpool_add(worker->session->strings,
				   binary ? binary->short_name : "[unknown]");
		intmap_put(&worker->texts, key, (void *)text);
	}
	return text;
}

static void label_data(struct detail_worker *worker, struct span *span)
{
	const struct sample *sample = span->sample;
	uint64_t address = sample->record.addr, line = address - address % CACHE_LINE_SIZE;

	if (worker_wants(worker, LABEL_CACHE_LINE))
		span->labels[LABEL_CACHE_LINE].text =
			data_label(worker, find_data(worker, sample, line).place, line);
	if (!worker_wants(worker, LABEL_DATA) && !worker_wants(worker, LABEL_DATA_FILE))
		return;

	struct mapped_variable data = find_data(worker, sample, address);

	if (worker_wants(worker, LABEL_DATA))
		span->labels[LABEL_DATA].text = data_label(worker, data.place, address);
	if (worker_wants(worker, LABEL_DATA_FILE))
		span->labels[LABEL_DATA_FILE].text = file_label(worker, data.binary);
}

static void weigh(struct detail_worker *worker, struct span *span,
		  const struct sample_details *details)
{
	span->weight = details->weight ?: 1;
	label_source(worker, span, details->data_source);
	if (event_has(span->event, PERF_SAMPLE_ADDR))
		label_data(worker, span);
	span->labels[LABEL_LATENCY].number = details->weight ? (int64_t)details->weight : NO_NUMBER;
	span->labels[LABEL_INSTRUCTION_LATENCY].number = details->instruction_latency ?: NO_NUMBER;
	span->labels[LABEL_PHYSICAL_ADDRESS].address = details->physical_address;
	span->labels[LABEL_PAGE_SIZE].number = (int64_t)details->data_page_size ?: NO_NUMBER;
	span_send(worker->sink, span, worker->resolver);
}

/* perf asks for a data source with every stack dump, so the field alone says little. */
static bool samples_accesses(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return event_has(event, PERF_SAMPLE_DATA_SRC) &&
	       (attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE || event_is_page_fault(event) ||
		attr->type == PERF_TYPE_BREAKPOINT || attr->type >= PERF_TYPE_MAX ||
		(attr->precise_ip && attr->type != PERF_TYPE_HARDWARE));
}

static struct error *check(const struct header *header, const char *argument)
{
	if (details_are_recorded(header, samples_accesses))
		return NULL;
	return error_new("%s has no accesses to memory; record a precise event of loads or stores, "
			 "or faults: dwell record -d -e page-faults -- COMMAND",
			 header->name);
}

static struct consumer *open_accesses(struct session *session, const char *argument,
				      struct span_sink *sink)
{
	static const struct detail_weighing weighing = { samples_accesses, true, weigh };

	return detail_weigher_open(session, &weighing, sink);
}

const struct weight memory_weight = {
	.name = "memory",
	.help = "the latency of each sampled access",
	WEIGHT_LABELS(labels),
	.default_keys = "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,"
			"local_ins_lat",
	.is_per_event = true,
	.check = check,
	.open = open_accesses,
};
REGISTER(dwell_weights, memory_weight);
