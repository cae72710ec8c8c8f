/* A JSON resource, kept in memory. A note is {"id": 1, "text": "..."}.
 *
 *   GET /notes    POST /notes    GET, PUT and DELETE /notes/{id}
 */
#include "routes.h"

#include <json.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    NOTE_LIMIT = 1000,
    BODY_LIMIT = 4096
};

static json_object *notes; /* by id, in the order of their creation */
static int64_t last_id;
/* All notes as one string, or NULL after a change. Slow clients share it, since it can be large. */
static json_object *listing;

static void release(void *object) {
    json_object_put(object);
}

static void forget_listing(void) {
    json_object_put(listing);
    listing = NULL;
}

static void reply_json(pro_http_exchange *exchange, int status, json_object *value) {
    size_t size;
    const char *text = value ? json_object_to_json_string_length(value, 0, &size) : NULL;
    if (text)
        pro_http_reply(exchange, status, "application/json", text, size);
    else
        pro_http_fail(exchange, PRO_ENOMEM);
}

/* Adds `value` to `object`, or frees it. */
static bool set(json_object *object, const char *key, json_object *value) {
    bool added = object && value && json_object_object_add(object, key, value) == 0;
    if (!added)
        json_object_put(value);
    return added;
}

static void reply_problem(pro_http_exchange *exchange, int status, const char *message) {
    json_object *problem = json_object_new_object();
    reply_json(exchange, status,
               set(problem, "error", json_object_new_string(message)) ? problem : NULL);
    json_object_put(problem);
}

/* The note that the path names. If there is none, it replies. */
static json_object *find_note(pro_http_exchange *exchange) {
    json_object *note = json_object_object_get(notes, pro_http_param(exchange, "id"));
    if (!note)
        reply_problem(exchange, 404, "there is no such note");
    return note;
}

/* The "text" of a request's body. If it has none, it replies. */
static json_object *take_text(pro_http_exchange *exchange, pro_result body) {
    json_tokener *parser = body.error ? NULL : json_tokener_new();
    if (!parser) {
        pro_http_fail(exchange, body.error ? body.error : PRO_ENOMEM);
        return NULL;
    }
    json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *parsed = json_tokener_parse_ex(parser, body.pointer, (int)body.bytes + 1);
    json_object *text = json_object_object_get(parsed, "text");
    bool is_valid = json_object_is_type(text, json_type_string) &&
                    json_tokener_get_parse_end(parser) >= body.bytes;
    text = is_valid ? json_object_get(text) : NULL;
    json_object_put(parsed);
    json_tokener_free(parser);
    if (!text)
        reply_problem(exchange, 400, "expected a JSON object with a string called \"text\"");
    return text;
}

static json_object *make_listing(void) {
    json_object *list = json_object_new_array_ext(NOTE_LIMIT);
    struct json_object_iter each;
    if (list && notes) {
        json_object_object_foreachC (notes, each) {
            json_object_array_add(list, json_object_get(each.val));
        }
    }
    const char *text = list ? json_object_to_json_string_ext(list, 0) : NULL;
    json_object *made = text ? json_object_new_string(text) : NULL;
    json_object_put(list);
    return made;
}

static void list_notes(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    if (listing || (listing = make_listing()))
        pro_http_reply_borrowed(exchange, 200, "application/json", json_object_get_string(listing),
                                (size_t)json_object_get_string_len(listing), release,
                                json_object_get(listing));
    else
        pro_http_fail(exchange, PRO_ENOMEM);
}

static void get_note(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    json_object *note = find_note(exchange);
    if (note)
        reply_json(exchange, 200, note);
}

static void delete_note(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    if (!find_note(exchange))
        return;
    forget_listing();
    json_object_object_del(notes, pro_http_param(exchange, "id"));
    pro_http_reply(exchange, 204, NULL, NULL, 0);
}

static void on_new_note(pro_http_exchange *exchange, pro_result body, void *arg) {
    (void)arg;
    json_object *text = take_text(exchange, body);
    if (!text)
        return;
    char location[32];
    snprintf(location, sizeof location, "/notes/%" PRId64, last_id + 1);
    json_object *note = json_object_new_object();
    notes = notes ? notes : json_object_new_object();
    if (notes && json_object_object_length(notes) == NOTE_LIMIT) {
        reply_problem(exchange, 507, "there are 1000 notes; delete one first");
    } else if (set(note, "id", json_object_new_int64(++last_id)) &&
               set(note, "text", json_object_get(text)) &&
               set(notes, location + sizeof "/notes/" - 1, json_object_get(note))) {
        forget_listing();
        pro_http_add_header(exchange, "Location", location);
        reply_json(exchange, 201, note);
    } else {
        pro_http_fail(exchange, PRO_ENOMEM);
    }
    json_object_put(note);
    json_object_put(text);
}

static void on_changed_note(pro_http_exchange *exchange, pro_result body, void *arg) {
    (void)arg;
    json_object *text = take_text(exchange, body);
    json_object *note = text ? find_note(exchange) : NULL;
    if (note) {
        forget_listing();
        reply_json(exchange, 200, set(note, "text", json_object_get(text)) ? note : NULL);
    }
    json_object_put(text);
}

static void create_note(pro_http_exchange *exchange, void *arg) {
    pro_http_submit(exchange, pro_http_read_body(exchange, BODY_LIMIT), on_new_note, arg);
}

static void change_note(pro_http_exchange *exchange, void *arg) {
    pro_http_submit(exchange, pro_http_read_body(exchange, BODY_LIMIT), on_changed_note, arg);
}

void add_note_routes(pro_http_server *server) {
    pro_http_route(server, "GET /notes", list_notes, NULL);
    pro_http_route(server, "POST /notes", create_note, NULL);
    pro_http_route(server, "GET /notes/{id}", get_note, NULL);
    pro_http_route(server, "PUT /notes/{id}", change_note, NULL);
    pro_http_route(server, "DELETE /notes/{id}", delete_note, NULL);
}

void free_notes(void) {
    forget_listing();
    json_object_put(notes);
}
