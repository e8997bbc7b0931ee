/* Usage: census SCRIPT [objects]
 * Runs a script in Duktape, whose source the compiler is told to include first. Memory is never
 * reused, so an address has one type for good. With a second argument, it lists each object's
 * address, size and type, which come from the engine's own tags. Either way it ends with a digest
 * of the allocations, which shows that two runs had the same ones. */
#include <stdio.h>

enum {
    ARENA_SIZE = 16 << 20,
    GRAIN = 4,
    BLOCK_HEADER = 16
};

static _Alignas(BLOCK_HEADER) char arena[ARENA_SIZE];
static size_t used;
static size_t digest;
static duk_heap *counted_heap;
static struct {
    const char *type;
    size_t size;
} objects[ARENA_SIZE / GRAIN];

static void note(const void *start, size_t size, const char *type)
{
    size_t offset = (size_t)start - (size_t)arena;
    if (offset < ARENA_SIZE && size > 0 && offset % GRAIN == 0) {
        objects[offset / GRAIN].type = type;
        objects[offset / GRAIN].size = size;
    }
}

#define NOTE(start, count, type) note((start), (size_t)(count) * sizeof(struct type), #type)

static void note_thread(duk_hthread *thread)
{
    NOTE(thread, 1, duk_hthread);
    NOTE(thread->valstack, thread->valstack_alloc_end - thread->valstack, duk_tval_struct);
    for (duk_activation *call = thread->callstack_curr; call; call = call->parent) {
        NOTE(call, 1, duk_activation);
        for (duk_catcher *catcher = call->cat; catcher; catcher = catcher->parent)
            NOTE(catcher, 1, duk_catcher);
    }
}

static void note_function(duk_heap *heap, duk_hcompfunc *function)
{
    NOTE(function, 1, duk_hcompfunc);
    if (!function->data || !function->bytecode)
        return;
    NOTE(DUK_HCOMPFUNC_GET_CONSTS_BASE(heap, function),
         DUK_HCOMPFUNC_GET_CONSTS_COUNT(heap, function), duk_tval_struct);
    note(function->funcs, DUK_HCOMPFUNC_GET_FUNCS_SIZE(heap, function), "duk_hobject *");
    note(function->bytecode, DUK_HCOMPFUNC_GET_CODE_SIZE(heap, function), "unsigned int");
}

static void note_object(duk_heap *heap, duk_hobject *object)
{
    if (DUK_HOBJECT_IS_THREAD(object))
        note_thread((duk_hthread *)object);
    else if (DUK_HOBJECT_IS_COMPFUNC(object))
        note_function(heap, (duk_hcompfunc *)object);
    else if (DUK_HOBJECT_IS_NATFUNC(object))
        NOTE(object, 1, duk_hnatfunc);
    else if (DUK_HOBJECT_IS_ARRAY(object))
        NOTE(object, 1, duk_harray);
    else if (DUK_HOBJECT_IS_DECENV(object))
        NOTE(object, 1, duk_hdecenv);
    else if (DUK_HOBJECT_IS_OBJENV(object))
        NOTE(object, 1, duk_hobjenv);
    else
        NOTE(object, 1, duk_hobject);
    size_t entries = object->e_size;
    note(DUK_HOBJECT_E_GET_VALUE_BASE(heap, object), entries * sizeof(duk_propvalue),
         "duk_propvalue");
    note(DUK_HOBJECT_E_GET_KEY_BASE(heap, object), entries * sizeof(void *), "duk_hstring *");
    note(DUK_HOBJECT_E_GET_FLAGS_BASE(heap, object), entries, "unsigned char");
    NOTE(DUK_HOBJECT_A_GET_BASE(heap, object), object->a_size, duk_tval_struct);
    note(DUK_HOBJECT_H_GET_BASE(heap, object), object->h_size * sizeof(int), "unsigned int");
}

/* The heap is fit to be walked wherever the engine allocates, since it may collect there. */
static void take_census(duk_heap *heap)
{
    NOTE(heap, 1, duk_heap);
    note(heap->strtable, heap->st_size * sizeof(void *), "duk_hstring *");
    for (size_t i = 0; i < heap->st_size; i++) {
        for (duk_hstring *string = heap->strtable[i]; string; string = string->hdr.h_next) {
            NOTE(string, 1, duk_hstring);
            note(string + 1, string->blen + 1, "unsigned char");
        }
    }
    for (duk_heaphdr *header = heap->heap_allocated; header; header = header->h_next) {
        if (DUK_HEAPHDR_IS_OBJECT(header))
            note_object(heap, (duk_hobject *)header);
        else if (DUK_HBUFFER_HAS_DYNAMIC((duk_hbuffer *)header))
            NOTE(header, 1, duk_hbuffer_dynamic);
        else
            NOTE(header, 1, duk_hbuffer_fixed);
    }
}

static void *allocate(void *context, duk_size_t size)
{
    (void)context;
    if (counted_heap)
        take_census(counted_heap);
    char *block = arena + used + BLOCK_HEADER;
    used += (size + 2 * BLOCK_HEADER - 1) / BLOCK_HEADER * BLOCK_HEADER;
    if (used > ARENA_SIZE)
        abort();
    digest = digest * 31 + size;
    memcpy(block - sizeof(size), &size, sizeof(size));
    return block;
}

static void *reallocate(void *context, void *old, duk_size_t size)
{
    void *block = allocate(context, size);
    duk_size_t old_size;
    if (old) {
        memcpy(&old_size, (char *)old - sizeof(old_size), sizeof(old_size));
        memcpy(block, old, old_size < size ? old_size : size);
    }
    return block;
}

static void keep(void *context, void *block)
{
    (void)context;
    (void)block;
}

int main(int argc, char **argv)
{
    duk_context *context = duk_create_heap(allocate, reallocate, keep, NULL, NULL);
    counted_heap = argc > 2 ? context->heap : NULL;
    if (argc < 2 || duk_peval_string(context, argv[1]) != 0)
        return 1;
    for (size_t i = 0; counted_heap && i < used / GRAIN; i++)
        if (objects[i].type)
            printf("%p\t%zu\t%s\n", (void *)(arena + i * GRAIN), objects[i].size, objects[i].type);
    printf("%zx\n", digest);
    return 0;
}
