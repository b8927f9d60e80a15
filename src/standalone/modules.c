/* What the ordinary build loads on demand: the disassembler is here, and the engines are not. */
#include <dlfcn.h>
#include <pthread.h>

#include "disassembly/llvm_module.h"
#include "scripting/language.h"
#include "standalone/replacements.h"

REPLACEMENT(dlopen);
REPLACEMENT(llvm_module_load);
REPLACEMENT(script_home);

extern const struct llvm_module dwell_llvm_module;
extern void (*const first_constructor[])(void) __asm__("__start_llvm_constructors");
extern void (*const constructors_end[])(void) __asm__("__stop_llvm_constructors");

/* libdw, SQLite and OpenSSL would each look for extensions. */
void *replaced_dlopen(const char *path, int flags)
{
	return NULL;
}

static void construct_llvm(void)
{
	for (size_t i = 0; first_constructor + i != constructors_end; i++)
		first_constructor[i]();
}

struct error *replaced_llvm_module_load(const struct llvm_module **module)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, construct_llvm);
	*module = &dwell_llvm_module;
	return NULL;
}

struct error *replaced_script_home(char **home)
{
	return error_new("the single-file dwell has neither Python nor Perl: run the script with "
			 "an installed dwell, here or where you copy the recording");
}
