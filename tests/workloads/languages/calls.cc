// Overloads and instances whose short names would collide, and a template over a function pointer.
#define SPIN                                                                                       \
    for (volatile int i = 0; i < 15000000; i = i + 1) {                                            \
    }

namespace n
{
template <typename T> struct W {
};

template <typename T> struct V {
    __attribute__((noipa)) static void f(int)
    {
        SPIN
    }
};

template <typename T> struct Lone {
    __attribute__((noipa)) static void g(unsigned long long, unsigned long long)
    {
        SPIN
    }
};
} // namespace n

__attribute__((noipa)) void h(int)
{
    SPIN
}
__attribute__((noipa)) void h(double)
{
    SPIN
}

int main()
{
    n::V<void (*)(int)>::f(0);
    n::V<n::W<char>>::f(0);
    n::Lone<int>::g(0, 0);
    h(0);
    h(0.0);
    return 0;
}
