#include <algorithm>
#include <functional>
#include <vector>

static std::vector<int> numbers(20000);

extern "C" void sort_numbers()
{
    std::sort(numbers.begin(), numbers.end(), std::greater<int>()); /* SORTING */
}
