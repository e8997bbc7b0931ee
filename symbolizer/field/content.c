#include "field/content.h"

#include "resolve/describe.h"

enum {
    LOWEST_ADDRESS = 1 << 16
};

static const int64_t max_offset = INT64_C(1) << 60;

struct sprof_content sprof_pointer_content(struct sprof_type *type, uint64_t offset)
{
    if (!type || type->kind == SPROF_TYPE_OPAQUE)
        return sprof_unknown_content(type ? SPROF_FIELD_UNTYPED : SPROF_FIELD_NO_VARIABLE);
    struct sprof_content pointer = sprof_exact_content(SPROF_CONTENT_POINTER, offset);
    pointer.type = type;
    return pointer;
}

struct sprof_spot sprof_spot_of(struct sprof_content pointer)
{
    return (struct sprof_spot){pointer.type, (int64_t)pointer.offset % max_offset,
                               (uint32_t)abs(pointer.stride), pointer.walks};
}

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static int32_t common_stride(int64_t first, int64_t second)
{
    uint64_t a = magnitude(first);
    for (uint64_t b = magnitude(second), rest; b > 0; a = b, b = rest)
        rest = a % b;
    return a > INT32_MAX ? 1 : (int32_t)a;
}

static void set_stride(struct sprof_content *number, int64_t stride)
{
    bool fits = magnitude(stride) <= INT32_MAX;
    number->stride = fits ? (int32_t)stride : 1;
    number->origin = fits && stride ? number->origin : 0;
}

/* A compiler may reach one array from a pointer into another, by adding their distance. So the
 * distance is a plain number only between like objects. */
static struct sprof_content subtract(struct sprof_content from, struct sprof_content pointer)
{
    struct sprof_content distance = sprof_unknown_content(SPROF_FIELD_NO_VARIABLE);
    if (from.kind != SPROF_CONTENT_POINTER || pointer.kind != SPROF_CONTENT_POINTER ||
        !sprof_is_same_type(from.type, pointer.type)) {
        distance.status = SPROF_FIELD_CONFLICT;
        return distance;
    }
    distance.offset = from.offset - pointer.offset;
    distance.stride =
        common_stride(common_stride(from.stride, pointer.stride), (int64_t)from.type->size);
    distance.stride += distance.stride == 0;
    return distance;
}

/* A small constant, or one that only such have been added to. */
static bool is_counter(struct sprof_content content)
{
    return content.kind == SPROF_CONTENT_NUMBER && (content.stride == 0 || content.walks) &&
           magnitude((int64_t)content.offset) < LOWEST_ADDRESS;
}

static struct sprof_content add_number(struct sprof_content sum, struct sprof_content number)
{
    sum.offset += number.offset;
    if (number.stride == 0)
        return sum;
    if (sum.kind == SPROF_CONTENT_NUMBER)
        sum.walks = is_counter(sum) && is_counter(number);
    if (sum.kind != SPROF_CONTENT_NUMBER) {
        if (number.status == SPROF_FIELD_CONFLICT && abs(number.stride) == 1 &&
            sum.kind != SPROF_CONTENT_FRAME)
            return sprof_unknown_content(SPROF_FIELD_CONFLICT);
        sum.stride = common_stride(sum.stride, number.stride);
        return sum;
    }
    sum.status = SPROF_MAX(sum.status, number.status);
    if (sum.stride == 0 || (sum.origin && sum.origin == number.origin)) {
        sum.origin = number.origin;
        set_stride(&sum, (int64_t)sum.stride + number.stride);
    } else {
        sum.origin = 0;
        sum.stride = common_stride(sum.stride, number.stride);
    }
    return sum;
}

struct sprof_content sprof_add_contents(struct sprof_content base, struct sprof_content index,
                                        int64_t scale)
{
    if (index.kind != SPROF_CONTENT_NUMBER) {
        if (scale == 1 && base.kind == SPROF_CONTENT_NUMBER)
            return add_number(index, base);
        if (scale == -1)
            return subtract(base, index);
        if (scale == 1)
            return sprof_unknown_content(SPROF_FIELD_CONFLICT);
        index = sprof_unknown_content(SPROF_FIELD_NO_VARIABLE);
    }
    index.offset *= (uint64_t)scale;
    set_stride(&index, magnitude(scale) <= INT32_MAX ? index.stride * scale : INT64_MAX);
    return add_number(base, index);
}

