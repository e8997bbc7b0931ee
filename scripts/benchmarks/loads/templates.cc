// Keeps g++ -O2 busy for a few seconds.
#include <future>
#include <map>
#include <regex>
#include <sstream>

std::string count_matches(const std::string &text, const std::string &pattern)
{
    std::map<std::string, int> counts;
    const std::regex expression(pattern);
    for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end;
         ++match)
        counts[match->str()]++;
    std::ostringstream out;
    for (const auto &count : counts)
        out << count.first << ' ' << std::async([&] { return count.second; }).get() << '\n';
    return out.str();
}
