/* Fresh memory costs a fault for each page, and two if it is read before it is written. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/common.h"

#ifndef MADV_POPULATE_WRITE /* before glibc 2.35 */
#define MADV_POPULATE_WRITE 23
#endif

/* For memory that is about to be used all over. Only a hint: older kernels refuse it. */
static inline void prefault(void *memory, size_t size)
{
	size_t skew = (uintptr_t)memory % (size_t)getpagesize();

	madvise((char *)memory - skew, size + skew, MADV_POPULATE_WRITE);
}