static bool find_variable(struct sprof_module_data *data, const struct sprof_range *object,
                          Dwarf_Die *die)
{
    struct sprof_survey *survey = &data->types.survey;
    bool is_imported = object->start >= SPROF_IMPORT_START && object->start < SPROF_TLS_START;
    if (!is_imported && sprof_find_global(survey, object->start, die))
        return true;
    if (!sprof_find_external(survey, data->statics.symbols.items[object->value], die))
        return false;
    /* It may be a namesake in another unit. */
    uint64_t size = sprof_type_of(&data->types, die)->size;
    return is_imported || size == 0 || size == object->end - object->start;
}

static bool is_in_image(const struct sprof_module_data *data, struct sprof_content content)
{
    const struct sprof_range *fixed = &data->statics.fixed;
    return content.kind == SPROF_CONTENT_ADDRESS ||
           (content.kind == SPROF_CONTENT_NUMBER && content.offset >= fixed->start &&
            content.offset < fixed->end);
}

bool sprof_is_before_its_global(const struct sprof_module_data *data, struct sprof_content sum,
                                struct sprof_content start)
{
    const struct sprof_ranges *objects = &data->statics.objects;
    /* Thread-local variables are reached backwards from the thread pointer. */
    return sum.stride && sum.offset < start.offset && start.offset < data->statics.thread_pointer &&
           is_in_image(data, start) && is_in_image(data, sum) &&
           sprof_ranges_find(objects, sum.offset) != sprof_ranges_find(objects, start.offset);
}

/* A compiler may have folded the constant of `a[i - 97]` into an address in the array before `a`,
 * so only `a[i]` and `a[i + 1]` are believed. */
static bool can_index_global(struct sprof_content pointer)
{
    struct sprof_spot spot = sprof_spot_of(pointer);
    return sprof_is_indexable(spot) &&
           (spot.type->kind != SPROF_TYPE_ARRAY ||
            pointer.offset < 2 * SPROF_MAX(spot.type->element->size, spot.stride));
}

struct sprof_content sprof_typed_content(struct sprof_module_data *data,
                                         struct sprof_content content, const char **variable)
{
    *variable = NULL;
    if (!is_in_image(data, content))
        return content;
    const struct sprof_range *object = sprof_ranges_find(&data->statics.objects, content.offset);
    Dwarf_Die die;
    if (!object || !find_variable(data, object, &die))
        return sprof_unknown_content(SPROF_FIELD_UNDECLARED);
    struct sprof_content pointer =
        sprof_pointer_content(sprof_type_of(&data->types, &die), content.offset - object->start);
    if (pointer.kind != SPROF_CONTENT_POINTER)
        return pointer;
    /* One object is no array, whatever the index is a multiple of. */
    pointer.stride = content.stride;
    if (content.stride && !can_index_global(pointer))
        return sprof_unknown_content(SPROF_FIELD_INDEXED);
    *variable = sprof_die_name(&die);
    return pointer;
}

/* Whether `whole` proves that the object which `part` tells of is a part of its own. */
static bool encloses(struct sprof_content whole, struct sprof_content part)
{
    whole.offset -= part.offset;
    return sprof_spot_holds(sprof_spot_of(whole), part.type);
}

static struct sprof_content cast(struct sprof_content from, struct sprof_content to)
{
    if (from.type->kind == SPROF_TYPE_RECORD && !to.cast_from)
        to.cast_from = 1 + (encloses(to, from) ? (uint32_t)(to.offset - from.offset) : 0);
    return to;
}

static struct sprof_content meet_pointers(struct sprof_content known, struct sprof_content other)
{
    struct sprof_content both = known;
    if (!sprof_is_same_type(known.type, other.type)) {
        if (encloses(known, other))
            both = other;
        else if (!encloses(other, known))
            return sprof_unknown_content(SPROF_FIELD_CONFLICT);
        return both;
    }
    both.cast_from = known.cast_from ? known.cast_from : other.cast_from;
    int64_t distance = (int64_t)(known.offset - other.offset);
    both.stride = common_stride(common_stride(known.stride, other.stride), distance);
    both.walks = known.walks || other.walks || distance != 0;
    if (distance == 0 || (known.walks && both.stride == known.stride) ||
        sprof_is_step(known.type, sprof_spot_of(known).offset, sprof_spot_of(other).offset))
        return both;
    /* Beyond the first object, it may be an unrolled loop, or what follows a header. */
    both.walks = known.walks || other.walks;
    return !known.type->is_open && both.stride % (int64_t)known.type->size == 0
               ? both
               : sprof_unknown_content(SPROF_FIELD_CONFLICT);
}

