/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulated driver's memory. A device pointer is a host address with a tag in bits that no real
 * address has, so host code that follows one crashes. Each allocation lies between pages that
 * cannot be touched. */
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "state.h"

namespace emulation
{
namespace
{

constexpr uint64_t TAG = 0xDEULL << 48, ADDRESS_BITS = (1ULL << 48) - 1;
constexpr size_t ALIGNMENT = 256, PITCH_ALIGNMENT = 512, GUARD_BYTES = 64 << 10;
constexpr size_t DEVICE_BYTES = 16ULL << 30, MAX_POISONED = 64 << 20, MAX_PITCH = 0x7FFFFFFF;

struct Allocation {
    size_t size;
    VopsCuContext context;
    uint8_t *mapping;
    size_t mapping_size;
};

/* By their addresses, with no tag. */
using Allocations = std::map<uintptr_t, Allocation>;
Allocations on_device, pinned;

size_t round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

const Allocation *holder(const Allocations &all, uintptr_t address, size_t size)
{
    auto found = all.upper_bound(address);
    if (found == all.begin())
        return nullptr;
    --found;
    return address + size <= found->first + found->second.size ? &found->second : nullptr;
}

/* Null unless all the bytes lie in one allocation. */
uint8_t *device_bytes(VopsCuPointer pointer, size_t size)
{
    const bool valid = (pointer & ~ADDRESS_BITS) == TAG && holder(on_device, pointer - TAG, size);
    return valid ? reinterpret_cast<uint8_t *>(pointer - TAG) : nullptr;
}

VopsCuResult allocate(Allocations &all, size_t size, uintptr_t *address)
{
    REQUIRE(size > 0, INVALID_VALUE, "the size is 0");
    if (size > DEVICE_BYTES)
        return OUT_OF_MEMORY;
    const size_t padded = round_up(size, ALIGNMENT), usable = round_up(size, getpagesize());
    const size_t mapping_size = usable + 2 * GUARD_BYTES;
    auto *mapping = static_cast<uint8_t *>(
        mmap(nullptr, mapping_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    if (mapping == MAP_FAILED || mprotect(mapping + GUARD_BYTES, usable, PROT_READ | PROT_WRITE))
        return OUT_OF_MEMORY;
    uint8_t *data = mapping + GUARD_BYTES + usable - padded;
    if (&all == &on_device)
        memset(data, POISON, std::min(size, MAX_POISONED));
    ASAN_POISON_MEMORY_REGION(mapping + GUARD_BYTES, usable - padded);
    ASAN_POISON_MEMORY_REGION(data + size, padded - size);
    *address = reinterpret_cast<uintptr_t>(data);
    all[*address] = {size, current_context(), mapping, mapping_size};
    counts.allocations++;
    counts.live_objects++;
    return SUCCESS;
}

VopsCuResult release(Allocations &all, uintptr_t address)
{
    REQUIRE(all.count(address), INVALID_VALUE, "there is no such allocation");
    finish_all_streams();
    const Allocation allocation = all[address];
    const size_t page = getpagesize();
    uint8_t *start = allocation.mapping + GUARD_BYTES;
    ASAN_UNPOISON_MEMORY_REGION(start, page);
    ASAN_UNPOISON_MEMORY_REGION(start + round_up(allocation.size, page) - page, page);
    munmap(allocation.mapping, allocation.mapping_size);
    all.erase(address);
    counts.live_objects--;
    return SUCCESS;
}

/* The lower bound keeps a pair of small ints from passing for an address. */
bool is_pageable_address(uint64_t word)
{
    char byte;
    const iovec to = {&byte, 1}, from = {reinterpret_cast<void *>(word), 1};
    return word >= 0x500000000000 && word <= ADDRESS_BITS && !holder(pinned, word, 0) &&
           process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

/* One side of a copy. Its data is null if the side is not what it says. */
struct Rows {
    uint8_t *data;
    size_t pitch;
    bool pageable;
};

Rows rows_of(const VopsCuCopySide &side, const VopsCuCopy &copy)
{
    const size_t start = side.y * side.pitch + side.x_bytes;
    const size_t span = (copy.rows - 1) * side.pitch + copy.row_bytes;
    if (side.pitch > MAX_PITCH || side.pitch < side.x_bytes + copy.row_bytes)
        return {};
    if (side.memory == VOPS_CU_MEMORY_DEVICE)
        return {device_bytes(side.device + start, span), side.pitch, false};
    const uintptr_t address = reinterpret_cast<uintptr_t>(side.host) + start;
    if (side.memory != VOPS_CU_MEMORY_HOST || address > ADDRESS_BITS)
        return {};
    return {reinterpret_cast<uint8_t *>(address), side.pitch, !holder(pinned, address, span)};
}

void count_copy(const VopsCuCopy &copy)
{
    if (copy.src.memory == copy.dst.memory) {
        counts.device_copies += copy.src.memory == VOPS_CU_MEMORY_DEVICE;
    } else if (copy.dst.memory == VOPS_CU_MEMORY_DEVICE) {
        counts.uploads++;
        counts.uploaded_bytes += copy.row_bytes * copy.rows;
    } else {
        counts.downloads++;
        counts.downloaded_bytes += copy.row_bytes * copy.rows;
    }
}

VopsCuResult copy_rows(const VopsCuCopy &copy, VopsCuStream stream, bool wait)
{
    REQUIRE(is_current_stream(stream), INVALID_HANDLE, "the context has no such stream");
    if (copy.rows == 0 || copy.row_bytes == 0)
        return SUCCESS;
    const Rows from = rows_of(copy.src, copy), to = rows_of(copy.dst, copy);
    REQUIRE(from.data && to.data, INVALID_VALUE, "a side's memory, size or pitch is wrong");
    const bool is_within =
        copy.src.memory == VOPS_CU_MEMORY_DEVICE && copy.dst.memory == VOPS_CU_MEMORY_DEVICE;
    REQUIRE(!is_within || (from.pitch | to.pitch) % PITCH_ALIGNMENT == 0, INVALID_VALUE,
            "within a device, only the pitches of cuMemAllocPitch are sure to work");
    count_copy(copy);
    enqueue(stream, [=] {
        for (size_t y = 0; y < copy.rows; y++)
            memcpy(to.data + y * to.pitch, from.data + y * from.pitch, copy.row_bytes);
    });
    if (wait || from.pageable || to.pageable)
        finish_stream(stream);
    return SUCCESS;
}

} // namespace

bool translate_pointers(std::vector<uint64_t> &words)
{
    for (uint64_t &word : words) {
        if (is_pageable_address(word))
            return false;
        if ((word & ~ADDRESS_BITS) != TAG)
            continue;
        /* One into freed memory, or another context's, keeps its tag and crashes if it is used. */
        const Allocation *allocation = holder(on_device, word - TAG, 0);
        if (allocation && allocation->context == current_context())
            word -= TAG;
    }
    return true;
}

} // namespace emulation

using namespace emulation;

DRIVER_API cuMemAlloc_v2(VopsCuPointer *data, size_t size)
{
    ENTER_CONTEXT();
    uintptr_t address = 0;
    const VopsCuResult result = allocate(on_device, size, &address);
    *data = address ? address + TAG : 0;
    return result;
}

DRIVER_API cuMemAllocPitch_v2(VopsCuPointer *data, size_t *pitch, size_t row_bytes, size_t rows,
                              unsigned)
{
    *pitch = round_up(row_bytes, PITCH_ALIGNMENT);
    return cuMemAlloc_v2(data, *pitch * rows);
}

DRIVER_API cuMemFree_v2(VopsCuPointer data)
{
    ENTER_CONTEXT();
    return release(on_device, data - TAG);
}

DRIVER_API cuMemAllocHost_v2(void **data, size_t size)
{
    ENTER_CONTEXT();
    return allocate(pinned, size, reinterpret_cast<uintptr_t *>(data));
}

DRIVER_API cuMemFreeHost(void *data)
{
    ENTER_CONTEXT();
    return release(pinned, reinterpret_cast<uintptr_t>(data));
}

DRIVER_API cuMemcpy2DAsync_v2(const VopsCuCopy *copy, VopsCuStream stream)
{
    ENTER_CONTEXT();
    return copy_rows(*copy, stream, false);
}

DRIVER_API cuMemcpy2D_v2(const VopsCuCopy *copy)
{
    ENTER_CONTEXT();
    return copy_rows(*copy, nullptr, true);
}

DRIVER_API cuMemcpyDtoDAsync_v2(VopsCuPointer to, VopsCuPointer from, size_t size,
                                VopsCuStream stream)
{
    ENTER_CONTEXT();
    REQUIRE(is_current_stream(stream), INVALID_HANDLE, "the context has no such stream");
    uint8_t *target = device_bytes(to, size), *source = device_bytes(from, size);
    REQUIRE(target && source, INVALID_VALUE, "the bytes are not in one device allocation");
    counts.device_copies++;
    enqueue(stream, [=] { memcpy(target, source, size); });
    return SUCCESS;
}

DRIVER_API cuMemsetD8Async(VopsCuPointer data, unsigned char value, size_t size,
                           VopsCuStream stream)
{
    ENTER_CONTEXT();
    REQUIRE(is_current_stream(stream), INVALID_HANDLE, "the context has no such stream");
    uint8_t *bytes = device_bytes(data, size);
    REQUIRE(bytes, INVALID_VALUE, "the bytes are not in one device allocation");
    enqueue(stream, [=] { memset(bytes, value, size); });
    return SUCCESS;
}
