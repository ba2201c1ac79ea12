/* Which lines report a kernel's fault, and which only talk about one. */
#include "report/dialect/error_line.h"
#include "tests/support/parsing.h"
#include "tests/support/scratch_app.h"

#define ILLEGAL "an illegal memory access was encountered"

/* Through the whole parser, so that each line also needs a keyword. */
static Report *parse_line(const char *line) {
    g_autofree char *log = g_strconcat(line, "\n", NULL);
    return parse_text(log);
}

static void reports_are_read(void **state G_GNUC_UNUSED) {
    static const struct {
        const char *line;
        int code;
        const char *place;
    } CASES[] = {
        {"CUDA error at a.cu:7: " ILLEGAL, 700, "a.cu:7"},
        {"GPUassert: " ILLEGAL " /src/a.cu 7", 700, "/src/a.cu:7"},
        {"Error: " ILLEGAL " C:\\src\\a.cu:7", 700, "C:\\src\\a.cu:7"},
        {ILLEGAL " in a.cu at line 7", 700, "a.cu:7"},
        {ILLEGAL, 700},
        {"Running blur: " ILLEGAL, 700},
        {"  what():  copy_if failed on 2nd step: cudaErrorIllegalAddress: " ILLEGAL, 700},
        {"cudaErrorIllegalAddress: " ILLEGAL, 700},
        {"a.h:7 cudaDeviceSynchronize() failed with error " ILLEGAL, 700, "a.h:7"},
        {"a.cu(7) : CUDA Runtime API error 700: " ILLEGAL ".", 700, "a.cu:7"},
        {"CUDA error encountered at: file=/src/a.cu line=7: call='cudaStreamSynchronize(s)', Reason=cudaErrorIllegalAddress:" ILLEGAL,
         700, "/src/a.cu:7"},
        {"F0506 07:08:09.100 12 a.cu:7] Check failed: error == cudaSuccess (700 vs. 0)  " ILLEGAL, 700, "a.cu:7"},
        {"E0506 07:08:09.100 12 cuda_stream.cc:337] Stream not idle: INTERNAL: CUDA error: : CUDA_ERROR_ILLEGAL_ADDRESS: " ILLEGAL,
         700},
        {"node:12:12 [0] enqueue.cc:1556 NCCL WARN Cuda failure 700 '" ILLEGAL "'", 700},
        {"Warp CUDA error 700: " ILLEGAL " (in function wp_free_device, /builds/warp/native/warp.cu:700)", 700},
        {"cudaDeviceSynchronize() error( cudaErrorIllegalAddress): " ILLEGAL " /src/a.cpp:7", 700, "/src/a.cpp:7"},
        {"0: copyout Memcpy (host=0x1000, dev=0x2000, size=8) FAILED: 700(" ILLEGAL ")", 700},
        {"Error downloading array forces: CUDA_ERROR_ILLEGAL_ADDRESS (700)", 700},
        {"called `Result::unwrap()` on an `Err` value: DriverError(CUDA_ERROR_ILLEGAL_ADDRESS, \"" ILLEGAL "\")", 700},
        {"Failed to launch the kernel (error code " ILLEGAL ")!", 700},
        {"An error occurred while copying the result from the device: " ILLEGAL, 700},
        {"[E] [TRT] 1: [executor.cpp::run::100] Error Code 1: Cuda Runtime (" ILLEGAL ")", 700},
        {"RuntimeError: CUDA error: " ILLEGAL
         " CUDA kernel errors might be asynchronously reported at some other API call",
         700},
        {"RuntimeError: cuda runtime error (710) : device-side assert triggered at /pytorch/aten/src/THC/THCGeneral.cpp:50",
         710},
        {"Kernel launch failed! " ILLEGAL, 700},
        {"Cuda error in file 'a.cu' in line 7 : unspecified launch failure.", 719, "a.cu:7"},
        {"ACC: libcrayacc/acc_hw.c:5 CRAY_ACC_ERROR - cuStreamSynchronize returned CUDA_ERROR_ILLEGAL_ADDRESS (700) from a.f90:7",
         700, "a.f90:7"},
        {"cudaMemcpy returned 719", 719},
        {"    Author: A <a@example.com>\n    Date: today\n        Blur\n    CUDA error: 715", 715},
        {"ValueError: CUDA error: b'cudaErrorIllegalAddress': b'" ILLEGAL "'", 700},
        {"Cannot wait for the CUDA stream: bad error code (700) at a.cpp:7", 700, "a.cpp:7"},
        {"CUDA error: 715", 715},
        {"Tue May  6 07:08:09 2031 CUDA error at a.cu:7: " ILLEGAL, 700, "a.cu:7"},
        {"pycuda._driver.LaunchError: cuCtxSynchronize failed: unspecified launch failure", 719},
        {"RuntimeError: CUDA error: misaligned address", 716},
        {"RuntimeError: CUDA error: uncorrectable ECC error encountered", 214},
        {"CUDA error: the launch timed out and was terminated", 702},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Report) report = parse_line(CASES[i].line);
        if (report->findings->len != 1)
            fail_msg("%u findings in: %s", report->findings->len, CASES[i].line);
        const Finding *finding = finding_at(report, 0);
        const Frame *frame = stack_user_frame(finding->host);
        g_autofree char *place = frame ? g_strdup_printf("%s:%d", frame->file, frame->line) : NULL;
        if (g_strcmp0(finding->error, sticky_error_with_code(CASES[i].code)->name) || g_strcmp0(place, CASES[i].place))
            fail_msg("%s at %s in: %s", finding->error, place ?: "no place", CASES[i].line);
    }
}

