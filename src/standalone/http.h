/* One GET, through OpenSSL. It follows redirects, obeys the proxy variables, and takes file://. */
#pragma once

#include "base/sink.h"
#include "symbols/download.h"

/*
 * Writes the whole body, or fails. A file that the server lacks gives the code ENOENT, and a
 * request that the watcher cancels gives ECANCELED.
 */
struct error *http_get(const char *url, const struct sink *body, struct download_watcher *watcher);
