#include "symbols/found_file.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "base/files.h"
#include "symbols/compat_vdso.h"
#include "symbols/host.h"
#include "symbols/unpack.h"

/* Swaps the descriptor of a compressed file for that of its content. */
static struct error *open_packed(struct elf_handle *handle)
{
	scoped(outbuf_free) struct outbuf packed = { 0 }, image = { 0 };

	TRY(read_to_end(handle->fd, handle->path, LONGEST_UNPACKED, &packed));
	if (unpack(outbuf_bytes(&packed), &image)) {
		close_fd(&handle->fd);
		handle->fd = nameless_file(outbuf_bytes(&image));
		handle->elf = elf_of_fd(handle->fd);
	}
	return NULL;
}

static struct error *open_elf(struct found_file *file, struct elf_handle *handle)
{
	*handle = (struct elf_handle){ .fd = -1, .path = file->path };
	if (file->path)
		TRY(open_regular(file->path, &handle->fd, &file->status));
	else
		handle->fd = file->is_compat_vdso ? compat_vdso_open() : own_vdso_open();
	if (file->is_compat_vdso && handle->fd < 0)
		return error_new("this kernel gives its 32-bit vDSO only to 32-bit programs");
	handle->elf = elf_of_fd(handle->fd);
	if (!handle->elf && file->may_be_packed)
		TRY(open_packed(handle));
	if (!handle->elf)
		return error_new("%s is not an ELF file",
				 file->path ? file->path : "this machine's vDSO");
	return NULL;
}

void elf_handle_close(struct elf_handle *handle)
{
	/* A handle of all zeros was never opened. */
	if (handle->elf || handle->fd > 0)
		close_fd(&handle->fd);
	elf_end(handle->elf);
	*handle = (struct elf_handle){ .fd = -1 };
}

static struct error *read_found(struct found_file found, struct found_file **file)
{
	const char *path = found.path;
	scoped(elf_handle_close) struct elf_handle handle = { .fd = -1 };
	struct elf_section symbols;

	TRY(open_elf(&found, &handle));
	/* Otherwise libelf would go on reading a descriptor that is closed, or another file's. */
	if (elf_cntl(handle.elf, ELF_C_FDREAD))
		return error_new("cannot read %s: %s", path ?: "this machine's vDSO",
				 elf_errmsg(-1));
	found.elf = handle.elf;
	handle.elf = NULL;
	found.path = path ? xstrdup(path) : NULL;
	found.contents = elf_contents(found.elf);
	if (elf_section_of_type(found.elf, SHT_SYMTAB, &symbols))
		found.symbols_size = symbols.header.sh_size;
	*file = xmemdup(&found, sizeof(found));
	return NULL;
}

struct error *found_file_new(const char *path, bool may_be_packed, struct found_file **file)
{
	return read_found(
		(struct found_file){ .path = (char *)path, .may_be_packed = may_be_packed }, file);
}

struct error *found_file_of_vdso(bool is_32_bit, struct found_file **file)
{
	return read_found((struct found_file){ .is_compat_vdso = is_32_bit }, file);
}

void found_file_free(struct found_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	free(file->path);
	free(file);
}

bool found_file_is_same(const struct found_file *a, const struct found_file *b)
{
	return is_same_inode(&a->status, &b->status) && a->status.st_size == b->status.st_size &&
	       a->status.st_mtim.tv_sec == b->status.st_mtim.tv_sec &&
	       a->status.st_mtim.tv_nsec == b->status.st_mtim.tv_nsec;
}

bool found_file_open(const struct found_file *file, struct elf_handle *handle)
{
	struct found_file now;

	*handle = (struct elf_handle){ .fd = -1 };
	if (!file)
		return false;
	now = *file;
	error_free(open_elf(&now, handle));
	if (!handle->elf || !found_file_is_same(&now, file))
		elf_handle_close(handle);
	return handle->elf;
}

const char *found_file_debug_link(const struct found_file *file, uint32_t *checksum)
{
	return file ? dwelf_elf_gnu_debuglink(file->elf, checksum) : NULL;
}

bool found_file_has_checksum(const struct found_file *file, uint32_t checksum)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);

	return crc32_z(0, (const Bytef *)bytes, size) == checksum;
}
