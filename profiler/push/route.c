#include "push/route.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

/* As libcurl reads it, since that is who connects. What is absent is NULL. */
struct url {
    char *scheme;
    char *user;
    char *password;
    char *host;
};

static struct url parse_url(const char *text)
{
    struct url url = {0};
    CURLU *parts = curl_url();
    if (parts && curl_url_set(parts, CURLUPART_URL, text, 0) == CURLUE_OK) {
        curl_url_get(parts, CURLUPART_SCHEME, &url.scheme, 0);
        curl_url_get(parts, CURLUPART_USER, &url.user, 0);
        curl_url_get(parts, CURLUPART_PASSWORD, &url.password, 0);
        curl_url_get(parts, CURLUPART_HOST, &url.host, 0);
    }
    curl_url_cleanup(parts);
    return url;
}

/* Any other name may resolve elsewhere by the time of a request. */
static bool is_loopback(const char *host)
{
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

static bool check_url(const struct url *url, const char *text, struct sprof_error *error)
{
    if (url->user || url->password)
        return sprof_fail(error, "other users can read a command line: put the credentials in "
                                 "SPROF_PUSH_USER and SPROF_PUSH_PASSWORD, not in the URL");
    if (!url->scheme || !url->host || strpbrk(text, "?#") ||
        (strcmp(url->scheme, "http") != 0 && strcmp(url->scheme, "https") != 0))
        return sprof_fail(error, "give the server's URL as http://HOST:PORT or https://HOST:PORT, "
                                 "with a path if it has one");
    return true;
}

static enum route route_to(const struct url *url, struct route_request request,
                           struct sprof_error *error)
{
    if (!check_url(url, request.url, error))
        return ROUTE_REFUSED;
    /* TLS passes through a proxy unread. */
    if (!request.has_credentials || request.allows_plain_http || strcmp(url->scheme, "https") == 0)
        return ROUTE_ANY;
    if (is_loopback(url->host))
        return ROUTE_DIRECT;
    sprof_error_set(error,
                    "anyone on the way to %s could read the credentials: use https://, or set "
                    "SPROF_PUSH_PLAIN_HTTP=1 if you trust that network",
                    url->host);
    return ROUTE_REFUSED;
}

enum route choose_route(struct route_request request, struct sprof_error *error)
{
    struct url url = parse_url(request.url);
    enum route route = route_to(&url, request, error);
    curl_free(url.scheme);
    curl_free(url.user);
    curl_free(url.password);
    curl_free(url.host);
    return route;
}
