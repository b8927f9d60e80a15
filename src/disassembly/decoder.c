#include "disassembly/decoder.h"

#include "base/digits.h"

enum {
	LONGEST_SEEN = sizeof(uint64_t) - 1
};

/* One with no relative operand. Its key is a 1, and then its bytes. */
struct seen_instruction {
	enum instruction_kind kind;
	const char *mnemonic, *operands;
};

static const struct instruction_set *const sets[ARCH_COUNT] = {
	[ARCH_X86_64] = &x86_64_instructions,
	[ARCH_I386] = &i386_instructions,
	[ARCH_ARM64] = &arm64_instructions,
	[ARCH_S390X] = &s390x_instructions,
};

void dwell_module_out_of_memory(void)
{
	out_of_memory();
}

struct error *decoder_open(enum arch arch, enum assembly_syntax syntax,
			   struct instruction_decoder *decoder)
{
	const struct instruction_set *set = sets[arch];

	*decoder = (struct instruction_decoder){ set };
	if (!set)
		return error_new("dwell disassembles only x86, arm64 and s390x code");
	TRY(llvm_module_load(&decoder->module));
	decoder->context = decoder->module->open(arch, set->is_x86 && syntax == SYNTAX_INTEL);
	return decoder->context ? NULL
				: error_new("the disassembler does not know this architecture");
}

void decoder_close(struct instruction_decoder *decoder)
{
	if (decoder->context)
		decoder->module->close(decoder->context);
	decoder->context = NULL;
	intmap_free(&decoder->seen);
	arena_free(&decoder->arena);
}

static const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t' || *text == '\n')
		text++;
	return text;
}

static void copy_operands(const struct instruction_set *set, const char *text, char *operands)
{
	size_t length = (size_t)((strstr(text, set->comment_mark) ?: strchr(text, '\0')) - text);

	while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
		length--;
	for (size_t i = 0; i < length; i++)
		operands[i] = text[i] < ' ' ? ' ' : text[i];
	operands[length] = '\0';
}

/* Adds to the mnemonic. False if the text has nothing but prefixes, which LLVM may give alone. */
static bool take_words(const struct instruction_set *set, const char *text,
		       struct decoded_instruction *decoded)
{
	char *end = strchr(decoded->mnemonic, '\0');

	while (*(text = skip_blanks(text))) {
		size_t length = strcspn(text, " \t\n");
		bool is_prefix = set->is_prefix && set->is_prefix(text, length);

		if (end + 1 + length >= decoded->mnemonic + MNEMONIC_ROOM)
			return false;
		if (end > decoded->mnemonic)
			*end++ = ' ';
		*(end = mempcpy(end, text, length)) = '\0';
		text += length;
		if (!is_prefix) {
			copy_operands(set, skip_blanks(text), decoded->operands);
			return true;
		}
	}
	return false;
}

static bool read_known(const struct instruction_decoder *decoder, struct bytes code,
		       struct decoded_instruction *decoded)
{
	char text[OPERANDS_ROOM - NUMBER_ROOM];

	while (decoded->size < code.size) {
		struct bytes rest = { code.data + decoded->size, code.size - decoded->size };
		size_t size = decoder->module->decode(decoder->context, rest, text, sizeof(text));

		if (!size || size > rest.size)
			return false;
		decoded->size += size;
		if (take_words(decoder->set, text, decoded))
			return true;
	}
	return false;
}

static void clear_decoded(struct decoded_instruction *decoded)
{
	memset(decoded, 0, offsetof(struct decoded_instruction, mnemonic) + 1);
}

void decoded_as_bytes(struct bytes bytes, struct decoded_instruction *decoded)
{
	char *to = decoded->operands;

	clear_decoded(decoded);
	decoded->kind = INSTRUCTION_UNKNOWN;
	decoded->size = bytes.size;
	memcpy(decoded->mnemonic, ".byte", sizeof(".byte"));
	for (size_t i = 0; i < bytes.size; i++)
		to = put_hex_byte(stpcpy(to, i ? ",0x" : "0x"), bytes.data[i]);
	*to = '\0';
}

/* No instruction is the start of another, so the first match is the only one. */
static bool read_seen(const struct instruction_decoder *decoder, struct bytes code,
		      struct decoded_instruction *decoded)
{
	uint64_t key = 1;

	for (size_t i = 0; i < MIN(code.size, LONGEST_SEEN); i++) {
		key = key << 8 | code.data[i];

		const struct seen_instruction *seen = intmap_get(&decoder->seen, key);

		if (seen) {
			decoded->kind = seen->kind;
			decoded->size = i + 1;
			stpcpy(decoded->mnemonic, seen->mnemonic);
			stpcpy(decoded->operands, seen->operands);
			return true;
		}
	}
	return false;
}

static void remember(struct instruction_decoder *decoder, const uint8_t *bytes,
		     const struct decoded_instruction *decoded)
{
	struct arena *arena = &decoder->arena;
	uint64_t key = 1;

	if (decoded->relative || decoded->size > LONGEST_SEEN)
		return;
	for (size_t i = 0; i < decoded->size; i++)
		key = key << 8 | bytes[i];

	struct seen_instruction seen = {
		decoded->kind,
		arena_string(arena, decoded->mnemonic, strlen(decoded->mnemonic)),
		arena_string(arena, decoded->operands, strlen(decoded->operands)),
	};

	intmap_put(&decoder->seen, key, arena_copy(arena, &seen, sizeof(seen)));
}

void decoder_read(struct instruction_decoder *decoder, struct bytes code,
		  struct decoded_instruction *decoded)
{
	code.size = MIN(code.size, LONGEST_INSTRUCTION);
	clear_decoded(decoded);
	if (read_seen(decoder, code, decoded))
		return;
	if (read_known(decoder, code, decoded)) {
		decoder->set->interpret((struct bytes){ code.data, decoded->size }, decoded);
		remember(decoder, code.data, decoded);
		return;
	}

	size_t size = decoder->set->size_of(code);

	decoded_as_bytes((struct bytes){ code.data, size ? MIN(size, code.size) : 1 }, decoded);
	decoded->has_guessed_size = !size;
}
