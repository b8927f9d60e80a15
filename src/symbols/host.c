#include "symbols/host.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/files.h"
#include "base/sink.h"
#include "symbols/elf_file.h"
#include "symbols/fingerprint.h"

enum {
	LONGEST_NOTES = 1 << 16
};

/* Not through a mapping, which would fault if the file were overwritten meanwhile. */
static struct build_id read_id(int fd, struct build_id (*id_of)(Elf *elf))
{
	Elf *elf = elf_open_as(fd, ELF_C_READ);
	struct build_id id = id_of(elf);

	elf_end(elf);
	return id;
}

static struct build_id read_id_at(const char *path, struct build_id (*id_of)(Elf *elf))
{
	scoped(close_fd) int fd = -1;
	struct stat status;

	error_free(open_regular(path, &fd, &status));
	return read_id(fd, id_of);
}

struct build_id build_id_of_fd(int fd)
{
	return read_id(fd, elf_build_id);
}

struct build_id build_id_of_file(const char *path)
{
	return read_id_at(path, elf_build_id);
}

struct build_id filing_id_of_fd(int fd)
{
	return read_id(fd, elf_filing_id);
}

struct build_id filing_id_of_file(const char *path)
{
	return read_id_at(path, elf_filing_id);
}

static struct build_id build_id_of_notes(const char *path)
{
	scoped(outbuf_free) struct outbuf notes = { 0 };

	error_free(read_file(path, LONGEST_NOTES, &notes));
	for (struct cursor at = cursor_over(notes.data, notes.size, false); cursor_left(&at);) {
		uint64_t owner_size = cursor_u32(&at), size = cursor_u32(&at);
		uint32_t type = cursor_u32(&at);
		const uint8_t *owner = cursor_take(&at, roundup(owner_size, sizeof(uint32_t)));
		const uint8_t *body = cursor_take(&at, roundup(size, sizeof(uint32_t)));

		if (!at.overrun && type == NT_GNU_BUILD_ID && owner_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(owner, ELF_NOTE_GNU, owner_size))
			return build_id_from(body, size);
	}
	return (struct build_id){ 0 };
}

struct build_id build_id_of_running_kernel(void)
{
	return build_id_of_notes("/sys/kernel/notes");
}

struct build_id build_id_of_running_module(const char *name)
{
	autofree char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);

	return strchr(name, '/') ? (struct build_id){ 0 } : build_id_of_notes(path);
}

static struct bytes own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number. */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct bytes){ 0 };
	/* The section headers come last. */
	return (struct bytes){ (const uint8_t *)header,
			       header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}

int nameless_file(struct bytes content)
{
	struct sink copy = { .fd = memfd_create("image", MFD_CLOEXEC), .name = "memory" };
	struct error *error = sink_write(&copy, content.data, content.size);

	if (!error)
		return copy.fd;
	error_free(error);
	close_fd(&copy.fd);
	return -1;
}

int own_vdso_open(void)
{
	return nameless_file(own_vdso());
}
