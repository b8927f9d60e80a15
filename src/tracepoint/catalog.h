/* All the formats of one recording. */
#pragma once

#include "tracepoint/format.h"

struct tp_catalog;

/* Parses the TRACING_DATA feature, and keeps no pointer into it. */
struct error *tp_catalog_parse(struct bytes tracing_data, struct tp_catalog **catalog);
void tp_catalog_free(struct tp_catalog *catalog);
/* By the config of a tracepoint's attr; NULL if the format is missing or damaged. */
const struct tp_format *tp_catalog_find(const struct tp_catalog *catalog, uint64_t id);
