#include "noise/suppression.h"

#include "noise/gpu_suppression.h"
#include "noise/host_suppression.h"

#include <string.h>

static void suppression_free(void *data) {
    Suppression *suppression = data;
    suppression->format->free_details(suppression->details);
    g_free(suppression->text);
    g_free(suppression->comment);
    g_free(suppression);
}

GPtrArray *suppressions_new(void) {
    return g_ptr_array_new_with_free_func(suppression_free);
}

static int line_number(const char *text, const char *at) {
    int number = 1;
    for (; text < at; text++)
        number += *text == '\n';
    return number;
}

GPtrArray *suppressions_read(const char *text, GError **error) {
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    g_autoptr(GPtrArray) all = suppressions_new();
    for (const char *at = text; *(at += strspn(at, " \t\r\n"));) {
        const char *start = at;
        if (g_str_has_prefix(at, BYTE_ORDER_MARK))
            at += strlen(BYTE_ORDER_MARK);
        else if (*at == '#')
            at += strcspn(at, "\n");
        else if (*at == '<')
            at = gpu_suppressions_read(all, at, error);
        else
            at = host_suppression_read(all, at, error);
        if (!at && *start != '<')
            g_prefix_error(error, "line %d: ", line_number(text, start));
        if (!at)
            return NULL;
    }
    return g_steal_pointer(&all);
}
