/* What is not a sample, as CTF events: the records of --all, and counters' readings. */
#pragma once

#include "analysis/counters/counters.h"
#include "export/ctf/metadata.h"

/* The place of a record type among the events of --all, or -1. */
int ctf_record_place(uint32_t type);
/* Their ids are `first_id` plus their places. */
void ctf_declare_records(struct ctf_metadata *metadata, uint32_t first_id);
void ctf_out_record(struct outbuf *out, const struct record *record);

/* The event of --arguments, for a record that holds them. */
uint32_t ctf_arguments_id(const struct header *header);
void ctf_declare_arguments(struct ctf_metadata *metadata, const struct header *header);
void ctf_out_arguments(struct outbuf *out, const struct sample *told);

/* Its id is the event's index. */
void ctf_declare_counter(struct ctf_metadata *metadata, const struct event *event);
void ctf_out_counter(struct outbuf *out, const struct counter_row *row);
