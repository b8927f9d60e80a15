#include "scripting/perl_values.h"

void describe_packed(const struct record *record, struct packed_sample *packed,
		     struct script_value arguments[PACKED_ARGUMENTS])
{
	const struct event *event = record->event;
	struct sample_details details;

	sample_details(record, &details);
	*packed = (struct packed_sample){
		.ip = record->ip,
		.pid = record->pid,
		.tid = record->tid,
		.time = record->time,
		.addr = record->addr,
		.id = event->layout.sample.id ? record->id : UINT64_MAX,
		.stream_id = event->layout.sample.stream_id ? details.stream_id : UINT64_MAX,
		.period = record->period,
		.weight = details.weight,
		.transaction = details.transaction,
		.cpu = record->cpu,
		.raw_size = (uint32_t)record->raw.size,
		.data_source = data_source_of(event, &details),
		.physical_address = details.physical_address,
		.data_page_size = details.data_page_size,
		.code_page_size = details.code_page_size,
		.cgroup = details.cgroup,
	};

	const struct bytes parts[PACKED_ARGUMENTS] = {
		{ record->bytes, record->size },
		{ (const uint8_t *)&event->attr, sizeof(event->attr) },
		{ (const uint8_t *)packed, sizeof(*packed) },
		record->raw,
	};

	for (size_t i = 0; i < PACKED_ARGUMENTS; i++)
		arguments[i] = BYTES_VALUE(VALUE_BYTES, NULL, parts[i]);
}
