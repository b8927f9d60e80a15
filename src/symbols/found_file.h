/* An ELF file that a search came upon. It holds no descriptor, since there may be thousands. */
#pragma once

#include <sys/stat.h>

#include "symbols/binary.h"
#include "symbols/elf_file.h"

struct found_file {
	char *path; /* NULL for this process's vDSO */
	struct stat status;
	bool may_be_packed;
	bool is_compat_vdso; /* with no path: the one of 32-bit processes instead */
	Elf *elf;
	unsigned contents; /* enum elf_content */
	uint64_t symbols_size;
};

struct error *found_file_new(const char *path, bool may_be_packed, struct found_file **file);
struct error *found_file_of_vdso(bool is_32_bit, struct found_file **file);
void found_file_free(struct found_file *file);
/* A handle of the caller's own. Fails if `file` is NULL, or has changed since it was found. */
bool found_file_open(const struct found_file *file, struct elf_handle *handle);
bool found_file_is_same(const struct found_file *a, const struct found_file *b);

/* The name in the file's .gnu_debuglink, or NULL. `file` may be NULL. */
const char *found_file_debug_link(const struct found_file *file, uint32_t *checksum);
bool found_file_has_checksum(const struct found_file *file, uint32_t checksum);
