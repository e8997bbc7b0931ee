#include "field/members.h"

#include "resolve/names.h"

enum {
    MAX_JOINED = 4,
    MAX_LISTED = 2000,
    MAX_VISITS = 1 << 14 /* since unions of unions multiply */
};

static uint64_t wrapped(int64_t offset, uint64_t size)
{
    int64_t rest = offset % (int64_t)size;
    return (uint64_t)(rest < 0 ? rest + (int64_t)size : rest);
}

static uint64_t end_of(const struct sprof_type *record, const struct sprof_type_member *member)
{
    bool is_last = member == &record->members.items[record->members.count - 1];
    return is_last && record->is_open ? UINT64_MAX : member->offset + member->size;
}

static bool touches(const struct sprof_type *record, const struct sprof_type_member *member,
                    uint64_t offset, uint64_t size)
{
    return SPROF_MAX(member->offset, offset) < SPROF_MIN(end_of(record, member), offset + size);
}

/* Compilers fold the constant of `a[i - 1]` into the offset, which then lies in what comes before
 * the array. So an offset in the latter half of an array may not mean that array. */
static bool can_index(const struct sprof_type *array, uint64_t offset, bool walks)
{
    return walks || array->is_open ||
           offset / array->element->size * 2 * array->element->size < array->size;
}

/* Whether arrays account for the stride. */
static bool explains(const struct sprof_type *type, uint64_t offset, uint64_t stride, bool walks,
                     unsigned *visits)
{
    if (type->kind == SPROF_TYPE_ARRAY) {
        const struct sprof_type *element = type->element;
        return can_index(type, offset, walks) &&
               (stride % element->size == 0 || sprof_is_simple_type(element) ||
                explains(element, offset % element->size, stride, walks, visits));
    }
    for (size_t i = 0; i < type->members.count; i++) {
        const struct sprof_type_member *member = &type->members.items[i];
        if (member->name && touches(type, member, offset, 1) && ++*visits < MAX_VISITS &&
            explains(member->type, offset - member->offset, stride, walks, visits))
            return true;
    }
    return false;
}

bool sprof_is_indexable(struct sprof_spot spot)
{
    return explains(spot.type, (uint64_t)spot.offset, spot.stride, spot.walks, &(unsigned){0});
}

static enum sprof_field_status settle_simple(struct sprof_spot *spot, uint64_t size)
{
    uint64_t unit = spot->type->size;
    /* Anything may be read through a pointer to bytes, and a compiler may read just one of them. */
    if (unit == 1 && (size > 1 || (spot->stride > 0 && spot->stride % sizeof(uint64_t) == 0)))
        return SPROF_FIELD_CAST;
    if (spot->stride % unit != 0 && size != unit)
        return SPROF_FIELD_INDEXED;
    spot->offset = (int64_t)wrapped(spot->offset, unit);
    spot->stride = 0;
    return spot->offset > 0 && (uint64_t)spot->offset + size > unit ? SPROF_FIELD_CAST
                                                                    : SPROF_FIELD_NAMED;
}

static bool is_within(const struct sprof_type *type, int64_t offset)
{
    return offset >= 0 && ((uint64_t)offset < type->size || type->is_open);
}

static enum sprof_field_status settle_array(struct sprof_spot *spot, uint64_t size)
{
    const struct sprof_type *array = spot->type;
    if (!spot->walks && !is_within(array, spot->offset))
        return SPROF_FIELD_CAST;
    if (spot->stride && !can_index(array, (uint64_t)spot->offset, spot->walks))
        return SPROF_FIELD_INDEXED;
    spot->type = array->element;
    spot->offset = (int64_t)wrapped(spot->offset, spot->type->size);
    if (spot->stride % spot->type->size == 0 || sprof_is_simple_type(spot->type))
        spot->stride = 0;
    /* An access that runs on into the next element is no cast. */
    return sprof_settle(spot, SPROF_MIN(size, spot->type->size - (uint64_t)spot->offset));
}

enum sprof_field_status sprof_settle(struct sprof_spot *spot, uint64_t size)
{
    const struct sprof_type *type = spot->type;
    if (type->kind == SPROF_TYPE_OPAQUE)
        return SPROF_FIELD_UNTYPED;
    if (type->kind == SPROF_TYPE_ARRAY)
        return settle_array(spot, size);
    if (type->kind != SPROF_TYPE_RECORD)
        return settle_simple(spot, size);
    bool is_in_array = type->size > 0 && spot->stride > 0 && spot->stride % type->size == 0;
    if (is_in_array && spot->walks && !is_within(type, spot->offset))
        spot->offset = (int64_t)wrapped(spot->offset, type->size);
    if (!is_within(type, spot->offset) ||
        (!is_in_array && size > 0 && !is_within(type, spot->offset + (int64_t)size - 1)))
        return SPROF_FIELD_CAST;
    if (spot->stride && !is_in_array && !sprof_is_indexable(*spot))
        return SPROF_FIELD_INDEXED;
    spot->stride = 0;
    return SPROF_FIELD_NAMED;
}

