#pragma once

#include_next <stdlib.h>

#if !__GLIBC_PREREQ(2, 36)
__uint32_t arc4random(void);
#endif
