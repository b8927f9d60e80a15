#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/module_home.h"
#include "disassembly/llvm_module.h"

struct error *llvm_module_load(const struct llvm_module **module)
{
	autofree char *home = NULL, *path = NULL;
	struct error *error = module_home("src/disassembly", &home);

	if (error)
		return error_wrap(error, "cannot load the disassembler");
	path = xasprintf("%s/disassembler.so", home);
	if (access(path, F_OK))
		return error_new(
			"this dwell was built without a disassembler: install llvm-dev and "
			"build it again");
	errno = 0;

	void *library = dlopen(path, RTLD_LAZY);

	if (!library && errno == ENOMEM)
		out_of_memory();
	*module = library ? dlsym(library, LLVM_MODULE_SYMBOL) : NULL;
	return *module ? NULL : error_new("cannot load the disassembler: %s", dlerror());
}
