#ifndef SPROF_WORKLOADS_SHAPES_H
#define SPROF_WORKLOADS_SHAPES_H

namespace geometry
{

/* Only the unit that defines area() describes this class. */
struct Shape {
    virtual long area() const;
    long sides;
    long colour;
};

} // namespace geometry

#endif