static bool holds(const struct sprof_type *outer, uint64_t offset, const struct sprof_type *inner,
                  unsigned *visits)
{
    if (offset == 0 && sprof_is_same_type(outer, inner))
        return true;
    if (outer->kind == SPROF_TYPE_ARRAY)
        return holds(outer->element, offset % outer->element->size, inner, visits);
    for (size_t i = 0; i < outer->members.count; i++) {
        const struct sprof_type_member *member = &outer->members.items[i];
        if (touches(outer, member, offset, 1) && ++*visits < MAX_VISITS &&
            holds(member->type, offset - member->offset, inner, visits))
            return true;
    }
    return false;
}

bool sprof_spot_holds(struct sprof_spot spot, const struct sprof_type *inner)
{
    return sprof_settle(&spot, 0) == SPROF_FIELD_NAMED &&
           holds(spot.type, (uint64_t)spot.offset, inner, &(unsigned){0});
}

static const struct sprof_type_member *first_member_at(const struct sprof_type *record,
                                                       uint64_t offset)
{
    for (size_t i = 0; i < record->members.count; i++)
        if (record->members.items[i].name && touches(record, &record->members.items[i], offset, 1))
            return &record->members.items[i];
    return NULL;
}

static bool is_inner_step(const struct sprof_type *type, uint64_t from, uint64_t to)
{
    if (type->kind == SPROF_TYPE_ARRAY) {
        uint64_t unit = type->element->size;
        return from % unit == to % unit || sprof_is_simple_type(type->element) ||
               is_inner_step(type->element, from % unit, to % unit);
    }
    const struct sprof_type_member *member = first_member_at(type, from);
    return member && member == first_member_at(type, to) &&
           is_inner_step(member->type, from - member->offset, to - member->offset);
}

bool sprof_is_step(struct sprof_type *type, int64_t from, int64_t to)
{
    if (sprof_is_simple_type(type))
        return true;
    if (!is_within(type, from) && !is_within(type, to))
        return false;
    uint64_t unit = type->kind == SPROF_TYPE_ARRAY ? type->element->size : type->size;
    if (unit > 0 && wrapped(from, unit) == wrapped(to, unit) &&
        (type->kind == SPROF_TYPE_ARRAY || !type->is_open))
        return true;
    return is_within(type, from) && is_within(type, to) &&
           is_inner_step(type, (uint64_t)from, (uint64_t)to);
}

/* Of a union, the pointers must agree; its other members are not used as addresses. */
static struct sprof_type *pointee_in(struct sprof_types *types, struct sprof_type *type,
                                     uint64_t offset, unsigned *visits)
{
    if (type->kind == SPROF_TYPE_POINTER)
        return offset == 0 ? sprof_type_target(types, type) : NULL;
    if (type->kind == SPROF_TYPE_ARRAY)
        return pointee_in(types, type->element, offset % type->element->size, visits);
    struct sprof_type *found = NULL;
    for (size_t i = 0; i < type->members.count; i++) {
        const struct sprof_type_member *member = &type->members.items[i];
        if (!member->name || !touches(type, member, offset, 1))
            continue;
        struct sprof_type *next =
            ++*visits < MAX_VISITS
                ? pointee_in(types, member->type, offset - member->offset, visits)
                : &types->opaque;
        if (found && next && !sprof_is_same_type(found, next))
            return &types->opaque;
        found = next ? next : found;
    }
    return found && type->erased.addr ? sprof_type_of(types, &type->erased) : found;
}

struct sprof_type *sprof_pointee_at(struct sprof_types *types, struct sprof_spot spot)
{
    return pointee_in(types, spot.type, (uint64_t)spot.offset, &(unsigned){0});
}

/* The members of a record that an access touches. */
struct touched {
    const struct sprof_type_member *first[MAX_JOINED];
    const struct sprof_type_member *last;
    size_t count;
    uint64_t start;
    uint64_t end;
    bool overlap;
};

static struct touched find_touched(const struct sprof_type *record, uint64_t offset, uint64_t size)
{
    struct touched touched = {.start = UINT64_MAX};
    for (size_t i = 0; i < record->members.count; i++) {
        const struct sprof_type_member *member = &record->members.items[i];
        if (!member->name || !touches(record, member, offset, size))
            continue;
        touched.overlap |= touched.count > 0 && member->offset < touched.end &&
                           member->offset + member->size > touched.start &&
                           !(member->bits && touched.last->bits);
        if (touched.count < MAX_JOINED)
            touched.first[touched.count] = member;
        touched.count++;
        touched.last = member;
        touched.start = SPROF_MIN(touched.start, member->offset);
        touched.end = SPROF_MAX(touched.end, member->offset + member->size);
    }
    return touched;
}

void sprof_enter_part(struct sprof_spot *spot, uint64_t start, uint64_t size)
{
    const struct sprof_type *whole = spot->type;
    for (size_t i = 0; !whole->is_union && i < whole->members.count; i++) {
        const struct sprof_type_member *part = &whole->members.items[i];
        uint64_t offset = (uint64_t)spot->offset - part->offset;
        if (part->type->kind != SPROF_TYPE_RECORD || part->type->is_union ||
            start - part->offset >= part->size || offset >= part->size ||
            size > part->size - offset || find_touched(part->type, offset, size).count == 0)
            continue;
        *spot = (struct sprof_spot){.type = part->type, .offset = (int64_t)offset};
        sprof_enter_part(spot, start - part->offset, size);
        return;
    }
}

