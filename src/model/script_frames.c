#include "model/script_frames.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "model/frames.h"
#include "model/runtime_names.h"

static bool is_named_jit_code(const struct frame *frame)
{
	return frame->symbol && frame->binary->identity.kind == BINARY_JIT;
}

bool frame_read_script(const struct frame *frame, struct script_name *script)
{
	return is_named_jit_code(frame) && script_name_read(frame->symbol->name, script);
}

enum script_rank frame_rank(const struct frame *frame)
{
	if (!is_named_jit_code(frame))
		return RANK_NATIVE;

	_Atomic uint8_t *known = &((struct frame *)frame)->script_rank;
	uint8_t rank = atomic_load_explicit(known, memory_order_relaxed);
	struct script_name script;

	if (unlikely(!rank)) {
		rank = 1 + (!frame_read_script(frame, &script) ? RANK_NATIVE
			    : script.is_incidental	       ? RANK_INCIDENTAL
							       : RANK_PROGRAM);
		atomic_store_explicit(known, rank, memory_order_relaxed);
	}
	return rank - 1;
}

enum script_rank leading_rank(const struct frame *const *frames, uint32_t count)
{
	enum script_rank rank = RANK_NATIVE;

	for (uint32_t i = 0; i < count && !frames[i]->is_hand_over && rank < RANK_PROGRAM; i++)
		rank = MAX(rank, frame_rank(frames[i]));
	return rank;
}

static char *spell_readably(const struct frame *frame)
{
	struct script_name script;

	if (!frame_read_script(frame, &script) || script.language == SCRIPT_JAVA)
		return xstrdup(frame->symbol->name);
	/* The line and the column follow the file, and tell namesakes apart. */
	return xasprintf("%.*s (%s)", script.function.length, script.function.text,
			 script.file.text);
}

static char *spell_briefly(const struct frame *frame)
{
	struct script_name script;

	if (!frame_read_script(frame, &script))
		return xstrdup(frame->symbol->name);
	return xasprintf("%.*s", script.function.length, script.function.text);
}

const struct frame *frame_readable(const struct frame *frame)
{
	return frame_rank(frame) ? frame_twin(frame, TWIN_READABLE, spell_readably) : frame;
}

const struct frame *frame_brief(const struct frame *frame)
{
	return frame_rank(frame) ? frame_twin(frame, TWIN_BRIEF, spell_briefly) : frame;
}

bool frame_is_of_interpreter(const struct frame *frame)
{
	if (!frame->binary || frame_rank(frame) ||
	    (frame->function && is_unnamed_script_function(frame->function)))
		return false;
	return is_named_jit_code(frame) || is_interpreter_file(frame->path) ||
	       (frame->function && is_interpreter_function(frame->function));
}