static void talk_is_not(void **state G_GNUC_UNUSED) {
    static const char *const LINES[] = {
        "I get " ILLEGAL " with large batches",
        "May end in CUDA error: " ILLEGAL,
        "We saw CUDA error: " ILLEGAL " last week",
        "The nightly ended in CUDA error: " ILLEGAL ".",
        "Training crashes with RuntimeError: CUDA error: " ILLEGAL,
        "CUDA error: " ILLEGAL " when I use two streams",
        "CUDA error: " ILLEGAL " means that a pointer is bad",
        "Has anyone else had CUDA error: " ILLEGAL "?",
        "Look for `CUDA error: " ILLEGAL "` in the log",
        "HEAD is now at 1a2b3c4 Fix CUDA error: misaligned address",
        "- Fixed cudaErrorIllegalAddress in the scan",
        "Search for `cudaErrorIllegalAddress' in the documentation for more information.",
        "    case cudaErrorIllegalAddress:",
        "    return \"cudaErrorIllegalAddress\";",
        "if (error == cudaErrorLaunchFailure) {",
        "    with pytest.raises(RuntimeError, match=\"device-side assert triggered\"):",
        "    raise RuntimeError(\"CUDA error: " ILLEGAL "\")",
        "message = 'CUDA error: " ILLEGAL "'",
        "+ grep -q 'CUDA error: " ILLEGAL "' run.log",
        "AssertionError: 'device-side assert triggered' not found in ''",
        "Expected error: cudaErrorIllegalAddress",
        "tests/test_errors.py::test_text[CUDA error: misaligned address] PASSED",
        "tests/test_a.py::test_b SKIPPED (CUDA error: " ILLEGAL ")",
        "[ RUN      ] Errors.Name/cudaErrorIllegalAddress",
        "a.cu:7:5: warning: enumeration value 'cudaErrorAssert' not handled in switch",
        "700 cudaErrorIllegalAddress " ILLEGAL,
        "cudaErrorIllegalAddress",
        "Bus error: misaligned address",
        "panic: kernel fault: misaligned address 0x1003",
        "RuntimeError: HIP error: " ILLEGAL,
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 700.00 MiB",
        "CUDA error at a.cu:7 code=2(cudaErrorMemoryAllocation) \"cudaMalloc(&p, n)\"",
        "CUDA error: no kernel image is available for execution on the device",
        "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "CUDA error 701: too many resources requested for launch",
        "max CUDA error 700.25 against the CPU",
        "HTTP error 700",
        "total(rows)  # CUDA error 700 at large sizes",
        "HEAD is now at 3f2a1bc Handle CUDA error: misaligned address",
        "HEAD is now at 3f2a1bc a.c:1:2: runtime error: division by zero",
        "3f2a1bc blur: guard against CUDA error: " ILLEGAL,
        "CI_COMMIT_TITLE=blur: CUDA error: " ILLEGAL,
        "  PR_TITLE: [Bug] RuntimeError: CUDA error: misaligned address",
        "A test for 'RuntimeError: CUDA error: " ILLEGAL "'",
        "Reproduces RuntimeError: CUDA error: " ILLEGAL,
        "Large rows, CUDA error: " ILLEGAL " ... ok",
        "+ grep -c 'a.c:1:2: runtime error: ' out.log",
        "Error code 700 is cudaErrorIllegalAddress",
        "Running on two GPUs results in " ILLEGAL " error.",
        "1a2b3c4 CUDA error: " ILLEGAL " (#123)",
        "    \"CUDA error: " ILLEGAL "\",",
        "May 06 07:08:09 node1 tests[71]: The nightly ended in CUDA error: " ILLEGAL ".",
        "block: [1,0,0]\nAssertion `x` failed.",
        "[clock: [12:00] Assertion checks are on",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(LINES); i++) {
        g_autoptr(Report) report = parse_line(LINES[i]);
        if (report->findings->len)
            fail_msg("a finding in: %s", LINES[i]);
    }
}

