/*
 * The code that a recording refers to: programs, libraries, the kernel, modules and JIT regions.
 * A binary is shared by every process that maps it. Nothing is opened until it is first asked
 * about. Every function here is thread-safe, and every pointer lives as long as the set.
 */
#pragma once

#include <libelf.h>
#include <sys/types.h>

#include "arch/arch.h"
#include "base/build_id.h"
#include "base/error.h"
#include "symbols/file_origin.h"

/* What recordings and the build-id cache call the two binaries that have no path. */
#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"

/* Which name a function goes by if it has an inner and a public one, as __poll and poll. */
enum alias_rule {
	ALIAS_PUBLIC,		   /* and folded functions go by all their names; see aliases.h */
	ALIAS_STRONGEST_OR_FOLDED, /* perf's choice, but no folded function passes for one */
	ALIAS_LISTED_FIRST,	   /* as in the stacks that perf unwinds */
	ALIAS_STRONGEST,	   /* as everywhere else in perf */
};

/* Files that are open already, which a recorder has though no path may lead to them any more. */
struct held_files {
	int (*find)(void *self, const struct build_id *id); /* a descriptor, or -1; may be NULL */
	void *self;
};

struct symbol_options {
	const char *symfs, *kallsyms, *vmlinux; /* or NULL */
	enum alias_rule aliases;   /* of programs and libraries; the rest have the strongest */
	bool splits_nameless_code; /* by address, as perf does, and not by function */
	bool keep_mangled;
	bool ignores_vmlinux; /* the kernel's image is never looked for */
	struct held_files held_files;
	bool force; /* read perf maps and jitdumps whoever owns them */
	enum server_use {
		SERVERS_AS_NEEDED,
		SERVERS_NEVER,
		SERVERS_ALWAYS, /* also for the kernel's lines, and though they were silent lately
				 */
	} server_use;
	struct debug_servers *servers; /* NULL unless any may be asked */
	bool is_scouting;	       /* starts downloads, and does not wait for them */
};

/* perf's choice among aliases depends on the command, and it knows no nameless functions. */
static inline void name_code_as_perf(struct symbol_options *options, enum alias_rule aliases)
{
	options->aliases = aliases;
	options->splits_nameless_code = true;
}

/* What the recording says of its machine. The strings may be NULL. */
struct recorded_system {
	enum arch arch;
	const char *release, *machine;
	const char *recording_path; /* NULL for a pipe */
	bool has_monotonic_times;   /* recorded with -k mono, the clock that jitdumps use */
	bool has_stack_dumps;
};

enum binary_kind {
	BINARY_FILE,   /* addressed by file offset */
	BINARY_VDSO,   /* likewise */
	BINARY_KERNEL, /* addressed by run-time address, as are the rest */
	BINARY_MODULE,
	BINARY_JIT,	    /* the anonymous code of one process */
	BINARY_KERNEL_CODE, /* one function from a KSYMBOL record, such as a BPF program */
	BINARY_OTHER,	    /* [stack], [heap] and their like: nothing to look up */
};

/* A binary as the recording describes it. */
struct binary_identity {
	enum binary_kind kind;
	const char *path; /* as `script` prints it: "/usr/lib/libc.so.6", "[kernel.kallsyms]" */
	struct build_id build_id;
	uint64_t start, size;	 /* KERNEL, MODULE and KERNEL_CODE: where it was mapped */
	const char *anchor;	 /* KERNEL: the reference symbol, such as "_text", or NULL */
	uint64_t anchor_address; /* KERNEL: where that was at run time */
	int32_t pid;		 /* JIT */
	uint32_t generation;	 /* JIT: tells apart processes that had the same pid */
	bool is_32_bit;		 /* VDSO: that of a 32-bit process */
	uint64_t fingerprint;	 /* FILE with no build id: see fingerprint.h; or 0 */
	/* FILE whose mapping has neither, if it was recorded on this machine. */
	struct file_origin origin;
	uint64_t id_read_after; /* with an origin: the wall time before which perf read no id */
};

