/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/mean.h"

#include <math.h>

#define ONE (G_GUINT64_CONSTANT(1) << 52)

void vops_mean_add(VopsMean *mean, double value)
{
    double whole;
    const double fraction = modf(value, &whole);
    if (!isnan(value))
        vops_mean_merge(mean, (VopsMean){(guint64)whole, (guint64)llrint(fraction * ONE), 1});
}

void vops_mean_merge(VopsMean *mean, VopsMean part)
{
    const guint64 fraction = mean->fraction + part.fraction;
    *mean = (VopsMean){mean->whole + part.whole + fraction / ONE, fraction % ONE,
                       mean->count + part.count};
}

double vops_mean_sum(VopsMean mean)
{
    return (double)mean.whole + (double)mean.fraction / ONE;
}

double vops_mean_value(VopsMean mean)
{
    return mean.count ? vops_mean_sum(mean) / (double)mean.count : NAN;
}

void vops_mean_write(VopsMean mean, GString *out, const char *key)
{
    vops_report_put_counts(vops_report_put_key(out, key),
                           (guint64[]){mean.whole, mean.fraction, mean.count}, 3);
}

VopsMean vops_mean_read_amounts(VopsReportReader *reader, VopsJson *object, const char *key)
{
    VopsJson *list = vops_json_member(object, key);
    const VopsMean mean = {vops_report_count_at(reader, list, 0, key),
                           vops_report_count_at(reader, list, 1, key),
                           vops_report_count_at(reader, list, 2, key)};
    vops_report_require(reader, mean.fraction < ONE, key);
    return mean;
}

VopsMean vops_mean_read(VopsReportReader *reader, VopsJson *object, const char *key)
{
    const VopsMean mean = vops_mean_read_amounts(reader, object, key);
    vops_report_require(reader, mean.whole + (mean.fraction > 0) <= mean.count, key);
    return mean;
}
