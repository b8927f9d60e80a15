#include "symbols/fingerprint.h"

#include <endian.h>
#include <xxhash.h>

#include "symbols/elf_file.h"

#define ID_PREFIX "dwell\0\0\0"

enum {
	HALF_BITS = 28,
	HALF_MASK = (1 << HALF_BITS) - 1,
	PREFIX_SIZE = sizeof(ID_PREFIX) - 1,
	/* The recorder does not drain while it reads. A later change moves symbols, or none
	 * matters. */
	MOST_CODE = 4 << 20,
};

static uint64_t hash_section(uint64_t hash, Elf *elf, const GElf_Shdr *section, uint64_t most)
{
	const uint64_t place[] = { htole64(section->sh_addr), htole64(section->sh_size) };
	const Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)section->sh_offset,
						    MIN(section->sh_size, most), ELF_T_BYTE);

	hash = XXH3_64bits_withSeed(place, sizeof(place), hash);
	return data ? XXH3_64bits_withSeed(data->d_buf, data->d_size, hash) : hash;
}

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

static uint64_t half_of(uint64_t hash)
{
	return (hash & HALF_MASK) ?: 1;
}

uint64_t elf_fingerprint(Elf *elf)
{
	static const char *const exports[] = { ".dynsym", ".dynstr", NULL };
	static const char *const tables[] = { ".symtab", ".strtab", ".debug_line", ".zdebug_line",
					      NULL };
	uint64_t code = 0, names = 0;
	GElf_Ehdr file;

	if (!gelf_getehdr(elf, &file) || (file.e_type != ET_EXEC && file.e_type != ET_DYN))
		return 0;
	for (struct elf_section section = { 0 }; elf_next_section(elf, &section);) {
		if (section.header.sh_type == SHT_NOBITS)
			continue;
		if (section.header.sh_flags & SHF_EXECINSTR)
			code = hash_section(code, elf, &section.header, MOST_CODE);
		else if (is_one_of(section.name, exports))
			code = hash_section(code, elf, &section.header, UINT64_MAX);
		else if (is_one_of(section.name, tables))
			names = hash_section(names, elf, &section.header, UINT64_MAX);
	}
	return half_of(code) << HALF_BITS | (names ? half_of(names) : 0);
}

bool fingerprints_agree(uint64_t a, uint64_t b)
{
	bool is_one_stripped = !(a & HALF_MASK) || !(b & HALF_MASK);

	return is_one_stripped ? a >> HALF_BITS == b >> HALF_BITS : a == b;
}

struct build_id fingerprint_id(uint64_t fingerprint)
{
	uint64_t bytes[] = { 0, htobe64(fingerprint) };

	memcpy(bytes, ID_PREFIX, PREFIX_SIZE);
	return build_id_from(bytes, fingerprint ? sizeof(bytes) : 0);
}

uint64_t fingerprint_in(const struct build_id *id)
{
	uint64_t fingerprint;

	memcpy(&fingerprint, id->bytes + PREFIX_SIZE, sizeof(fingerprint));
	return memcmp(id->bytes, ID_PREFIX, PREFIX_SIZE) != 0 ? 0 : be64toh(fingerprint);
}

struct build_id elf_filing_id(Elf *elf)
{
	struct build_id id = elf_build_id(elf);

	return id.size ? id : fingerprint_id(elf_fingerprint(elf));
}
