/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulation must run right kernels rightly, and show the faults that it claims to show. */
#include <fenv.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda/device.h"
#include "probe.h"
#include "support/compare.h"

enum {
    THREADS = 256,
    VALUES = 4 * THREADS,
    POISON = 0x7D7D7D7D,
};

static VopsCudaBuffer device;

static VopsContext *context(void)
{
    return runner_context(RUNNER_FAST);
}

/* The probes are no part of the library, so they are launched through the driver itself. */
static VopsStatus launch(const char *name, VopsCudaDim grid, int threads, int shared_bytes,
                         ProbeArgs args)
{
    const VopsCuda *cuda = context()->cuda;
    VopsCuModule module = NULL;
    VopsCuFunction function = NULL;
    CHECK_OK(VOPS_CUDA_CALL(cuda, cuModuleLoadData, &module, ""));
    CHECK_OK(VOPS_CUDA_CALL(cuda, cuModuleGetFunction, &function, module, name));
    const VopsStatus status =
        VOPS_CUDA_CALL(cuda, cuLaunchKernel, function, grid.x, grid.y, grid.z, threads, 1, 1,
                       shared_bytes, NULL, (void *[]){&args}, NULL);
    CHECK_OK(VOPS_CUDA_CALL(cuda, cuModuleUnload, module));
    return status;
}

static void run(const char *name, int blocks, int threads, int offset, int values[VALUES])
{
    CHECK_OK(vops_cuda_store(context(), &device, values, VALUES * sizeof *values));
    CHECK_OK(
        launch(name, (VopsCudaDim){blocks, 1, 1}, threads, 64, (ProbeArgs){device.data, offset}));
    CHECK_OK(vops_cuda_download(context(), values, device.data, VALUES * sizeof *values));
}

static bool scans_rightly(const char *name)
{
    int values[VALUES], want[VALUES];
    for (int i = 0; i < VALUES; i++) {
        values[i] = check_random_int(1, 1000);
        want[i] = values[i] + (i % THREADS ? want[i - 1] : 0);
    }
    run(name, VALUES / THREADS, THREADS, 0, values);
    return memcmp(values, want, sizeof want) == 0;
}

static void shuffles_and_barriers_work(void)
{
    CHECK(scans_rightly("probe_scan") && scans_rightly("probe_scan"));
}

static void a_missing_barrier_changes_the_result(void)
{
    CHECK(!scans_rightly("probe_scan_without_barrier"));
}

static void part_of_a_warp_can_match(void)
{
    int values[VALUES] = {7, 4, 9, 7, 4, 7};
    run("probe_count_equals", 1, 32, 0, values);
    CHECK(memcmp(values, (int[]){3, 4, 1, 3, 4, 3, 0}, 7 * sizeof(int)) == 0);
}

static void fresh_memory_is_poisoned(void)
{
    int values[VALUES] = {0};
    for (int round = 0; round < 3; round++)
        run("probe_read_fresh_shared", 2, 1, 5, values);
    for (int i = 0; i < 4; i++)
        CHECK(values[i] == POISON);
    VopsCudaBuffer fresh = {0};
    CHECK_OK(vops_cuda_reserve(context(), &fresh, sizeof(int)));
    CHECK_OK(vops_cuda_download(context(), &values[9], fresh.data, sizeof(int)));
    vops_cuda_free(context(), &fresh);
    CHECK(values[9] == POISON);
}

static void the_hosts_floating_point_modes_do_not_reach_a_kernel(void)
{
    const float terms[] = {1, 0x1p-30F};
    int values[VALUES] = {0};
    memcpy(values, terms, sizeof terms);
    const int one = values[0];
    fesetround(FE_UPWARD);
    run("probe_add_floats", 1, 1, 0, values);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    CHECK(values[0] == one && mode == FE_UPWARD);
}

static void work_is_put_off_until_it_is_waited_for(void)
{
    const VopsCuda *cuda = context()->cuda;
    int *pinned = NULL;
    CHECK_OK(VOPS_CUDA_CALL(cuda, cuMemAllocHost_v2, (void **)&pinned, 4 * sizeof(int)));
    CHECK_OK(launch("probe_store_vector", (VopsCudaDim){1, 1, 1}, 1, 0, (ProbeArgs){pinned}));
    CHECK(pinned[3] == 0);
    CHECK_OK(vops_context_synchronize(context()));
    CHECK(pinned[3] == 4);
    CHECK_OK(VOPS_CUDA_CALL(cuda, cuMemFreeHost, pinned));
}

static void launches_past_the_limits_are_refused(void)
{
    const VopsCudaDim one = {1, 1, 1};
    const ProbeArgs none = {0};
    int on_host[4];
    CHECK(launch("probe_scan", (VopsCudaDim){1, 65536, 1}, 32, 0, none) != VOPS_OK);
    CHECK(launch("probe_scan", (VopsCudaDim){0, 1, 1}, 32, 0, none) != VOPS_OK);
    CHECK(launch("probe_scan", one, THREADS + 32, 0, none) != VOPS_OK);
    CHECK(launch("probe_scan", one, 32, (48 << 10) + 1, none) != VOPS_OK);
    CHECK_FAILS(launch("probe_store_vector", one, 1, 0, (ProbeArgs){on_host}), VOPS_ERROR_DEVICE,
                "illegal memory access");
}

/* A name of NULL has the host itself follow a device pointer. */
static bool survives(const char *name, int threads, int offset)
{
    int values[VALUES] = {0}, status = 0;
    CHECK_OK(vops_cuda_store(context(), &device, values, sizeof values));
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        close(STDERR_FILENO);
        if (name)
            run(name, 1, threads, offset, values);
        _exit(name ? 0 : *(volatile int *)device.data * 0);
    }
    CHECK(waitpid(child, &status, 0) == child);
    return status == 0;
}

static void faults_end_the_program(void)
{
    CHECK(survives("probe_store_vector", 1, VALUES - 4));
    CHECK_THAT(!survives("probe_store_vector", 1, VALUES), "an overrun passed");
    CHECK_THAT(!survives("probe_store_vector", 1, 2), "a misaligned store passed");
    CHECK_THAT(!survives("probe_deadlock", 32, 0), "a deadlock passed");
    CHECK_THAT(!survives(NULL, 0, 0), "the host read device memory");
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(shuffles_and_barriers_work),
        CHECK_TEST(a_missing_barrier_changes_the_result),
        CHECK_TEST(part_of_a_warp_can_match),
        CHECK_TEST(fresh_memory_is_poisoned),
        CHECK_TEST(the_hosts_floating_point_modes_do_not_reach_a_kernel),
        CHECK_TEST(work_is_put_off_until_it_is_waited_for),
        CHECK_TEST(launches_past_the_limits_are_refused),
        CHECK_TEST(faults_end_the_program),
    };
    return check_main(argc, argv, tests, COUNT_OF(tests));
}
