/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/devicememory.h"

#include "util/error.h"

#define TYPE_NAME "GstVopsDeviceAllocator"
#define MEMORY_TYPE "VisionOpsDeviceMemory"
#define WELCOME_NAME "GstVopsDeviceMemoryAPI"

typedef struct Device {
    GstAllocator parent;
    GstObject *owner;
    VopsContextParams params;
    GMutex lock;          /* of the context, and of the memories' copies and flags */
    VopsContext *context; /* for allocations and for copies to and from the host */
} Device;

typedef struct Memory {
    GstMemory parent;
    VopsDeviceBuffer *buffer;
    void *on_device;
    void *on_host; /* NULL until the host first maps the memory */
    gboolean host_is_current, device_is_current;
} Memory;

/* Memory. */

static Device *device_of(GstMemory *memory)
{
    return (Device *)memory->allocator;
}

static VopsStatus make_buffer(Device *device, Memory *memory, gsize size)
{
    g_autoptr(GMutexLocker) G_GNUC_UNUSED held = g_mutex_locker_new(&device->lock);
    VopsStatus status = vops_device_buffer_create(&memory->buffer, device->context, size);
    if (status == VOPS_OK)
        status = vops_device_buffer_acquire(memory->buffer, device->context, &memory->on_device);
    return status == VOPS_OK ? vops_device_buffer_release(memory->buffer, device->context) : status;
}

static void free_memory(G_GNUC_UNUSED GstAllocator *allocator, GstMemory *base)
{
    Memory *memory = (Memory *)base;
    vops_device_buffer_destroy(memory->buffer);
    g_free(memory->on_host);
    g_free(memory);
}

static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params)
{
    Memory *memory = g_new0(Memory, 1);
    const gsize whole = params->prefix + size + params->padding;
    if (make_buffer((Device *)allocator, memory, whole) != VOPS_OK) {
        free_memory(allocator, &memory->parent);
        return NULL;
    }
    memory->device_is_current = TRUE;
    gst_memory_init(&memory->parent, params->flags, allocator, NULL, whole, 0, params->prefix,
                    size);
    return &memory->parent;
}

static gpointer map_on_device(Device *device, Memory *memory, gboolean writes)
{
    if (!memory->device_is_current &&
        vops_device_buffer_write(memory->buffer, device->context, memory->on_host, VOPS_HOST) !=
            VOPS_OK)
        return NULL;
    memory->device_is_current = TRUE;
    memory->host_is_current &= !writes;
    return memory->on_device;
}

/* Even a map for writing downloads, because it may leave some bytes as they are. */
static gpointer map_on_host(Device *device, Memory *memory, gboolean writes)
{
    if (!memory->on_host)
        memory->on_host = g_malloc(memory->parent.maxsize);
    if (!memory->host_is_current &&
        vops_device_buffer_read(memory->buffer, device->context, memory->on_host) != VOPS_OK)
        return NULL;
    memory->host_is_current = TRUE;
    memory->device_is_current &= !writes;
    return memory->on_host;
}

static gpointer map_memory(GstMemory *memory, G_GNUC_UNUSED gsize size, GstMapFlags flags)
{
    Device *device = device_of(memory);
    g_mutex_lock(&device->lock);
    gpointer data = (flags & GST_VOPS_MAP_DEVICE ? map_on_device : map_on_host)(
        device, (Memory *)memory, (flags & GST_MAP_WRITE) != 0);
    g_mutex_unlock(&device->lock);
    if (!data)
        GST_WARNING("cannot map device memory: %s", vops_last_error());
    return data;
}

static void unmap_memory(G_GNUC_UNUSED GstMemory *memory)
{
}

/* Copies and parts are made by elements that work on the host, so they are system memory. */
static GstMemory *copy_memory(GstMemory *memory, gssize offset, gssize size)
{
    GstMapInfo map;
    if (!gst_memory_map(memory, &map, GST_MAP_READ))
        return NULL;
    const gsize bytes = size < 0 ? map.size - MIN((gsize)offset, map.size) : (gsize)size;
    gpointer data = g_malloc(MAX(bytes, 1));
    memcpy(data, map.data + offset, bytes);
    gst_memory_unmap(memory, &map);
    return gst_memory_new_wrapped(0, data, bytes, 0, bytes, data, g_free);
}

/* The allocator. */

static void finalize(GObject *object)
{
    Device *device = (Device *)object;
    vops_context_destroy(device->context);
    gst_clear_object(&device->owner);
    g_mutex_clear(&device->lock);
    G_OBJECT_CLASS(g_type_class_peek(GST_TYPE_ALLOCATOR))->finalize(object);
}

