#include "push/server.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "message.h"
#include "push/route.h"
#include "sprof/pyroscope.h"
#include "support/clock.h"
#include "support/vec.h"

#define FIRST_RETRY_NS SPROF_NS_PER_S
#define LONGEST_RETRY_NS (300 * SPROF_NS_PER_S)

/* Only these words tell this refusal from the others. They follow the labels. */
#define WRONG_TIME "outside of ingestion window"

enum {
    SHOWN_REPLY_SIZE = 255
};

struct reply {
    char start[128 << 10];
    size_t size;
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool set_route(struct server *server, struct sprof_error *error)
{
    const char *plain_http = setting("SPROF_PUSH_PLAIN_HTTP");
    struct route_request request = {
        .url = server->url,
        .has_credentials = setting("SPROF_PUSH_TOKEN") || setting("SPROF_PUSH_USER") ||
                           setting("SPROF_PUSH_PASSWORD"),
        .allows_plain_http = plain_http && strcmp(plain_http, "1") == 0};
    enum route route = choose_route(request, error);
    /* A redirect would lead off the route. */
    curl_easy_setopt(server->curl, CURLOPT_FOLLOWLOCATION, 0L);
    if (route == ROUTE_DIRECT && curl_easy_setopt(server->curl, CURLOPT_PROXY, "") != CURLE_OK)
        return sprof_out_of_memory(error);
    return route != ROUTE_REFUSED;
}

static bool set_endpoint(struct server *server, struct sprof_error *error)
{
    const char *path = strstr(server->url, SPROF_PYROSCOPE_PATH);
    size_t length = path ? (size_t)(path - server->url) : strlen(server->url);
    length -= server->url[length - 1] == '/';
    char *endpoint;
    if (asprintf(&endpoint, "%.*s" SPROF_PYROSCOPE_PATH, (int)length, server->url) < 0)
        return sprof_out_of_memory(error);
    CURLcode result = curl_easy_setopt(server->curl, CURLOPT_URL, endpoint);
    free(endpoint);
    return result == CURLE_OK || sprof_out_of_memory(error);
}

static bool add_header(struct server *server, const char *start, const char *value, int length)
{
    char *line;
    if (asprintf(&line, "%s%.*s", start, length, value) < 0)
        return false;
    struct curl_slist *headers = curl_slist_append(server->headers, line);
    free(line);
    server->headers = headers ? headers : server->headers;
    return headers != NULL;
}

/* A value read from a file often ends in a line break, which is dropped. */
static bool add_header_from(struct server *server, const char *start, const char *variable,
                            struct sprof_error *error)
{
    const char *value = setting(variable);
    if (!value)
        return true;
    size_t length = strcspn(value, "\r\n");
    if (value[length + strspn(value + length, "\r\n")] != '\0')
        return sprof_fail(error, "%s holds more than one line", variable);
    return add_header(server, start, value, (int)length) || sprof_out_of_memory(error);
}

static size_t keep_reply(char *bytes, size_t size, size_t count, void *context)
{
    struct reply *reply = context;
    size_t kept = SPROF_MIN(size * count, sizeof(reply->start) - 1 - reply->size);
    memcpy(reply->start + reply->size, bytes, kept);
    reply->size += kept;
    reply->start[reply->size] = '\0';
    return size * count;
}

static int is_past_deadline(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                            curl_off_t sent)
{
    (void)to_get, (void)got, (void)to_send, (void)sent;
    uint64_t deadline_ns = ((struct server *)context)->deadline_ns;
    return deadline_ns != 0 && sprof_clock_ns(CLOCK_MONOTONIC) > deadline_ns;
}

static void set_options(struct server *server, uint64_t timeout_ns)
{
    CURL *curl = server->curl;
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, server->headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "sprof/" SPROF_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(timeout_ns / SPROF_NS_PER_MS) + 1);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_past_deadline);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, server);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_USERNAME, setting("SPROF_PUSH_USER"));
    curl_easy_setopt(curl, CURLOPT_PASSWORD, setting("SPROF_PUSH_PASSWORD"));
    if (setting("SPROF_PUSH_CA_FILE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, setting("SPROF_PUSH_CA_FILE"));
}

bool server_open(struct server *server, const char *url, uint64_t timeout_ns,
                 struct sprof_error *error)
{
    *server = (struct server){.url = url, .curl = curl_easy_init()};
    if (!server->curl || !add_header(server, "Content-Type: application/json", "", 0) ||
        !add_header(server, "Expect:", "", 0))
        return sprof_out_of_memory(error);
    if (!set_route(server, error) || !set_endpoint(server, error) ||
        !add_header_from(server, "Authorization: Bearer ", "SPROF_PUSH_TOKEN", error) ||
        !add_header_from(server, "X-Scope-OrgID: ", "SPROF_PUSH_TENANT", error))
        return false;
    set_options(server, timeout_ns);
    return true;
}

void server_close(struct server *server)
{
    curl_easy_cleanup(server->curl);
    curl_slist_free_all(server->headers);
    free(server->late_body);
    free(server->redated_body);
}

/* Up to a quarter more at random, so that a fleet does not come back all at once. */
static void back_off(struct server *server)
{
    curl_off_t asked_s = 0;
    curl_easy_getinfo(server->curl, CURLINFO_RETRY_AFTER, &asked_s);
    uint64_t asked_ns =
        SPROF_MIN((uint64_t)asked_s, LONGEST_RETRY_NS / SPROF_NS_PER_S) * SPROF_NS_PER_S;
    uint64_t delay_ns = server->retry_delay_ns ? 2 * server->retry_delay_ns : FIRST_RETRY_NS;
    delay_ns = SPROF_MAX(asked_ns, SPROF_MIN(delay_ns, LONGEST_RETRY_NS));
    uint64_t chance;
    if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) == sizeof(chance))
        delay_ns += chance % (delay_ns / 4);
    server->retry_delay_ns = delay_ns;
}

