/* Preloaded into the recorder: no binary's unwind tables load until the file $GATE exists. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

void *dwarf_getcfi_elf(void *elf)
{
	const char *gate = getenv("GATE");

	while (gate && access(gate, F_OK))
		usleep(1000);
	return ((void *(*)(void *))dlsym(RTLD_NEXT, "dwarf_getcfi_elf"))(elf);
}
