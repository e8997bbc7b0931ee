#include "symbolize/addresses.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "message.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    BATCH_SIZE = 64 * 1024,
    READ_SIZE = 64 * 1024,
    MAX_NOTICES = 10
};

bool parse_address(const char *text, size_t length, uint64_t *address)
{
    const char *end = text + length;
    while (text < end && isspace((unsigned char)*text))
        text++;
    while (text < end && isspace((unsigned char)end[-1]))
        end--;
    if (end - text > 2 && strncasecmp(text, "0x", 2) == 0)
        text += 2;
    *address = 0;
    for (const char *at = text; at < end; at++) {
        int digit = tolower((unsigned char)*at);
        if (!isxdigit(digit) || *address > UINT64_MAX / 16)
            return false;
        *address = *address * 16 + (unsigned)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return text < end;
}

static void refuse_line(struct address_reader *reader, const char *text, size_t length)
{
    if (++reader->bad_lines > MAX_NOTICES)
        return;
    if (memchr(text, '\0', length))
        notice("line %" PRIu64 " holds a NUL byte: give addresses as ASCII or UTF-8 text",
               reader->lines);
    else
        notice("line %" PRIu64 ": \"%.60s\" is not an address: give one hexadecimal number a line",
               reader->lines, text);
}

static bool end_line(struct address_reader *reader, address_list *batch)
{
    bool is_whole = reader->length <= MAX_ADDRESS_LINE;
    size_t length = SPROF_MIN(reader->length, MAX_ADDRESS_LINE);
    reader->line[length] = '\0';
    reader->length = 0;
    reader->lines++;
    const char *text = reader->line;
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) {
        text += strlen(BYTE_ORDER_MARK);
        length -= strlen(BYTE_ORDER_MARK);
    }
    uint64_t address;
    if (is_whole && parse_address(text, length, &address))
        return sprof_vec_push(batch, address);
    if (is_whole && strspn(text, " \t\f\v") == length)
        return true;
    refuse_line(reader, text, length);
    return sprof_vec_push(batch, 0);
}

static bool take_bytes(struct address_reader *reader, const char *bytes, size_t size,
                       address_list *batch)
{
    for (const char *at = bytes; at < bytes + size; at++) {
        bool is_line_end = *at == '\r' || *at == '\n';
        if (!is_line_end)
            reader->line[SPROF_MIN(reader->length, MAX_ADDRESS_LINE)] = *at;
        reader->length += !is_line_end;
        if (is_line_end && !(*at == '\n' && reader->after_return) && !end_line(reader, batch))
            return false;
        reader->after_return = *at == '\r';
    }
    return true;
}

static bool await_input(int timeout_ms)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, timeout_ms) != 0;
}

bool read_addresses(struct address_reader *reader, address_list *batch)
{
    batch->count = 0;
    while (!reader->at_end && batch->count < BATCH_SIZE && await_input(batch->count ? 0 : -1)) {
        char bytes[READ_SIZE];
        ssize_t size = read(STDIN_FILENO, bytes, sizeof(bytes));
        if (size < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        reader->at_end = size == 0;
        if (size < 0 || !take_bytes(reader, bytes, (size_t)size, batch))
            return false;
    }
    return !reader->at_end || end_line(reader, batch);
}