static void append_step(struct sprof_name *path, const char *name)
{
    if (path->length > 0)
        sprof_name_append_text(path, ".");
    sprof_name_append_text(path, name);
}

static void append_joined(struct sprof_name *path, const struct touched *touched)
{
    const char *joint = touched->overlap ? "|" : "+";
    append_step(path, touched->first[0]->name);
    for (size_t i = 1; touched->count <= MAX_JOINED && i + 1 < touched->count; i++) {
        sprof_name_append_text(path, joint);
        sprof_name_append_text(path, touched->first[i]->name);
    }
    if (touched->count > MAX_JOINED) {
        sprof_name_append_text(path, joint);
        sprof_name_append_text(path, "...");
    }
    sprof_name_append_text(path, joint);
    sprof_name_append_text(path, touched->last->name);
}

/* Goes down while the access is within one member. False when it touches only padding. */
static bool descend(const struct sprof_type *type, uint64_t offset, uint64_t size,
                    struct sprof_name *path, struct sprof_field *field)
{
    if (type->kind == SPROF_TYPE_ARRAY) {
        offset %= type->element->size;
        return type->element->kind != SPROF_TYPE_RECORD || offset + size > type->element->size ||
               descend(type->element, offset, size, path, field);
    }
    if (type->kind != SPROF_TYPE_RECORD)
        return true;
    struct touched touched = find_touched(type, offset, size);
    if (touched.count == 0)
        return false;
    bool is_whole = offset == 0 && size >= type->size;
    if (touched.count > 1 && path->length > 0 && (type->is_union || is_whole))
        return true;
    field->offset += touched.start;
    field->size = touched.end - touched.start;
    if (touched.count > 1) {
        append_joined(path, &touched);
        return true;
    }
    append_step(path, touched.last->name);
    uint64_t start = SPROF_MAX(offset, touched.start);
    return descend(touched.last->type, start - touched.start, offset + size - start, path, field);
}

struct sprof_field sprof_name_spot(struct sprof_types *types, struct sprof_field_names *names,
                                   struct sprof_spot spot, uint64_t size)
{
    struct sprof_type *type = spot.type;
    struct sprof_field field = {.status = SPROF_FIELD_NAMED, .size = type->size};
    struct sprof_name path;
    sprof_name_clear(&path);
    bool spans_objects = !is_within(type, spot.offset + (int64_t)size - 1);
    if (!spans_objects && !descend(type, (uint64_t)spot.offset, size, &path, &field))
        return (struct sprof_field){.status = SPROF_FIELD_CAST};
    field.path = sprof_field_string(names, path.text);
    field.layout = sprof_field_layout(
        names, (struct sprof_type_layout){.name = sprof_type_name(types, type),
                                          .size = type->size,
                                          .fingerprint = type->fingerprint,
                                          .is_record = type->kind == SPROF_TYPE_RECORD,
                                          .types = types,
                                          .type = type});
    return field.layout ? field : (struct sprof_field){.status = SPROF_FIELD_NO_DEBUG_INFO};
}

static void list_record(struct sprof_field_names *names, struct sprof_type_layout *layout,
                        const struct sprof_type *record, uint64_t offset, struct sprof_name *path)
{
    size_t length = path->length;
    for (size_t i = 0; i < record->members.count; i++) {
        const struct sprof_type_member *member = &record->members.items[i];
        struct sprof_type *type = member->type;
        if (!member->name || (member->size == 0 && !type->is_open))
            continue;
        append_step(path, member->name);
        if (type->kind == SPROF_TYPE_RECORD && !type->is_union && type->members.count > 0 &&
            layout->members.count < MAX_LISTED) {
            list_record(names, layout, type, offset + member->offset, path);
        } else {
            struct sprof_layout_member listed = {
                sprof_field_string(names, path->text),
                sprof_field_string(names, sprof_type_name(layout->types, type)),
                offset + member->offset, member->size, member->bits};
            names->failed |=
                listed.path && listed.type && !sprof_vec_push(&layout->members, listed);
        }
        path->length = length;
        path->text[length] = '\0';
    }
}

void sprof_list_members(struct sprof_field_names *names, struct sprof_type_layout *layout)
{
    if (!layout->type)
        return;
    struct sprof_name path;
    sprof_name_clear(&path);
    list_record(names, layout, layout->type, 0, &path);
    layout->type = NULL;
    /* Stable, so that bit-fields and the members of a union stay as they were declared. */
    struct sprof_layout_member *members = layout->members.items;
    for (size_t i = 1; i < layout->members.count; i++) {
        struct sprof_layout_member member = members[i];
        size_t at = i;
        for (; at > 0 && members[at - 1].offset > member.offset; at--)
            members[at] = members[at - 1];
        members[at] = member;
    }
}
