#include "rewrite/inject/moved_addresses.h"

#include "format/context_records.h"
#include "format/pause_record.h"
#include "format/schedstat_record.h"
#include "format/writer.h"

enum region {
	REGION_LOW, /* A 32-bit process's code is known by lying there. */
	REGION_USER,
	REGION_KERNEL,
};

enum {
	PLACE_ALIGNMENT = 1 << 12,
	LARGEST_KERNEL_MAP = 1 << 30, /* Some recorders let it run to the last address. */
};

static const uint64_t region_starts[] = { 0x10000, 0x100000000000, 0xffffc00000000000 };

struct error *moved_addresses_check(const struct header *header)
{
	vec_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT ||
		    (*event)->attr.type == PERF_TYPE_BREAKPOINT)
			return error_new("--aslr cannot hide the addresses in %s, or in any other "
					 "tracepoint or breakpoint",
					 (*event)->name);
	return NULL;
}

static uint64_t new_place(struct moved_addresses *moved, int32_t pid, uint64_t start, uint64_t size)
{
	enum region region = pid == HOST_PID	  ? REGION_KERNEL
			     : start > UINT32_MAX ? REGION_USER
						  : REGION_LOW;
	uint64_t place = region_starts[region] + moved->used[region] + start % PLACE_ALIGNMENT;

	moved->used[region] += (size / PLACE_ALIGNMENT + 2) * PLACE_ALIGNMENT;
	process_ranges_put(&moved->ranges, pid, start, size, place);
	return place;
}

void move_mapping(struct moved_addresses *moved, struct mmap_record *map, unsigned cpumode)
{
	bool is_kernels = cpumode == PERF_RECORD_MISC_KERNEL;
	uint64_t start = map->start;

	if (!start) /* The recorder was not shown the kernel's addresses. */
		return;
	if (is_kernels)
		map->size = MIN(map->size, LARGEST_KERNEL_MAP);
	map->start = new_place(moved, is_kernels ? HOST_PID : map->pid, start, map->size);
	/* The kernel's offset is an address. So is that of anonymous memory, even after a move. */
	if (is_kernels && map->offset)
		map->offset += map->start - start;
	else if (map->path.size < 2 || map->path.data[0] != '/' || map->path.data[1] == '/' ||
		 map->offset == start)
		map->offset = map->offset ? map->start : 0;
}

static uint64_t moved_address(const struct moved_addresses *moved, int32_t pid, uint64_t address)
{
	const struct map *map = process_ranges_find(&moved->ranges, pid, address)
					?: process_ranges_find(&moved->ranges, HOST_PID, address);

	return map ? map_address(map, address) : 0;
}

/* `field` lies in the record, whose copy ends `out`. */
static void store(struct outbuf *out, const struct record *record, const uint8_t *field,
		  uint64_t value)
{
	value = record->swap ? bswap_64(value) : value;
	memcpy(out->data + out->size - record->size + (field - record->bytes), &value,
	       sizeof(value));
}

static void move_field(const struct moved_addresses *moved, const struct record *record,
		       const uint8_t *field, struct outbuf *out)
{
	uint64_t address = load_u64(field, record->swap);

	if (address < (uint64_t)PERF_CONTEXT_MAX)
		store(out, record, field, moved_address(moved, record->pid, address));
}

static void move_chain(const struct moved_addresses *moved, const struct record *record,
		       struct words chain, struct outbuf *out)
{
	for (size_t i = 0; i < chain.count; i++)
		/* A cookie follows this mark, and joins the sample to its user frames. */
		if (!i || words_at(chain, i - 1) != CONTEXT_USER_DEFERRED)
			move_field(moved, record, chain.data + i * sizeof(uint64_t), out);
}

/* They would be followed by vector registers if their first word said more than their ABI. */
static bool are_plain(const struct register_dump *dump)
{
	return !dump->abi ||
	       load_u64(dump->values.data - sizeof(uint64_t), dump->values.swap) == dump->abi;
}

static void cut_registers(const struct record *sample, const struct register_dump *dump,
			  size_t start, struct outbuf *out)
{
	if (!dump->abi)
		return;

	char *values = out->data + start + (dump->values.data - sample->bytes);
	size_t size = dump->values.count * sizeof(uint64_t);

	memset(values - sizeof(uint64_t), 0, sizeof(uint64_t));
	out->size -= size;
	memmove(values, values + size, (size_t)(out->data + out->size - values));
}

static void move_sample(struct moved_addresses *moved, const struct record *sample,
			struct outbuf *out)
{
	const struct field_offsets *at = &sample->event->layout.sample;
	struct sample_details details;
	size_t start = out->size;

	sample_details(sample, &details);
	if (sample->event->attr.sample_type &
		    (PERF_SAMPLE_RAW | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_AUX) ||
	    details.user_stack_room || !are_plain(&details.user_registers) ||
	    !are_plain(&details.interrupt_registers)) {
		moved->dropped_samples++;
		return;
	}
	out_bytes(out, sample->bytes, sample->size);
	if (at->ip)
		move_field(moved, sample, sample->bytes + at->ip, out);
	if (at->addr)
		move_field(moved, sample, sample->bytes + at->addr, out);
	move_chain(moved, sample, sample->callchain, out);
	for (size_t i = 0; i < details.branches.count; i++)
		if (i % 3 != 2) /* from and to, but not the flags */
			move_field(moved, sample, details.branches.data + i * sizeof(uint64_t),
				   out);
	cut_registers(sample, &details.interrupt_registers, start, out);
	cut_registers(sample, &details.user_registers, start, out);
	encode_record_end(out, start, sample->swap);
}

static void move_kernel_symbol(struct moved_addresses *moved, const struct record *record,
			       struct outbuf *out)
{
	struct ksymbol_record symbol = record_ksymbol(record);

	out_bytes(out, record->bytes, record->size);
	store(out, record, record->bytes + RECORD_HEADER_SIZE,
	      moved_address(moved, HOST_PID, symbol.start)
		      ?: new_place(moved, HOST_PID, symbol.start, symbol.size));
}

static bool has_no_address(const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_READ:
		return !(record->misc & MISC_SCHEDSTAT) || record->misc == MISC_SCHEDSTAT ||
		       record->misc == (MISC_PAUSE | MISC_STATE) || record_is_arguments(record);
	case PERF_RECORD_TEXT_POKE:
	case RECORD_AUXTRACE:
	case RECORD_AUXTRACE_ERROR:
		return false;
	default:
		return record_type_name(record->type);
	}
}

void move_record(struct moved_addresses *moved, const struct record *record, struct outbuf *out)
{
	if (record->type == PERF_RECORD_FORK)
		process_ranges_fork(&moved->ranges, record);
	if (record->type == PERF_RECORD_SAMPLE)
		move_sample(moved, record, out);
	else if (record->type == PERF_RECORD_KSYMBOL)
		move_kernel_symbol(moved, record, out);
	else if (has_no_address(record))
		out_bytes(out, record->bytes, record->size);
	if (record->type == RECORD_CALLCHAIN_DEFERRED) {
		struct cursor body = record_body(record);

		cursor_u64(&body); /* the cookie */
		move_chain(moved, record, cursor_words(&body, cursor_u64(&body), 1), out);
	}
}
