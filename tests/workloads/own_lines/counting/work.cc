#include <cstring>
#include <map>
#include <string>

static std::map<std::string, long> counts;
char memory[8 << 20];

extern "C" void count_words()
{
    for (int i = 0; i < 4000; i++)
        counts[std::to_string(i)]++; /* COUNTING */
}

extern "C" void clear_memory()
{
    std::memset(memory, 0, sizeof(memory)); /* CLEARING */
}
