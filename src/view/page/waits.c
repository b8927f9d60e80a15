#include "view/page/waits.h"

#include "analysis/chains/idle_waits.h"
#include "view/page/document.h"

enum {
	NO_SPAN = -1,
	SPAN_LEFT_OUT = -2,
};

struct wait_spans {
	int64_t wait, wakeup;
};

static struct page_span span_of_wait(const struct trail_wait *wait, const struct idle_waits *idle)
{
	const struct activity *activity = wait->activity;

	return (struct page_span){
		stretch_is_idle(idle, wait->thread, wait->stretch) ? "Idle wait" : "Wait",
		own_function_name(activity->stack) ?: activity->reason.syscall ?: activity->state_name,
		wait->thread,
		activity->stack,
		wait->start,
		wait->end,
		{ { "Cause", cause_name(activity->reason.cause) },
		  { "Waited on", activity->reason.object },
		  { "Woken by", wait_other_ending(activity) },
		  { "Began", activity->start_unobserved ? "before it was observed" : NULL } },
	};
}

static struct page_span span_of_wakeup(const struct kept_wait *kept)
{
	const struct trail_waker *waker = &kept->waker;

	return (struct page_span){ waker->has_exited ? "Exit" : "Wake-up",
				   kept->wait.activity->waker_name ?: "",
				   waker->thread,
				   waker->stack,
				   kept->wait.end,
				   kept->wait.end,
				   { { "In", own_function_name(waker->stack) } } };
}

void waits_add_spans(struct page_waits *self, struct page_spans *spans, struct lanes *lanes)
{
	if (!self->trails.histories)
		return;

	struct idle_waits *idle = idle_waits_find(self->trails.histories);

	kept_waits_choose(&self->kept, &self->trails);
	vec_each(kept, &self->kept.waits) {
		struct page_span span = span_of_wait(&kept->wait, idle);
		struct wait_spans added = { spans_add(spans, lanes, &span), NO_SPAN };

		if (kept->waker.thread) {
			span = span_of_wakeup(kept);
			added.wakeup = spans_add(spans, lanes, &span);
		}
		vec_push(&self->spans, added);
	}
	idle_waits_free(idle);
}

static int64_t span_number(const struct page_waits *self, const struct trail_wait *wait)
{
	ptrdiff_t place = kept_waits_find(&self->kept, wait);

	if (place >= 0)
		return self->spans.items[place].wait;
	return wait->thread ? SPAN_LEFT_OUT : NO_SPAN;
}

void out_waits(struct outbuf *out, const struct page_waits *self)
{
	out_text(out, "{\"rows\":[");
	for (size_t i = 0; i < self->spans.count; i++) {
		const struct trail_waker *waker = &self->kept.waits.items[i].waker;
		struct wait_spans spans = self->spans.items[i];

		out_comma(out);
		out_printf(out, "[%" PRId64, spans.wait);
		if (waker->thread)
			out_printf(out,
				   ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRIu64 ",%" PRIu64
				   ",%" PRIu64,
				   spans.wakeup, span_number(self, &waker->longest),
				   span_number(self, &waker->last), waker->running, waker->runnable,
				   waker->asleep);
		out_char(out, ']');
	}
	out_char(out, ']');
	out_number_member(out, "leftOut", self->kept.left_out);
	out_char(out, '}');
}

void waits_free(struct page_waits *self)
{
	wait_trails_free(&self->trails);
	kept_waits_free(&self->kept);
	vec_free(&self->spans);
}
