#include "view/stat/metric_text.h"

static const struct {
	int width, decimals;
	const char *suffix;
} styles[] = {
	[METRIC_QUANTITY] = { 8, 3, "" },	 [METRIC_RATIO] = { 7, 2, " " },
	[METRIC_PERCENT] = { 7, 2, "%" },	 [METRIC_FINE_PERCENT] = { 8, 3, " %" },
	[METRIC_COARSE_PERCENT] = { 8, 1, "%" }, [METRIC_WHOLE] = { 8, 0, "" },
	[METRIC_TENTHS] = { 8, 1, "" },		 [METRIC_HUNDREDTHS] = { 8, 2, "" },
};

void out_metric_value(struct outbuf *out, const struct metric *metric)
{
	out_printf(out, "%.*f", styles[metric->kind].decimals, metric->value);
}

void out_metric(struct outbuf *out, const struct metric *metric)
{
	size_t start = out->size;

	out_metric_value(out, metric);
	out_pad(out, start, styles[metric->kind].width);
	out_printf(out, "%s %s", styles[metric->kind].suffix, metric->unit);
}
