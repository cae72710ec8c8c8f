#include "page.h"

#include "ascii.h"
#include "date.h"

#include <stdio.h>
#include <stdlib.h>

static const char opening[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:1rem/1.4 system-ui,sans-serif;max-width:60rem;margin:1.5rem auto;padding:0 1rem}\n"
    "h1{font-size:1.4rem;overflow-wrap:anywhere}\n"
    "table{border-collapse:collapse;width:100%}\n"
    "th,td{padding:.35rem .5rem;border-bottom:1px solid #8884;vertical-align:baseline}\n"
    "th:first-child,td:first-child{text-align:left;width:100%;white-space:pre-wrap;"
    "overflow-wrap:anywhere;overflow:hidden}\n"
    "th+th,td+td{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    "tbody tr:hover{background:#8882}\n"
    "a{display:block;text-decoration:none}a:hover{text-decoration:underline}\n"
    "@media(max-width:32rem){td+td,th+th{font-size:.75rem;padding-right:0}"
    "tr>:last-child{display:none}}\n"
    "</style>\n";

/* Compares two runs of digits by value, and steps over them. */
static int compare_numbers(const char **first, const char **second) {
    const char *first_digits = *first + strspn(*first, "0");
    const char *second_digits = *second + strspn(*second, "0");
    size_t first_size = strspn(first_digits, "0123456789");
    size_t second_size = strspn(second_digits, "0123456789");
    *first = first_digits + first_size;
    *second = second_digits + second_size;
    if (first_size != second_size)
        return first_size < second_size ? -1 : 1;
    return memcmp(first_digits, second_digits, first_size);
}

/* Natural order: case is ignored, and "file2" comes before "file10". */
static int compare_names(const char *first, const char *second) {
    int order = 0;
    while (!order && (*first || *second)) {
        if (is_digit(*first) && is_digit(*second))
            order = compare_numbers(&first, &second);
        else
            order = (unsigned char)to_lower(*first++) - (unsigned char)to_lower(*second++);
    }
    return order;
}

static int compare_rows(const void *first_row, const void *second_row) {
    const page_row *first = first_row;
    const page_row *second = second_row;
    if (first->is_folder != second->is_folder)
        return first->is_folder ? -1 : 1;
    int order = compare_names(first->name, second->name);
    return order ? order : strcmp(first->name, second->name);
}

static void add_number(text *page, unsigned number) {
    char digits[16];
    snprintf(digits, sizeof digits, "%u", number);
    text_add(page, digits);
}

/* "%.1f" would use the decimal point of the program's locale. */
static void add_size(text *page, uint64_t bytes) {
    static const char *const units[] = {" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    if (bytes < 1024) {
        add_number(page, (unsigned)bytes);
        text_add(page, " B");
        return;
    }
    const char *const *unit = units;
    double amount = (double)bytes / 1024;
    for (; amount >= 1023.95; unit++)
        amount /= 1024;
    unsigned tenths = (unsigned)((amount * 20 + 1) / 2);
    add_number(page, tenths / 10);
    text_add(page, ".");
    add_number(page, tenths % 10);
    text_add(page, *unit);
}

/* The link escapes colons too, so that a name cannot be read as a URL scheme. */
static void add_row(text *page, const page_row *row) {
    char date[DATE_TEXT_SIZE];
    text_add(page, "<tr><td><a href=\"");
    pro__http_text_add_url(page, row->name, "-._~");
    text_add(page, row->is_folder ? "/\">" : "\">");
    pro__http_text_add_html(page, row->name);
    text_add(page, row->is_folder ? "/</a></td><td>" : "</a></td><td>");
    if (!row->is_folder)
        add_size(page, row->size);
    text_add(page, "</td><td>");
    text_add(page, pro__http_date_format(date, "%Y-%m-%d %H:%M", row->modified));
    text_add(page, "</td></tr>\n");
}

void pro__http_page_render(text *page, const char *path, page_row *rows, size_t count,
                           bool has_more) {
    text_add(page, opening);
    text_add(page, "<title>Index of /");
    pro__http_text_add_html(page, path);
    text_add(page, "</title>\n<h1>Index of /");
    pro__http_text_add_html(page, path);
    text_add(page, "</h1>\n");
    if (has_more) {
        text_add(page, "<p>This folder is too large to list in full. Here are ");
        add_number(page, (unsigned)count);
        text_add(page, " of its entries.</p>\n");
    }
    text_add(page, "<table>\n<thead><tr><th>Name</th><th>Size</th><th>Modified (UTC)</th></tr>"
                   "</thead>\n<tbody>\n");
    if (*path)
        text_add(page, "<tr><td><a href=\"../\">../</a></td><td></td><td></td></tr>\n");
    if (count)
        qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < count; i++)
        add_row(page, &rows[i]);
    text_add(page, "</tbody>\n</table>\n");
    text_add(page, count ? "</html>\n" : "<p>This folder is empty.</p>\n</html>\n");
}
