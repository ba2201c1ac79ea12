#include "hints/hints.h"

#include "hints/case.h"

/* The most telling come first. */
static void add_to_finding(Report *report, Finding *finding) {
    Case c = {report, finding, library_of_kernel(finding), .size = MAX(finding->size, 1)};
    if (finding_is_host(finding)) {
        hint_at_host_fault(&c);
        return;
    }
    c.is_overrun = finding->kind == KIND_OUT_OF_BOUNDS;
    c.is_global_overrun = c.is_overrun && !g_strcmp0(finding->space, "global");
    hint_at_hardware(&c);
    hint_at_address(&c);
    hint_at_synchronization(&c);
    hint_at_pytorch(&c);
    hint_at_library(&c);
    hint_at_unreported_fault(&c);
    hint_at_line_info(&c);
}

Report *hints_add(Report *report) {
    for (unsigned i = 0; i < report->findings->len; i++) {
        Finding *finding = report->findings->pdata[i];
        if (!finding->follow_on)
            add_to_finding(report, finding);
    }
    return report;
}
