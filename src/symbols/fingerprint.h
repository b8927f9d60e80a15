/*
 * What stands in for the build id of a program that has none: a hash of its code, and one of its
 * symbols and lines. Recordings hold these numbers, so how they are made must never change.
 */
#pragma once

#include <libelf.h>

#include "base/build_id.h"

/* Agrees with no file. For one that was overwritten before it could be read. */
#define FINGERPRINT_OF_NO_FILE 1

/* Of 56 bits; 0 unless the file is a program or a shared library. */
uint64_t elf_fingerprint(Elf *elf);
/* Like a build id, a fingerprint still agrees once one of the two files has been stripped. */
bool fingerprints_agree(uint64_t a, uint64_t b);

/* The id that the build-id cache and archives file it under; unknown for 0. */
struct build_id fingerprint_id(uint64_t fingerprint);
/* The reverse; 0 for any other id. */
uint64_t fingerprint_in(const struct build_id *id);
/* The file's build id, or else that of its fingerprint. */
struct build_id elf_filing_id(Elf *elf);