static enum server_answer judge_status(long status)
{
    if (status == 200 || status == 204)
        return SERVER_TOOK_IT;
    if (status == 429)
        return SERVER_LIMITS_IT;
    if (status == 408 || status >= 500)
        return SERVER_BUSY;
    return status == 400 || status == 413 || status == 422 ? SERVER_REFUSED_IT : SERVER_SHUTS_OUT;
}

static enum server_answer post(struct server *server, const char *body, struct reply *reply,
                               struct sprof_error *error)
{
    reply->size = 0;
    reply->start[0] = '\0';
    curl_easy_setopt(server->curl, CURLOPT_WRITEDATA, reply);
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, body);
    CURLcode result = curl_easy_perform(server->curl);
    long status = 0;
    curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);

    enum server_answer answer = judge_status(status);
    if (result != CURLE_OK) {
        bool distrusted =
            result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE;
        answer = distrusted ? SERVER_SHUTS_OUT : SERVER_BUSY;
        sprof_error_set(error, "cannot push to %s: %s%s", server->url, curl_easy_strerror(result),
                        distrusted ? "; SPROF_PUSH_CA_FILE names the certificates to trust" : "");
    } else if (answer != SERVER_TOOK_IT) {
        sprof_error_set(error, "%s answered %ld: %.*s%s", server->url, status,
                        (int)SPROF_MIN(strcspn(reply->start, "\r\n"), SHOWN_REPLY_SIZE),
                        reply->start,
                        status == 401 || status == 403
                            ? "; check SPROF_PUSH_TOKEN, SPROF_PUSH_USER, SPROF_PUSH_PASSWORD and "
                              "SPROF_PUSH_TENANT"
                            : "");
    }
    return answer;
}

static bool redate(struct server *server, const char *body)
{
    if (server->redated_ns == 0)
        notice("%s refuses profiles from too long ago or ahead: they are sent with the present "
               "time, and their true day in the label " SPROF_PYROSCOPE_DAY_LABEL,
               server->url);
    /* Of the profiles with the same labels and time, the server keeps one. */
    server->redated_ns =
        SPROF_MAX(sprof_clock_ns(CLOCK_REALTIME), server->redated_ns + SPROF_NS_PER_MS);
    free(server->late_body);
    free(server->redated_body);
    server->redated_body = sprof_pyroscope_redate(body, server->redated_ns);
    server->late_body = server->redated_body ? strdup(body) : NULL;
    return server->redated_body != NULL;
}

enum server_answer server_post(struct server *server, const char *body, struct sprof_error *error)
{
    struct reply reply;
    bool is_late = server->late_body && strcmp(server->late_body, body) == 0;
    enum server_answer answer = post(server, is_late ? server->redated_body : body, &reply, error);
    if (answer == SERVER_REFUSED_IT && strstr(reply.start, WRONG_TIME) && redate(server, body))
        answer = post(server, server->redated_body, &reply, error);
    if (answer == SERVER_TOOK_IT || answer == SERVER_REFUSED_IT)
        server->retry_delay_ns = 0;
    else
        back_off(server);
    return answer;
}
