#pragma once

#include_next <unistd.h>

#if !__GLIBC_PREREQ(2, 34)
void closefrom(int lowest);
#endif
