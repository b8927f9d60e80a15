/* All the formats of one recording. */
#pragma once

#include "tracepoint/format.h"

/* The bytes that open TRACING_DATA. */
#define TP_MAGIC "\027\010\104tracing"

struct tp_catalog;

/* Parses the TRACING_DATA feature, and keeps no pointer into it. */
struct error *tp_catalog_parse(struct bytes tracing_data, struct tp_catalog **catalog);
void tp_catalog_free(struct tp_catalog *catalog);
/* By the config of a tracepoint's attr; NULL if the format is missing or damaged. */
const struct tp_format *tp_catalog_find(const struct tp_catalog *catalog, uint64_t id);

/* The formats that are not damaged, in the order of the recording. */
size_t tp_catalog_count(const struct tp_catalog *catalog);
const struct tp_format *tp_catalog_at(const struct tp_catalog *catalog, size_t index);

/* Of the recorded kernel. The size of a long is 4 or 8. */
uint32_t tp_catalog_long_size(const struct tp_catalog *catalog);
uint32_t tp_catalog_page_size(const struct tp_catalog *catalog);
bool tp_catalog_big_endian(const struct tp_catalog *catalog);
/* The constant string that the recorded kernel kept at `address`, unescaped; or NULL. */
const char *tp_catalog_string(const struct tp_catalog *catalog, uint64_t address);
