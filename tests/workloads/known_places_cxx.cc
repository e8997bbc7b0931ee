/* As known_places.c, in C++. The names are short ones, with "_" for a space. */
#include "known_places.h"

namespace shapes
{
template <typename T> struct box {
    __attribute__((always_inline)) static void open(const trail *outer)
    {
        CALL_AS("shapes::box<...>::open(trail_const*)", mark, outer);
    }

    SEPARATE bool operator<(const box &) const
    {
        CALL_AS("shapes::box<...>::operator<(...)_const", open, nullptr);
        return false;
    }
};

namespace
{
INLINED void local(const trail *outer)
{
    CALL_AS("shapes::(anonymous_namespace)::local", mark, outer);
}
} // namespace

static SEPARATE void draw()
{
    auto lambda = [](const trail *outer) __attribute__((always_inline))
    {
        CALL_AS("shapes::draw::{lambda}::operator()", local, outer);
    };
    CALL_AS("shapes::draw", lambda, nullptr);
}
} // namespace shapes

int main()
{
    shapes::draw();
    shapes::box<int (*)(char)> box;
    return box < box;
}
