/* From libcurl's codes to the library's. */
#include "client.h"

static int nearest_error(CURLcode code) {
    switch (code) {
    case CURLE_OUT_OF_MEMORY:
        return PRO_ENOMEM;
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_NOT_BUILT_IN:
        return PRO_ENOTSUP;
    case CURLE_URL_MALFORMAT:
    case CURLE_BAD_FUNCTION_ARGUMENT:
        return PRO_EINVAL;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
        return PRO_ENOHOST;
    case CURLE_COULDNT_CONNECT:
        return PRO_ECONNREFUSED;
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
        return PRO_ECONNRESET;
    case CURLE_OPERATION_TIMEDOUT:
        return PRO_ETIMEDOUT;
    case CURLE_FILESIZE_EXCEEDED:
        return PRO_ETOOLONG;
    case CURLE_SSL_CONNECT_ERROR:
        return PRO_ETLS;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_PINNEDPUBKEYNOTMATCH:
        return PRO_ECERTIFICATE;
    default:
        return PRO_EIO;
    }
}

pro_result pro__curl_result_of(CURL *easy, CURLcode code) {
    if (code == CURLE_OK)
        return (pro_result){0};
    pro_result result = pro_result_of_number(code);
    /* After any other failure, libcurl's errno may be that of an earlier transfer. */
    long native = 0;
    if (code == CURLE_COULDNT_CONNECT)
        curl_easy_getinfo(easy, CURLINFO_OS_ERRNO, &native);
    result.native = (int)native;
    result.error = native ? pro_error_from_native(result.native) : nearest_error(code);
    return result;
}

int pro__curl_error_of_multi(CURLMcode code) {
    switch (code) {
    case CURLM_OUT_OF_MEMORY:
        return PRO_ENOMEM;
    case CURLM_ADDED_ALREADY:
        return PRO_EBUSY;
    case CURLM_BAD_EASY_HANDLE:
        return PRO_EINVAL;
    default:
        return PRO_EIO;
    }
}
