#include "analysis/sharing.h"

#include "sprof/sample.h"

uint64_t sprof_line_bytes(uint64_t offset, uint64_t size)
{
    return (size < SPROF_CACHE_LINE_SIZE ? (UINT64_C(1) << size) - 1 : UINT64_MAX) << offset;
}

void sprof_line_add_user(struct sprof_line_users *users, struct sprof_line_use use)
{
    users->by_several.touched |= users->by_any.touched & use.touched;
    users->by_several.written |= users->by_any.written & use.written;
    users->by_any.touched |= use.touched;
    users->by_any.written |= use.written;
}

static enum sprof_sharing judge_access(const struct sprof_line_users *users,
                                       struct sprof_line_use own, uint64_t bytes)
{
    uint64_t others_write = users->by_several.written | (users->by_any.written & ~own.written);
    uint64_t others_touch = users->by_several.touched | (users->by_any.touched & ~own.touched);
    if ((others_write & bytes) || (others_touch & own.written & bytes))
        return SPROF_SHARING_TRUE;
    if (others_write)
        return SPROF_SHARING_FALSE;
    if (others_touch & bytes)
        return SPROF_SHARING_LIKELY_TRUE;
    return others_touch ? SPROF_SHARING_LIKELY_FALSE : SPROF_SHARING_UNKNOWN;
}

static bool is_proved(enum sprof_sharing sharing)
{
    return sharing >= SPROF_SHARING_FALSE && sharing <= SPROF_SHARING_BOTH;
}

enum sprof_sharing sprof_judge_sharing(enum sprof_sharing so_far,
                                       const struct sprof_line_users *users,
                                       struct sprof_line_use own, uint64_t bytes)
{
    enum sprof_sharing next = judge_access(users, own, bytes);
    if (is_proved(so_far) != is_proved(next))
        return is_proved(next) ? next : so_far;
    if (is_proved(next))
        return next == so_far ? next : SPROF_SHARING_BOTH;
    return next > so_far ? next : so_far;
}
