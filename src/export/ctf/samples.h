/* Samples as CTF events, with perf's field names and types. An event's id is its index. */
#pragma once

#include "export/ctf/metadata.h"
#include "model/frame_texts.h"
#include "model/resolver.h"

struct ctf_class;

/* Begins the event and declares its fields. The plan lives in the arena. */
struct error *ctf_declare_sample(struct ctf_metadata *metadata, const struct event *event,
				 struct arena *arena, const struct ctf_class **plan);
void ctf_out_sample(struct outbuf *out, const struct ctf_class *plan, const struct record *sample);

/* The fields of --symbols, which follow the others. */
void ctf_declare_symbols(struct ctf_metadata *metadata);
void ctf_out_symbols(struct outbuf *out, const struct sample *sample, struct resolver *resolver,
		     struct frame_texts *texts);
