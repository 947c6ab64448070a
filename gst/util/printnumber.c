/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/printnumber.h"

#include <math.h>
#include <string.h>

enum {
    MAX_DECIMALS = 15,
    SIGNIFICANT_DIGITS = 9,
    WORD_DIGITS = 8, /* that are worked out together, as the bytes of one 64-bit word */
    WORD_LIMIT = 100000000,
};

static const double exact_limit = 0x1p53;
static const double powers_of_ten[MAX_DECIMALS + 1] = {
    1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
};

/* The first digit is in the lowest byte. Each step halves all the groups of digits at once, and
 * divides by a multiplication and a shift. */
static inline guint64 spread_digits(guint32 value)
{
    const guint64 fours = value / 10000 | (guint64)(value % 10000) << 32;
    const guint64 hundreds = fours * 10486 >> 20 & 0x0000007F0000007F;
    const guint64 twos = hundreds | (fours - 100 * hundreds) << 16;
    const guint64 tens = twos * 103 >> 10 & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

/* Writes all eight, and keeps count of them. */
static inline char *put_digits(char *to, guint64 digits, int count)
{
    const guint64 text = GUINT64_TO_LE(digits | 0x3030303030303030);
    memcpy(to, &text, sizeof text);
    return to + count;
}

static inline char *put_short(char *to, guint32 value)
{
    const guint64 digits = spread_digits(value);
    const int zeros = __builtin_ctzll(digits | (guint64)1 << 56) / 8;
    return put_digits(to, digits >> 8 * zeros, WORD_DIGITS - zeros);
}

static inline char *put_whole(char *to, gboolean negative, guint64 value)
{
    *to = '-';
    to += negative;
    if (value < WORD_LIMIT)
        return put_short(to, value);
    const guint64 high = value / WORD_LIMIT;
    to = high < WORD_LIMIT ? put_short(to, high)
                           : put_digits(put_short(to, high / WORD_LIMIT),
                                        spread_digits(high % WORD_LIMIT), WORD_DIGITS);
    return put_digits(to, spread_digits(value % WORD_LIMIT), WORD_DIGITS);
}

/* Of units / 10^decimals, which is below 1: the point and the digits, less the trailing zeros. */
static inline char *put_fraction(char *to, guint64 units, int decimals)
{
    if (units == 0)
        return to;
    *to++ = '.';
    const int padding = (2 * WORD_DIGITS - decimals) % WORD_DIGITS;
    units *= (guint64)(gint64)powers_of_ten[padding];
    if (decimals > WORD_DIGITS && units % WORD_LIMIT == 0) {
        units /= WORD_LIMIT;
    } else if (decimals > WORD_DIGITS) {
        to = put_digits(to, spread_digits(units / WORD_LIMIT), WORD_DIGITS);
        units %= WORD_LIMIT;
    }
    const guint64 digits = spread_digits(units);
    return put_digits(to, digits, WORD_DIGITS - __builtin_clzll(digits) / 8);
}

static inline char *put_int(char *to, gint64 value)
{
    return put_whole(to, value < 0, value < 0 ? -(guint64)value : (guint64)value);
}

static char *put_slowly(char *to, const char *format, double value)
{
    return to + strlen(g_ascii_formatd(to, VOPS_NUMBER_ROOM, format, value));
}

static gboolean is_whole(double value)
{
    return fabs(value) <= exact_limit && value == (double)(gint64)value;
}

char *vops_put_fixed(char *to, double value, int decimals)
{
    if (is_whole(value))
        return put_int(to, (gint64)value);
    decimals = CLAMP(decimals, 0, MAX_DECIMALS);
    const double scaled = fabs(value) * powers_of_ten[decimals];
    if (!(scaled < exact_limit / 2))
        return isfinite(value) ? put_slowly(to, "%.17g", value) : to;
    const gint64 units = (gint64)(scaled + 0.5), one = (gint64)powers_of_ten[decimals];
    /* That is units / one, with no division, unless the rounding has carried. */
    gint64 whole = (gint64)fabs(value);
    whole += units - whole * one >= one;
    return put_fraction(put_whole(to, value < 0 && units > 0, whole), units - whole * one,
                        decimals);
}

char *vops_put_real(char *to, double value)
{
    const double size = fabs(value);
    if (size > 0 && size < 1e-5)
        return put_slowly(to, "%.9g", value);
    int decimals = 0;
    while (decimals < MAX_DECIMALS &&
           size * powers_of_ten[decimals] < powers_of_ten[SIGNIFICANT_DIGITS - 1])
        decimals++;
    return vops_put_fixed(to, value, decimals);
}

char *vops_print_open(GString *out, gsize room)
{
    const gsize length = out->len;
    if (length + room >= out->allocated_len)
        g_string_truncate(g_string_set_size(out, length + room), length);
    return out->str + length;
}

void vops_print_close(GString *out, char *end)
{
    out->len = end - out->str;
    *end = '\0';
}

void vops_print_int(GString *out, gint64 value)
{
    vops_print_close(out, put_int(vops_print_open(out, VOPS_NUMBER_ROOM), value));
}

void vops_print_fixed(GString *out, double value, int decimals, const char *missing)
{
    if (isfinite(value))
        vops_print_close(out,
                         vops_put_fixed(vops_print_open(out, VOPS_NUMBER_ROOM), value, decimals));
    else
        g_string_append(out, missing);
}

void vops_print_real(GString *out, double value, const char *missing)
{
    if (isfinite(value))
        vops_print_close(out, vops_put_real(vops_print_open(out, VOPS_NUMBER_ROOM), value));
    else
        g_string_append(out, missing);
}

void vops_print_json_string(GString *out, const char *text)
{
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *c = repaired ? repaired : text; *c; c++) {
        if (*c == '"' || *c == '\\')
            g_string_append_c(out, '\\');
        if ((guchar)*c < ' ')
            g_string_append_printf(out, "\\u%04x", *c);
        else
            g_string_append_c(out, *c);
    }
    g_string_append_c(out, '"');
}

static gboolean looks_like_formula(const char *text)
{
    const gboolean is_negative_number =
        text[0] == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789.")];
    return text[0] && strchr("=+-@\t\r", text[0]) && !is_negative_number;
}

void vops_print_csv_string(GString *out, const char *text)
{
    g_autofree char *repaired =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    const gboolean quoted =
        strpbrk(text, ",;\"\t\r\n#") || text[0] == ' ' || g_str_has_suffix(text, " ");
    if (quoted)
        g_string_append_c(out, '"');
    if (looks_like_formula(text))
        g_string_append_c(out, '\'');
    for (const char *c = repaired ? repaired : text; *c; c++) {
        if (*c == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *c);
    }
    if (quoted)
        g_string_append_c(out, '"');
}
