/* Prints why a server's config cannot be made from files that are not there. */
#include <proactor/tls.h>

#include <stdio.h>

int main(void) {
    pro_tls_options options = {.identity = {.certificate_file = "absent", .key_file = "absent"}};
    pro_tls_config *config;
    pro_reason why;
    if (pro_tls_server_config(&config, &options, &why) == 0)
        return 1;
    puts(why.text);
    return 0;
}
