/* Each file of the sample adds its own routes. The server remembers any error in that. */
#ifndef HTTP_API_ROUTES_H
#define HTTP_API_ROUTES_H

#include <proactor/http.h>

void add_note_routes(pro_http_server *server);
void free_notes(void);
void add_websocket_route(pro_http_server *server);
void add_event_routes(pro_http_server *server);

#endif
