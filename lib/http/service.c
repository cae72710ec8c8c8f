#include "service.h"

int pro__http_service_create(service **created, pro_http_server *server, pro_loop *loop) {
    if (!server || server->error)
        return server ? server->error : PRO_EINVAL;
    service *self = pro_loop_allocate(loop, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    *self = (service){.server = server,
                      .options = &server->options,
                      .loop = loop,
                      .context = pro_context_retain(pro_context_current(loop))};
    pro__http_parser_set_up(&self->parsing, loop, server->options.head_limit,
                            server->options.target_limit);
    server->is_served = true;
    server->references++;
    pro_loop_retain(loop); /* a handler may end its exchange after the loop is destroyed */
    *created = self;
    return 0;
}

void pro__http_service_destroy(service *self) {
    pro_loop *loop = self->loop;
    pro_http_server_release(self->server);
    pro_context_release(self->context);
    pro_loop_free(loop, self, sizeof *self);
    pro_loop_release(loop);
}

void pro__http_service_check_idle(service *self) {
    if (self->members.first)
        return;
    if (pro_in_flight(&self->grace))
        pro_cancel(&self->grace);
    else if (!pro_in_flight(&self->owner_op))
        self->on_idle(self);
}

static void on_grace_over(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)result;
    service *self = arg;
    for (list_link *link = self->members.first; link; link = link->next) {
        member *late = CONTAINER_OF(link, member, link);
        late->cut_off(late);
    }
    pro__http_service_check_idle(self);
}

void pro__http_service_stop(service *self, pro_time grace) {
    if (self->stopping)
        return;
    self->stopping = true;
    for (list_link *link = self->members.first; link; link = link->next) {
        member *current = CONTAINER_OF(link, member, link);
        current->stop(current);
    }
    if (self->members.first && grace != PRO_FOREVER)
        pro_submit(self->loop, &self->grace, pro_background(pro_sleep(grace)), on_grace_over, self);
}

bool pro__http_service_admit(service *self, bool *over_limit) {
    *over_limit = self->server->connections++ >= self->options->connection_limit;
    if (!*over_limit)
        return true;
    self->server->connections--;
    if (self->refusals == self->options->refusal_limit)
        return false;
    self->refusals++;
    return true;
}

void pro__http_service_leave(service *self, member *leaving, bool over_limit) {
    list_remove(&self->members, &leaving->link);
    if (over_limit)
        self->refusals--;
    else
        self->server->connections--;
    pro__http_service_check_idle(self);
}

void pro__http_service_renew_date(service *self) {
    pro_time calendar = pro_calendar_now();
    char date[DATE_TEXT_SIZE]; /* every pro_time lies in a year that it can show */
    pro__http_date_format(date, DATE_HTTP, calendar / PRO_SECOND);
    bytes lines = BYTES_IN(self->common_headers);
    if (self->server->name_size) {
        BYTES_PUT_LITERAL(&lines, "Server: ");
        bytes_put(&lines, self->options->name, self->server->name_size);
        BYTES_PUT_LITERAL(&lines, "\r\n");
    }
    BYTES_PUT_LITERAL(&lines, "Date: ");
    bytes_put(&lines, date, DATE_HTTP_SIZE);
    BYTES_PUT_LITERAL(&lines, "\r\n");
    self->common_headers_size = lines.size;
    self->date_due = self->now + PRO_SECOND - (calendar > 0 ? calendar % PRO_SECOND : 0);
}
