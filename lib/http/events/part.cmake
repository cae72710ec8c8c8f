list(APPEND http_folders events)
list(APPEND http_headers http_events.h)
