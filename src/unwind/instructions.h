/* The few instructions that matter to unwinding. Each reader fills a field of struct machine. */
#pragma once

#include "unwind/machine.h"

struct call_site x86_call_before(struct bytes code, uint64_t at);
enum frame_state x86_frame_state(struct bytes function, uint64_t at);
unsigned x86_words_pushed_in_plt(struct bytes plt, uint64_t at);

struct call_site arm64_call_before(struct bytes code, uint64_t at);
enum frame_state arm64_frame_state(struct bytes function, uint64_t at);
bool arm64_will_link_frame(struct bytes code, uint64_t at);
unsigned arm64_words_pushed_in_plt(struct bytes plt, uint64_t at);

struct call_site s390x_call_before(struct bytes code, uint64_t at);
