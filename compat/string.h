#pragma once

#include_next <string.h>

#if !__GLIBC_PREREQ(2, 32)
const char *strerrorname_np(int code);
const char *strerrordesc_np(int code);
#endif
