/* What to call a socket: by its peer if it has one, and otherwise by its own address. */
#pragma once

#include "base/common.h"

/*
 * For the caller to free; NULL unless it is a TCP, UDP or Unix socket with an address or a peer.
 * Asking changes nothing. `is_settled` is set if the name will not change.
 */
char *socket_name(int fd, uint64_t inode, bool *is_settled);
