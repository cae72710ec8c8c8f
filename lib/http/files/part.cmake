list(APPEND http_folders files)
list(APPEND http_headers http_files.h)
