/*
 * A thread that writes to a sink for one that must not wait for the disk. Bytes reach the sink in
 * order, as soon as it takes them. After a write fails, nothing more is written.
 */
#pragma once

#include "base/sink.h"

struct write_behind;

/* NULL if no thread could start. */
struct write_behind *write_behind_start(const struct sink *sink);
/*
 * Copies the bytes, and waits only if tens of megabytes are held. It may give the failure of an
 * earlier write, once.
 */
struct error *write_behind_add(struct write_behind *behind, const void *data, size_t size);
/*
 * Writes the rest, frees it, and gives a failure that was not given yet. `unwritten` is the size of
 * the additions from the first that may not have been written whole.
 */
struct error *write_behind_finish(struct write_behind *behind, uint64_t *unwritten);
