#include "base/memory.h"

/* Input that exhausts memory is a finding. */
void out_of_memory(void)
{
	abort();
}
