/* What holds for addresses and HOST:PORT names. Nothing is looked up or connected to. */
#include "support/fuzz.h"

#include "requests/net/host_name.h"

#include <proactor/error.h>

#include <arpa/inet.h>
#include <string.h>

static bool are_equal(const pro_address *a, const pro_address *b) {
    return a->size == b->size && memcmp(a->native, b->native, sizeof a->native) == 0;
}

/* An interface that was given by name is the one that is printed. */
static void check_zone(const char *text, const char *printed) {
    const char *zone = strchr(text, '%');
    size_t size = zone ? strcspn(zone, "]") : 0;
    if (!zone || 1 + strspn(zone + 1, "0123456789") == size)
        return;
    const char *kept = strchr(printed, '%');
    REQUIRE(kept && strncmp(kept, zone, size) == 0 && kept[size] == ']');
}

static void check_round_trip(const pro_address *address, const char *text) {
    char printed[PRO_ADDRESS_TEXT_SIZE];
    pro_address again;
    REQUIRE(address->size <= sizeof address->native);
    REQUIRE(!pro_address_parse(&again, pro_address_format(address, printed)));
    REQUIRE(are_equal(address, &again));
    if (pro_address_family(address) == PRO_FAMILY_UNIX)
        REQUIRE(strcmp(printed, text) == 0);
    else
        check_zone(text, printed);
}

static void check_port(const char *text, uint16_t port) {
    const char *colon = strrchr(text, ':');
    char *end;
    REQUIRE(colon && colon[1] && strtoull(colon + 1, &end, 10) == port && !*end);
}

static void check_address(const char *text) {
    pro_address address;
    int error = pro_address_parse(&address, text);
    if (error) {
        REQUIRE(error == PRO_EADDRESS || error == PRO_ENAMETOOLONG);
        REQUIRE(pro_address_family(&address) == PRO_FAMILY_NONE);
        return;
    }
    check_round_trip(&address, text);
    if (pro_address_family(&address) != PRO_FAMILY_UNIX)
        check_port(text, pro_address_port(&address));
    host_name name;
    REQUIRE(!pro__host_name_parse(&name, text) && !name.lacks_port);
    REQUIRE(name.host[0] || are_equal(&address, &name.address));
}

static void check_name(const char *text) {
    host_name name;
    int error = pro__host_name_parse(&name, text);
    if (error) {
        REQUIRE(error == PRO_EHOSTNAME || error == PRO_ENAMETOOLONG);
        return;
    }
    REQUIRE(strlen(text) < NAME_SIZE);
    if (!name.host[0]) {
        check_round_trip(&name.address, text);
        REQUIRE(!name.lacks_port || pro_address_port(&name.address) == 0);
        return;
    }
    size_t size = strlen(name.host);
    REQUIRE(strncmp(text, name.host, size) == 0 && text[size] == (name.lacks_port ? '\0' : ':'));
    if (!name.lacks_port)
        check_port(text, name.port);
    /* The resolver would take it for an address. */
    REQUIRE(inet_addr(name.host) == INADDR_NONE);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size);
    REQUIRE(text);
    check_address(text);
    check_name(text);
    free(text);
    return 0;
}
