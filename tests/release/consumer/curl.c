/* Has libcurl fetch the file `input`, and prints it. */
#include <proactor/curl.h>
#include <proactor/proactor.h>

#include <stdio.h>
#include <unistd.h>

int main(void) {
    char folder[4096], url[sizeof folder + 16];
    pro_loop *loop;
    pro_curl *client;
    if (!getcwd(folder, sizeof folder) || curl_global_init(CURL_GLOBAL_DEFAULT) ||
        pro_loop_create(&loop, NULL, NULL) || pro_curl_create(loop, NULL, &client))
        return 1;
    snprintf(url, sizeof url, "file://%s/input", folder);
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, url);
    pro_result body = pro_block_on(loop, pro_curl_fetch(client, easy, 100));
    int error = body.error;
    printf("fetched: %s", error ? pro_strerror(error) : (const char *)body.pointer);
    pro_result_release(&body);
    curl_easy_cleanup(easy);
    pro_curl_release(client);
    pro_loop_destroy(loop);
    return error != 0;
}