/* Neither is a pointer, and they are of one kind. */
static struct sprof_content meet_alike(struct sprof_content known, struct sprof_content other)
{
    struct sprof_content both = known;
    both.status = SPROF_MAX(known.status, other.status);
    both.walks = known.walks && other.walks;
    if (known.offset == other.offset && known.stride == other.stride &&
        known.origin == other.origin)
        return both;
    both.walks = is_counter(known) && is_counter(other);
    both.stride = common_stride(common_stride(known.stride, other.stride),
                                (int64_t)(known.offset - other.offset));
    bool is_same_place = known.origin == other.origin && known.offset == other.offset;
    if (known.kind != SPROF_CONTENT_FRAME || !is_same_place)
        both.origin = 0;
    /* What is left of the offset must not pass for an address or a member. */
    if (known.kind == SPROF_CONTENT_NUMBER && known.offset != other.offset && both.stride == 1)
        both.offset = 0;
    return both;
}

static bool is_null(struct sprof_content content)
{
    return content.kind == SPROF_CONTENT_NUMBER && content.offset == 0 && content.stride == 0;
}

struct sprof_content sprof_meet_contents(struct sprof_module_data *data, struct sprof_content known,
                                         struct sprof_content other)
{
    if (is_null(other) && known.kind != SPROF_CONTENT_NUMBER)
        return known;
    if (is_null(known) && other.kind != SPROF_CONTENT_NUMBER)
        return other;
    const char *variable;
    if (known.kind != other.kind || known.offset != other.offset) {
        known = sprof_typed_content(data, known, &variable);
        other = sprof_typed_content(data, other, &variable);
    }
    if (known.kind == other.kind)
        return known.kind == SPROF_CONTENT_POINTER ? meet_pointers(known, other)
                                                   : meet_alike(known, other);
    return sprof_unknown_content(SPROF_MAX(known.status, other.status));
}

struct sprof_content sprof_refine_content(struct sprof_module_data *data,
                                          struct sprof_content followed,
                                          struct sprof_content declared)
{
    /* Where LLVM has made an index of a pointer, it may still give that as the pointer's place. */
    if ((followed.kind == SPROF_CONTENT_FRAME && followed.origin) || is_counter(followed))
        return followed;
    const char *variable;
    struct sprof_content typed = sprof_typed_content(data, followed, &variable);
    if (declared.kind != SPROF_CONTENT_POINTER) {
        if (declared.status == SPROF_FIELD_CONFLICT && !variable)
            return declared;
        if (followed.kind == SPROF_CONTENT_NUMBER && followed.stride)
            followed.status = SPROF_FIELD_UNTYPED;
        return followed;
    }
    if (typed.kind != SPROF_CONTENT_POINTER)
        return declared;
    int64_t size = (int64_t)declared.type->size;
    int64_t distance = (int64_t)(typed.offset - declared.offset);
    if (sprof_is_same_type(typed.type, declared.type) && size > 0 && distance % size == 0) {
        if (distance == 0 && typed.stride == 0)
            return followed;
        declared.cast_from = typed.cast_from;
        declared.walks = typed.stride % size == 0;
        declared.stride = declared.walks ? common_stride(size, 0) : 0;
        return declared;
    }
    if (encloses(typed, declared))
        return followed;
    if (declared.offset != 0)
        return encloses(declared, typed) ? cast(typed, declared) : followed;
    struct sprof_spot spot = sprof_spot_of(typed);
    return sprof_is_simple_type(declared.type) && sprof_settle(&spot, 0) == SPROF_FIELD_NAMED &&
                   spot.type->kind == SPROF_TYPE_RECORD
               ? followed
               : cast(typed, declared);
}

/* How much a declaration says. */
static int weight_of(struct sprof_content declared)
{
    if (declared.kind != SPROF_CONTENT_POINTER)
        return declared.status == SPROF_FIELD_CONFLICT ? 5 : 0;
    if (declared.offset != 0)
        return 1;
    if (sprof_is_simple_type(declared.type))
        return declared.type->size == 1 ? 2 : 3;
    return 4;
}

struct sprof_content sprof_join_declarations(struct sprof_content a, struct sprof_content b)
{
    bool are_pointers = a.kind == SPROF_CONTENT_POINTER && b.kind == SPROF_CONTENT_POINTER;
    if (are_pointers && encloses(a, b))
        return a;
    if (are_pointers && encloses(b, a))
        return cast(a, b);
    if (!are_pointers || weight_of(a) != weight_of(b))
        return weight_of(a) >= weight_of(b) ? a : b;
    /* Such as a signed and an unsigned view of the same numbers. */
    if (sprof_is_simple_type(a.type) && a.type->size == b.type->size)
        return a;
    return sprof_unknown_content(a.offset ? SPROF_FIELD_NO_VARIABLE : SPROF_FIELD_CONFLICT);
}