struct binary {
	struct binary_identity identity;
	const char *short_name; /* as `report` prints it: "libc.so.6", "[loop]", "[JIT] tid 7" */
	uint32_t index;		/* from 0, in order of creation */
};

struct symbol {
	uint64_t start, end; /* in the addresses that the binary is addressed by */
	const char *name;    /* demangled unless the options say otherwise; unescaped */
	const char *mangled;
	uint8_t binding; /* STB_LOCAL, STB_GLOBAL or STB_WEAK */
	bool is_label;	 /* it has no size, so its end is a guess */
};

struct binaries;
struct names_record;

/* Fails if an option names a file or folder that is not there. Keeps the strings it is given. */
struct error *binaries_new(const struct symbol_options *options,
			   const struct recorded_system *system, struct binaries **binaries);
void binaries_free(struct binaries *binaries);
/* For an output that shows no names. Before any binary is asked about. */
void binaries_avoid_servers(struct binaries *binaries);
/*
 * For a recording that is read after another: if both are of this boot, the kernel lists its
 * symbols once. Before any binary is asked about. The kernel's symbols then live as long as
 * `earlier`.
 */
void binaries_follow(struct binaries *binaries, struct binaries *earlier);
/*
 * Between two passes over a live recorder's files: JIT code, whose list grows, and files that were
 * missing are looked at afresh, as new binaries. Symbols of the former last until the next call.
 */
void binaries_renew(struct binaries *binaries);
/*
 * Names that the recording carries. They come first for the kernel and JIT code, whose lists change
 * with time, and otherwise stand in where no file gives a name.
 */
void binaries_add_names(struct binaries *binaries, const struct names_record *record);
/* The one binary with this identity. Does no I/O. */
struct binary *binaries_get(struct binaries *binaries, const struct binary_identity *identity);
size_t binaries_count(struct binaries *binaries);
struct binary *binaries_at(struct binaries *binaries, size_t index);

/* Loads the symbols now, so that a thread with nothing else to do can get ahead. */
void binary_load(struct binary *binary);
/* Lets binary_load() return early. What it leaves is loaded if it is asked for. */
void binary_stop_loading(struct binary *binary);
/* NULL if no symbol covers the address. `time` matters for JIT code alone. */
const struct symbol *binary_symbol(struct binary *binary, uint64_t address, uint64_t time);
/* The address as the binary's ELF file and debug information number it. */
uint64_t binary_link_address(struct binary *binary, uint64_t address);

/* How the search for a binary's symbols went. */
struct binary_status {
	enum binary_outcome {
		BINARY_NOT_NEEDED, /* nobody asked */
		BINARY_VERIFIED,
		BINARY_UNVERIFIED, /* used, though no build id could be compared */
		BINARY_STRIPPED,   /* it has exported symbols at most, or those that were carried */
		BINARY_MISSING,
		BINARY_REFUSED, /* what was found is not the recorded one, or not safe to read */
	} state;
	const char *advice; /* why names are lacking, where dwell looked, what to do; or NULL */
};

struct binary_status binary_status(struct binary *binary);

enum elf_role {
	ELF_CODE,  /* the file that was mapped, with .eh_frame */
	ELF_DEBUG, /* the richest file with DWARF, which may be the same one */
};

struct elf_handle {
	Elf *elf;
	int fd;
	const char *path; /* NULL for an image in memory */
};

/* A new handle, for one thread at a time, on a file that passed the build-id check. */
bool binary_open_elf(struct binary *binary, enum elf_role role, struct elf_handle *handle);
/* The same for the dwz file that the ELF_DEBUG file's .gnu_debugaltlink names. */
bool binary_open_dwz(struct binary *binary, struct elf_handle *handle);
void elf_handle_close(struct elf_handle *handle);
