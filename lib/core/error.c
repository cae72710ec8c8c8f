/* Names and messages of errors. */
#include <proactor/request.h>

#include <string.h>

const char *pro_strerror(int error) {
    switch (error) {
#define MESSAGE_CASE(name, value, message)                                                         \
    case name:                                                                                     \
        return message;
        PRO_ERRORS(MESSAGE_CASE)
    default:
        return error ? "unknown error" : "success";
    }
}

const char *pro_error_name(int error) {
    switch (error) {
#define NAME_CASE(name, value, message)                                                            \
    case name:                                                                                     \
        return #name;
        PRO_ERRORS(NAME_CASE)
    default:
        return error ? "unknown" : "success";
    }
}

const char *pro_result_message(pro_result result) {
    if (result.error == PRO_ESYSTEM && result.native)
        return strerror(result.native);
    return pro_strerror(result.error);
}
