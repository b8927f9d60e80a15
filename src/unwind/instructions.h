/* The few instructions that matter to unwinding. Each reader fills a field of struct
 * unwind_architecture. */
#pragma once

#include "unwind/architecture.h"

struct call_instruction x86_call_before(struct bytes code, uint64_t at);
enum frame_state x86_frame_state(struct bytes function, uint64_t at);
unsigned x86_words_pushed_in_plt(struct bytes plt, uint64_t at);
unsigned x86_padding_size(struct bytes code, uint64_t at);
uint64_t x86_next_reference(struct bytes code, uint64_t *at, uint64_t end);

struct call_instruction arm64_call_before(struct bytes code, uint64_t at);
enum frame_state arm64_frame_state(struct bytes function, uint64_t at);
/* Whether the function is yet to link its frame record, or has only its return left to do. */
bool arm64_is_outside_frame(struct bytes code, uint64_t at);
/* The size of the instruction if it changes no register; otherwise 0. */
unsigned arm64_idle_size(struct bytes code, uint64_t at);
unsigned arm64_words_pushed_in_plt(struct bytes plt, uint64_t at);
uint64_t arm64_next_reference(struct bytes code, uint64_t *at, uint64_t end);

struct call_instruction s390x_call_before(struct bytes code, uint64_t at);
