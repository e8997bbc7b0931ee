/* It needs no C++ library, so that it can be built for the guest. */
#include "pages.h"
#include "shapes.h"

namespace store
{

struct Empty {
};

struct Named {
    long name;
};

struct Counted {
    long count;
    void add()
    {
        count = 1;
    }
};

struct Item : Empty, Named, Counted {
    static long made;
    long price;
    APART void set_price(long amount)
    {
        price = amount;
    }
};

template <typename T> struct Box {
    struct Lid {
        T label;
    };
    char kind;
    T value;
    Lid lid;
};

template <typename T> class Span
{
  public:
    Span(T *first, long count) : first_(first), last_(first + count)
    {
    }
    T *begin() const
    {
        return first_;
    }
    T *end() const
    {
        return last_;
    }

  private:
    T *first_;
    T *last_;
};

struct alignas(PAGE) Shelf {
    long width;
    long load;
};

APART void add_item(Item &item)
{
    item.add();
}

APART void add_counted(Counted *counted)
{
    counted->add();
}

template <typename T> APART void fill(Box<T> &box)
{
    box.value = 1;
}

APART void label(Box<unsigned char> *box)
{
    auto write = [box](unsigned char label) { box->lid.label = label; };
    write(3);
}

APART long total_load(Span<Shelf> shelves)
{
    long total = 0;
    for (const Shelf &shelf : shelves)
        total += shelf.load;
    return total;
}

APART void paint(geometry::Shape *shape)
{
    shape->colour = 2;
}

template <typename T> T *fresh(long count = 1)
{
    return static_cast<T *>(fresh_pages(count));
}

} // namespace store

#define TIMES(count) for (long i = opaque(count); i > 0; i--)

int main()
{
    using namespace store;
    TIMES(61) add_item(*fresh<Item>());
    TIMES(59) add_counted(fresh<Item>());
    TIMES(53) fresh<Item>()->set_price(i);
    TIMES(47) fill(*fresh<Box<int>>());
    TIMES(43) fill(*fresh<Box<double>>());
    TIMES(41) label(fresh<Box<unsigned char>>());
    TIMES(37) paint(fresh<geometry::Shape>());
    return static_cast<int>(total_load({fresh<Shelf>(31), opaque(31)}));
}
