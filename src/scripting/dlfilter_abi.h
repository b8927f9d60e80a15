/* What a filter that was built for perf's --dlfilter expects in memory. The layouts are fixed. */
#pragma once

#include "format/abi.h"

struct dlfilter_sample {
	uint32_t size;
	uint16_t instruction_latency, pipeline_cycles;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time, address, id, stream_id, period, weight, transaction, instructions, cycles;
	int32_t cpu;
	uint32_t branch_flags;
	uint64_t data_source, physical_address, data_page_size, code_page_size, cgroup;
	uint8_t cpumode, address_has_symbol;
	uint16_t misc;
	uint32_t raw_size;
	const void *raw;
	uint64_t branch_count;
	const void *branches;
	uint64_t chain_length;
	const void *chain;
	const char *event;
	int32_t guest_pid, guest_cpu;
};

struct dlfilter_place {
	uint32_t size, offset;
	const char *function;
	uint64_t address, start, end;
	const char *binary;
	uint8_t binding, is_64_bit, is_kernel;
	uint32_t build_id_size;
	const uint8_t *build_id;
	uint8_t is_filtered_out;
	const char *comm;
	void *unused;
};

/* The start of the filter's own perf_dlfilter_fns. */
struct dlfilter_services {
	const struct dlfilter_place *(*place_of_ip)(void *context);
	const struct dlfilter_place *(*place_of_address)(void *context);
	const char **(*arguments)(void *context, int *count);
	int32_t (*find_place)(void *context, uint64_t address, struct dlfilter_place *place);
	const uint8_t *(*instruction)(void *context, uint32_t *size);
	const char *(*source_line)(void *context, uint32_t *line);
	const struct perf_event_attr *(*attr)(void *context);
	int32_t (*read_code)(void *context, uint64_t ip, void *bytes, uint32_t size);
	void (*release_place)(void *context, struct dlfilter_place *place);
};

/* 0 keeps the sample, 1 drops it, and less than 0 is an error. */
typedef int dlfilter_judge(void *data, const struct dlfilter_sample *sample, void *context);
