#include "shapes.h"

long geometry::Shape::area() const
{
    return sides;
}
