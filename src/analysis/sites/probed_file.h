/* A program or library on this machine, opened to find places in it. Offsets are the file's. */
#pragma once

#include "base/arena.h"
#include "base/files.h"
#include "symbols/binary.h"
#include "symbols/elf_file.h"

struct file_function {
	const char *name; /* as `report` would print it, had it no aliases */
	const char *mangled;
	const char *source;  /* the name of a static function's file, or NULL */
	uint64_t start, end; /* equal if its size is not known */
	bool is_indirect;    /* an IFUNC, whose code only chooses the function */
	bool is_global, is_old_version;
};

/* One site of a USDT marker. */
struct file_marker {
	const char *provider, *name;
	const char *arguments;	    /* as the note has them: "8@%rdi -4@8(%rsp)" */
	uint64_t offset, semaphore; /* the latter is 0 if it has none */
};

typedef VEC(struct file_function) file_function_list;
typedef VEC(struct file_marker) file_marker_list;

struct probed_file {
	const char *path;
	struct stat status;
	enum arch arch;
	bool is_go;
	struct binary *binary;	/* for its DWARF and its instructions */
	struct elf_handle code; /* the file itself */
	segment_list segments;

	struct binaries *binaries;
	file_function_list functions;
	file_marker_list markers;
	bool has_read_functions, has_read_markers;
	struct arena arena;
};

/* Close it either way. */
struct error *probed_file_open(const char *path, struct probed_file *file);
void probed_file_close(struct probed_file *file);
/* By address, each alias apart; from its debug file too. */
const file_function_list *probed_file_functions(struct probed_file *file);
const file_marker_list *probed_file_markers(struct probed_file *file);
/* One whose code covers the offset, or NULL. */
const struct file_function *probed_file_function_at(struct probed_file *file, uint64_t offset);
/*
 * Adds the one function that the name means, or each of its clones. The error lists what is near,
 * or how to choose; its code is ENOENT if nothing has the name.
 */
struct error *probed_file_find(struct probed_file *file, const char *name,
			       file_function_list *found);
/* Fails unless an instruction that the kernel will probe surely starts at the offset. */
struct error *probed_file_check_offset(struct probed_file *file, uint64_t offset);

static inline bool probed_file_is_same(const struct probed_file *a, const struct probed_file *b)
{
	return is_same_inode(&a->status, &b->status);
}