static void init_class(gpointer klass, G_GNUC_UNUSED gpointer data)
{
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ALLOCATOR_CLASS(klass)->alloc = allocate;
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void init_device(GTypeInstance *instance, G_GNUC_UNUSED gpointer klass)
{
    GstAllocator *allocator = (GstAllocator *)instance;
    allocator->mem_type = MEMORY_TYPE;
    allocator->mem_map = map_memory;
    allocator->mem_unmap = unmap_memory;
    allocator->mem_copy = allocator->mem_share = copy_memory;
    g_mutex_init(&((Device *)instance)->lock);
}

/* Both plugins hold this file, so the types may exist already. The lock is one that they share. */
static GType find_type(const char *name)
{
    static const char *tags[] = {GST_META_TAG_MEMORY_STR, NULL};
    GstRegistry *registry = gst_registry_get();
    GST_OBJECT_LOCK(registry);
    if (!g_type_from_name(TYPE_NAME)) {
        g_type_register_static_simple(GST_TYPE_ALLOCATOR, TYPE_NAME, sizeof(GstAllocatorClass),
                                      init_class, sizeof(Device), init_device, 0);
        gst_meta_api_type_register(WELCOME_NAME, tags);
    }
    GST_OBJECT_UNLOCK(registry);
    return g_type_from_name(name);
}

GstVopsDevice *gst_vops_device_new(const VopsContext *context, gpointer owner, GError **error)
{
    const VopsCudaHandles handles = vops_context_cuda_handles(context);
    Device *device = gst_object_ref_sink(g_object_new(find_type(TYPE_NAME), NULL));
    device->owner = owner ? gst_object_ref(owner) : NULL;
    device->params = (VopsContextParams){.backend = VOPS_BACKEND_CUDA,
                                         .cuda_device = handles.device,
                                         .cuda_context = owner ? handles.context : NULL};
    device->context = gst_vops_device_open(&device->parent, error);
    if (!device->context)
        gst_clear_object(&device);
    return (GstVopsDevice *)device;
}

VopsContext *gst_vops_device_open(GstVopsDevice *device, GError **error)
{
    VopsContext *context;
    if (gst_vops_check(vops_context_create(&context, &((Device *)device)->params), error) &&
        gst_vops_check(vops_context_use_own_stream(context), error))
        return context;
    vops_context_destroy(context);
    return NULL;
}

/* Buffers. */

static Memory *memory_of(GstBuffer *buffer)
{
    return (Memory *)gst_buffer_peek_memory(buffer, 0);
}

/* A memory that starts further in might be misaligned, and is read on the host. */
GstVopsDevice *gst_vops_device_of(GstBuffer *buffer)
{
    GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? &memory_of(buffer)->parent : NULL;
    return memory && memory->offset == 0 && gst_memory_is_type(memory, MEMORY_TYPE)
               ? memory->allocator
               : NULL;
}

gboolean gst_vops_device_reaches(const VopsContext *context, GstBuffer *buffer)
{
    const Device *device = (Device *)gst_vops_device_of(buffer);
    return device && vops_context_cuda_handles(device->context).context ==
                         vops_context_cuda_handles(context).context;
}

VopsStatus gst_vops_device_begin(VopsContext *context, GstBuffer *buffer)
{
    return vops_device_buffer_acquire(memory_of(buffer)->buffer, context, &(void *){NULL});
}

/* This fails only if the CUDA context is broken, and then so does every later call. */
void gst_vops_device_end(VopsContext *context, GstBuffer *buffer)
{
    vops_device_buffer_release(memory_of(buffer)->buffer, context);
}

gboolean gst_vops_device_map(VopsContext *context, GstBuffer *buffer, GstMapInfo *map,
                             GstMapFlags access, GError **error)
{
    if (!gst_buffer_map(buffer, map, access | GST_VOPS_MAP_DEVICE))
        return gst_vops_check(VOPS_ERROR_DEVICE, error);
    if (gst_vops_check(gst_vops_device_begin(context, buffer), error))
        return TRUE;
    gst_buffer_unmap(buffer, map);
    return FALSE;
}

void gst_vops_device_unmap(VopsContext *context, GstBuffer *buffer, GstMapInfo *map)
{
    gst_vops_device_end(context, buffer);
    gst_buffer_unmap(buffer, map);
}

gboolean gst_vops_device_fill(VopsContext *context, GstBuffer *buffer, const void *from,
                              VopsMemory memory, GError **error)
{
    GstMapInfo map;
    if (!gst_vops_device_map(context, buffer, &map, GST_MAP_WRITE, error))
        return FALSE;
    const VopsStatus status =
        vops_device_buffer_write(memory_of(buffer)->buffer, context, from, memory);
    gst_vops_device_unmap(context, buffer, &map);
    return gst_vops_check(status, error);
}

void gst_vops_device_welcome(GstQuery *query)
{
    if (!gst_vops_device_is_welcome(query))
        gst_query_add_allocation_meta(query, find_type(WELCOME_NAME), NULL);
}

gboolean gst_vops_device_is_welcome(GstQuery *query)
{
    return gst_query_find_allocation_meta(query, find_type(WELCOME_NAME), NULL);
}
