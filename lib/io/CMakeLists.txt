# Requests that are composed of other I/O requests.