static void every_sticky_error_has_a_keyword(void **state G_GNUC_UNUSED) {
    const StickyError *error;
    for (size_t i = 0; (error = sticky_error_at(i)); i++) {
        const char *const spellings[] = {error->name, error->driver_name, error->text};
        for (size_t k = 0; k < G_N_ELEMENTS(spellings); k++) {
            g_autofree char *line = g_strconcat("cudaFree failed: ", spellings[k], NULL);
            g_autoptr(Report) report = parse_line(line);
            if (report->findings->len != 1)
                fail_msg("no finding in: %s", line);
            assert_string_equal(finding_at(report, 0)->error, error->name);
        }
    }
}

static void too_many_processes_leave_the_report_incomplete(void **state G_GNUC_UNUSED) {
    for (int processes = 4096; processes <= 4097; processes++) {
        g_autoptr(GString) log = g_string_new(NULL);
        for (int i = 0; i < processes; i++)
            g_string_append(log, "+ ./blur\nCUDA error at blur.cu:40: " ILLEGAL "\n");
        g_autoptr(Report) report = parse_text(log->str);
        assert_int_equal(finding_at(report, 0)->count, 4096);
        assert_int_equal(g_array_index(report->parts, Part, 0).end, processes > 4096 ? PART_LIMITED : PART_FAULTED);
    }
}

#define LOGGER "INFO:runner: "

static void a_traceback_is_read_behind_any_prefix(void **state G_GNUC_UNUSED) {
    // clang-format off
    g_autoptr(Report) report = parse_text(LOGGER "========== FAILURES ==========\n"
                                          LOGGER "__________ test_sum __________\n"
                                          LOGGER "test_ops.py:11: in test_sum\n"
                                          LOGGER "E   RuntimeError: CUDA error: " ILLEGAL "\n");
    // clang-format on
    assert_int_equal(report->findings->len, 1);
    assert_int_equal(stack_user_frame(finding_at(report, 0)->host)->line, 11);
    assert_string_equal(g_array_index(report->tests, Test, 0).name, "test_ops.py::test_sum");
}

static void details_have_a_limit(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) log = g_string_new("========= Something new\n=========     at k()+0x10 in k.cu:3\n");
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(log, "=========     Queue %d is full\n", i);
    g_autoptr(Report) report = parse_text(log->str);
    const char *details = finding_at(report, 0)->details;
    assert_true(g_str_has_prefix(details, "Queue 0 is full\nQueue 1 is full\n") && g_str_has_suffix(details, "..."));
    assert_in_range(strlen(details), 4096, 4100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_are_read),
        cmocka_unit_test(talk_is_not),
        cmocka_unit_test(every_sticky_error_has_a_keyword),
        cmocka_unit_test(too_many_processes_leave_the_report_incomplete),
        cmocka_unit_test(a_traceback_is_read_behind_any_prefix),
        cmocka_unit_test(details_have_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
